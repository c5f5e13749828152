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

/**
 * The share of yes for a long image, from those of its strips. Most strips lack what the question is about, and answer
 * as a blank one would. So the strip decides that departs furthest from that answer: the likeliest yes to "Is it
 * there?", and the likeliest no to "Is it missing?".
 */
async function shareOfStrips({ call, window, view }: Look, question: string, shares: number[]): Promise<number> {
  const lowest = Math.min(...shares);
  const highest = Math.max(...shares);
  const isSplitAt = (share: number): boolean => lowest < share && highest >= share;
  // Strips that agree need no blank one, and the least sure of them speaks for all.
  if (!isSplitAt(0.5) && !isSplitAt(call.settings.threshold)) return highest < 0.5 ? highest : lowest;
  const blank = { ...view, rgb: new Uint8Array(view.rgb.length).fill(255), key: `${view.width}x${view.height} blank` };
  const [ofBlank] = await sharesOrNot(Look.atView(call, window, blank), [question]);
  if (ofBlank !== undefined) return ofBlank < 0.5 ? highest : lowest;
  call.warn(`The strips of this long image disagree about ${show(question)}, so the likeliest yes counts.`);
  return highest;
}

export async function ask(call: Call, question: string): Promise<Reply> {
  const { profile, settings } = call;
  const prompt = { ...profile.prompt, question: settings.prompt.question ?? profile.ask };
  const asking = { ...call, profile: { ...profile, prompt, refusal: null, dropFullStop: false } };
  const shares: number[] = [];
  let look: Look | undefined;
  for (const strip of stripsOf(call)) {
    look = await Look.at(asking, strip);
    shares.push(...(await sharesIn(look, [question], show)));
  }
  const probability = await shareOfStrips(look as Look, question, shares);
  return { yes: probability >= settings.threshold, probability };
}
