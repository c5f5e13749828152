// Whether the model says yes: to a target being there, or to a question.
import { show, VpsgError } from '../base/errors.js';
import type { YesOrNo } from '../engine/engine.js';
import type { Call } from './call.js';
import type { Reply } from './location.js';
import { descriptionOf, Look, type SearchTarget } from './look.js';
import { stripsOf } from './strips.js';

/** The share of yes in the reply, if the reply is more likely than not to be a yes or a no. */
export function shareOfYes({ yes, no }: YesOrNo): number | undefined {
  return yes + no >= 0.5 ? yes / (yes + no) : undefined;
}

/** Undefined where the model is undecided. */
export async function sharesOrNot(look: Look, targets: SearchTarget[]): Promise<(number | undefined)[]> {
  return (await look.replies(targets)).map(shareOfYes);
}

function undecided({ profile }: Call, asked: string, { yes, no }: YesOrNo): VpsgError {
  const [choices, advice] =
    profile.refusal === null
      ? ['yes and no', 'Word prompt.question and prompt.system so that it answers with one of them']
      : ['a click and its refusal', 'Run `vpsg check` on the model and its profile'];
  return new VpsgError(
    'UNDECIDED',
    `Asked ${asked}, the model gave ${choices} together ${Math.floor(100 * (yes + no))}% of its probability, ` +
      `under the half that is needed. ${advice}, or use locate. If its download is damaged, \`vpsg pull NAME\` mends it.`,
  );
}

/** Throws where the model is undecided. */
export async function sharesIn(
  look: Look,
  targets: SearchTarget[],
  asked = (target: string): string => `whether ${show(target)} is there`,
): Promise<number[]> {
  return (await look.replies(targets)).map((reply, i) => {
    const share = shareOfYes(reply);
    if (share === undefined) throw undecided(look.call, asked(descriptionOf(targets[i] as SearchTarget)), reply);
    return share;
  });
}

/** A long image is asked a strip at a time, and the likeliest yes counts. */
export async function ask(call: Call, question: string): Promise<Reply> {
  const { profile, settings } = call;
  const prompt = { ...profile.prompt, question: settings.prompt.question ?? profile.ask };
  const asking = { ...call, profile: { ...profile, prompt, refusal: null, dropFullStop: false } };
  let probability = 0;
  for (const strip of stripsOf(call)) {
    probability = Math.max(probability, ...(await sharesIn(await Look.at(asking, strip), [question], show)));
  }
  return { yes: probability >= settings.threshold, probability };
}
