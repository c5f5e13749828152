// One look at a window of an image: its view, the routes that have read it, and what the model says of each target.
import { type Engine, MOST_SEQUENCES, type YesOrNo } from './engine/engine.js';
import { inDoubt } from './guidance/doubt.js';
import { writeAnswers } from './guidance/loop.js';
import { defaultSampler } from './guidance/scores.js';
import { closerOf, longestAnswer } from './guidance/state-machine.js';
import type { Answer, Guidance, Sampler } from './guidance/types.js';
import type { Area, Frame } from './image/frame.js';
import { type Point, type Rectangle, type Size, viewOf } from './image/geometry.js';
import type { View } from './image/view.js';
import type { Profile } from './models/profiles.js';
import { type Prompt, type PromptTokens, type Turns, tokenizePrompt } from './models/prompt.js';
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
  frame: Frame;
  area: Area;
  signal: AbortSignal;
  stopwatch: Stopwatch;
}

interface Request extends PromptTokens {
  target: string;
}

/** Neighbours that share the text before the image, and fit in one context. */
function inGroups(requests: Request[], routes: number): Request[][] {
  const groups: Request[][] = [];
  for (const request of requests) {
    const joined = [...(groups.at(-1) ?? []), request];
    const fits =
      joined.length > 1 &&
      joined.length * routes <= MOST_SEQUENCES &&
      joined.reduce((sum, { afterImage }) => sum + afterImage.length, 0) <= MOST_TEXT_TOKENS &&
      joined[0]?.beforeImage.join() === request.beforeImage.join();
    if (fits) groups.pop();
    groups.push(fits ? joined : [request]);
  }
  return groups;
}

export class Look {
  /** What the answer's numbers run up to. */
  readonly range: Size;
  /** The image's pixels to one unit of the answer. */
  readonly scale: Point;
  private readonly prompt: Prompt;
  private readonly unguided: Guidance;

  private constructor(
    private readonly call: Call,
    readonly window: Rectangle,
    readonly view: View,
  ) {
    this.range = call.profile.range ?? { width: view.width, height: view.height };
    this.scale = { x: window.width / this.range.width, y: window.height / this.range.height };
    this.prompt = { ...call.profile.prompt, ...call.settings.prompt };
    this.unguided = { ...call.settings.guidance, alpha: 0, seeds: [] };
  }

  /** Every window is shown at the size of the whole area's view. */
  static async at(call: Call, window: Rectangle = call.area.window): Promise<Look> {
    const { cell, maxImageTokens } = call.profile;
    call.signal.throwIfAborted();
    return new Look(call, window, await call.frame.view(window, viewOf(call.area.window, cell, maxImageTokens), cell));
  }

  /** Does what needs no target. */
  async prepare(): Promise<void> {
    const { guidance } = this.call.settings;
    const [request] = await this.requests([''], this.prompt);
    if (this.prompt.system.includes('{target}')) await this.call.engine.encode(this.view, this.call.signal);
    else await this.read(request as Request, guidance.lazy ? this.unguided : guidance);
  }

  async answers(targets: string[], pass: number): Promise<Map<string, Answer>> {
    const { guidance } = this.call.settings;
    let open = await this.requests(targets, this.prompt);
    const answers = new Map<string, Answer>();
    if (guidance.lazy && guidance.seeds.length > 0) {
      await this.write(open, pass, this.unguided, answers);
      open = open.filter(({ target }) => inDoubt(answers.get(target) as Answer, this.scale));
    }
    await this.write(open, pass, guidance, answers);
    return answers;
  }

  /** Asks the main route whether each target is there. The system turn is the answers', so the route is theirs too. */
  async replies(targets: string[]): Promise<Map<string, YesOrNo>> {
    const { engine, signal, stopwatch } = this.call;
    const turns = { system: this.prompt.system, user: this.prompt.question, answer: '' };
    const replies = new Map<string, YesOrNo>();
    for (const group of inGroups(await this.requests(targets, turns), 1)) {
      const [main] = await this.read(group[0] as Request, this.unguided);
      const questions = group.map(({ afterImage }) => afterImage);
      const said = await engine.ask(main as number, questions, signal);
      for (const [i, { target }] of group.entries()) replies.set(target, said[i] as YesOrNo);
      stopwatch.lap('prefill');
    }
    return replies;
  }

  private async requests(targets: string[], turns: Turns): Promise<Request[]> {
    const { engine, signal, stopwatch } = this.call;
    const requests: Request[] = [];
    // Sorted, because on some devices a value depends a little on its place in the batch.
    for (const target of [...new Set(targets)].sort()) {
      signal.throwIfAborted();
      requests.push({ target, ...(await tokenizePrompt(turns, { ...this.range, target }, engine)) });
    }
    stopwatch.lap('input');
    return requests;
  }

  private async read({ beforeImage }: Request, guidance: Guidance): Promise<number[]> {
    const { engine, signal, stopwatch } = this.call;
    const encoderSeeds = guidance.shuffle === 'encoder' ? guidance.seeds : [];
    for (const seed of [undefined, ...encoderSeeds]) await engine.encode(this.view, signal, seed);
    stopwatch.lap('encode');
    return engine.read(this.view, beforeImage, guidance, signal);
  }

  private async write(open: Request[], pass: number, guidance: Guidance, answers: Map<string, Answer>): Promise<void> {
    const { engine, settings, signal, stopwatch } = this.call;
    const { range } = this;
    const closer = closerOf(this.prompt.answer);
    // A sampler that never settles must not hold the queue after an abort.
    const sampler: Sampler = (step) => {
      signal.throwIfAborted();
      return untilAborted(Promise.resolve((settings.sampler ?? defaultSampler)(step)), signal);
    };
    for (const group of inGroups(open, 1 + guidance.seeds.length)) {
      const ids = await this.read(group[0] as Request, guidance);
      const prompts = group.map(({ afterImage }) => afterImage);
      const routes = await engine.start({ routes: ids, prompts, closer, longest: longestAnswer(range) }, signal);
      stopwatch.lap('prefill');
      const targets = group.map(({ target }) => target);
      for (const answer of await writeAnswers(routes, targets, { pass, range, closer, guidance, sampler })) {
        answers.set(answer.target, answer);
      }
      stopwatch.lap('answer');
    }
  }
}
