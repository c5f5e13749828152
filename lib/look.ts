// One look at an image: its view, the routes that have read it, and an answer for each target.
import { type Engine, MOST_SEQUENCES, type View } from './engine/engine.js';
import { inDoubt } from './guidance/doubt.js';
import { writeAnswers } from './guidance/loop.js';
import { defaultSampler } from './guidance/scores.js';
import { closerOf, longestAnswer } from './guidance/state-machine.js';
import type { Answer, Guidance, Sampler } from './guidance/types.js';
import { type Size, viewOf } from './image/geometry.js';
import type { Pixels } from './image/pixels.js';
import type { Profile } from './models/profiles.js';
import { type Prompt, type PromptTokens, tokenizePrompt } from './models/prompt.js';
import type { LocateSettings } from './options.js';
import { untilAborted } from './queue.js';
import type { Stopwatch } from './stopwatch.js';

/** Of the prompts that go through together. Every route holds a copy of them. */
const MOST_TEXT_TOKENS = 2048;

/** What one call on a locator works with. */
export interface Call {
  engine: Engine;
  profile: Profile;
  settings: LocateSettings;
  signal: AbortSignal;
  stopwatch: Stopwatch;
}

interface Question extends PromptTokens {
  target: string;
}

/** Neighbours that share the text before the image, and fit in one context. */
function inGroups(questions: Question[], routes: number): Question[][] {
  const groups: Question[][] = [];
  for (const question of questions) {
    const joined = [...(groups.at(-1) ?? []), question];
    const fits =
      joined.length > 1 &&
      joined.length * routes <= MOST_SEQUENCES &&
      joined.reduce((sum, { afterImage }) => sum + afterImage.length, 0) <= MOST_TEXT_TOKENS &&
      joined[0]?.beforeImage.join() === question.beforeImage.join();
    if (fits) groups.pop();
    groups.push(fits ? joined : [question]);
  }
  return groups;
}

export class Look {
  private readonly prompt: Prompt;

  private constructor(
    private readonly call: Call,
    private readonly image: Size,
    readonly view: View,
  ) {
    this.prompt = { ...call.profile.prompt, ...call.settings.prompt };
  }

  static async at(image: Pixels, call: Call): Promise<Look> {
    const { cell, maxImageTokens } = call.profile;
    return new Look(call, image, await call.engine.stretch(image, viewOf(image, cell, maxImageTokens), cell));
  }

  /** Does what needs no target. */
  async prepare(): Promise<void> {
    const { engine, settings, signal } = this.call;
    const { beforeImage } = await this.question('');
    await engine.encode(this.view, signal);
    if (this.prompt.system.includes('{target}')) return;
    await engine.read(this.view, beforeImage, settings.guidance.lazy ? [] : settings.guidance.seeds, signal);
  }

  async answers(targets: string[]): Promise<Map<string, Answer>> {
    const { engine, settings, signal, stopwatch } = this.call;
    const { guidance } = settings;
    let open: Question[] = [];
    // Sorted, because on some devices a value depends a little on its place in the batch.
    for (const target of [...new Set(targets)].sort()) open.push(await this.question(target));
    stopwatch.lap('input');
    await engine.encode(this.view, signal);
    stopwatch.lap('encode');

    const answers = new Map<string, Answer>();
    if (guidance.lazy && guidance.seeds.length > 0) {
      await this.write(open, { ...guidance, alpha: 0, seeds: [] }, answers);
      const scale = { x: this.image.width / this.view.width, y: this.image.height / this.view.height };
      open = open.filter(({ target }) => inDoubt(answers.get(target) as Answer, scale));
    }
    await this.write(open, guidance, answers);
    return answers;
  }

  private async question(target: string): Promise<Question> {
    this.call.signal.throwIfAborted();
    const { width, height } = this.view;
    return { target, ...(await tokenizePrompt(this.prompt, { width, height, target }, this.call.engine)) };
  }

  private async write(questions: Question[], guidance: Guidance, answers: Map<string, Answer>): Promise<void> {
    const { engine, settings, signal, stopwatch } = this.call;
    const { view } = this;
    const closer = closerOf(this.prompt.answer);
    // A sampler that never settles must not hold the queue after an abort.
    const sampler: Sampler = (step) => {
      signal.throwIfAborted();
      return untilAborted(Promise.resolve((settings.sampler ?? defaultSampler)(step)), signal);
    };
    for (const group of inGroups(questions, 1 + guidance.seeds.length)) {
      const ids = await engine.read(view, (group[0] as Question).beforeImage, guidance.seeds, signal);
      const prompts = group.map(({ afterImage }) => afterImage);
      const routes = await engine.start({ routes: ids, prompts, closer, longest: longestAnswer(view) }, signal);
      stopwatch.lap('prefill');
      const targets = group.map(({ target }) => target);
      for (const answer of await writeAnswers(routes, targets, { range: view, closer, guidance, sampler })) {
        answers.set(answer.target, answer);
      }
      stopwatch.lap('answer');
    }
  }
}
