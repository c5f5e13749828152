// From a prompt's text to its tokens. The target is plain text wherever it stands.
import { outOfRange, VpsgError } from '../base/errors.js';
import type { Size } from '../base/geometry.js';
import type { Turns } from './chat.js';
import type { Profile } from './profiles.js';

const LONGEST_PROMPT = 16_000;
const CONTROL_TOKENS = ['<|im_start|>', '<|im_end|>', '<|vision_start|>', '<|vision_end|>'];

const PLACEHOLDER_NAME = '(target|width|height|tools|[xy][12]?)';
/** JavaScript writes `${target}`. */
const DOLLAR_PLACEHOLDER = new RegExp(String.raw`\$\{${PLACEHOLDER_NAME}\}`);
/** Jinja, Mustache and Python's f-strings write `{{target}}`. */
const DOUBLED_PLACEHOLDER = new RegExp(String.raw`\{\{ *${PLACEHOLDER_NAME} *\}\}`);
/**
 * Python's format strings double each literal brace. Only the opening ones tell, since nested JSON ends in `}}` too.
 * A single brace before a placeholder, as in `{{x}, {y}}`, is meant.
 */
const ESCAPED_BRACE = new RegExp(String.raw`\{\{(?! *${PLACEHOLDER_NAME} *\})`);

export interface PromptTokens {
  beforeImage: Int32Array;
  afterImage: Int32Array;
}

export interface Tokenizer {
  /** The control and added tokens, by their spelling. */
  readonly addedTokens: Map<string, number>;
  /** Never yields one of those. */
  tokenize(text: string): Promise<Int32Array>;
}

/** Text, an added token, text and so on. */
type Pieces = (string | number)[];

export function checkControlTokens({ addedTokens }: Tokenizer, model: string): void {
  const missing = CONTROL_TOKENS.filter((token) => !addedTokens.has(token));
  if (missing.length === 0) return;
  throw new VpsgError('MODEL_UNSUPPORTED', `${model} lacks Qwen's control tokens ${missing.join(' ')}.`);
}

/** Finds the syntax of other template languages, which would reach the model as text. */
function syntaxWarnings(name: string, template: string): string[] {
  const warnings: string[] = [];
  const [, afterDollar] = DOLLAR_PLACEHOLDER.exec(template) ?? [];
  if (afterDollar) {
    warnings.push(`${name} has $\{${afterDollar}}, so the model is given the $ too. Write {${afterDollar}}.`);
  }
  const [doubled, inBraces] = DOUBLED_PLACEHOLDER.exec(template) ?? [];
  if (doubled) warnings.push(`${name} has ${doubled}, so the model is given the extra braces. Write {${inBraces}}.`);
  if (ESCAPED_BRACE.test(template)) {
    warnings.push(`${name} has {{, so the model is given the extra braces. Write each brace once, with no escaping.`);
  }
  return warnings;
}

/** These are not errors, since a caller may write the target into the prompt itself, or mean a `$` or a brace. */
export function promptWarnings(prompt: Profile['prompt']): string[] {
  const { system, user, answer, question } = prompt;
  const missingTarget = Object.entries({ user: system + user + answer, question: system + question })
    .filter(([, whole]) => !whole.includes('{target}'))
    .map(([part]) => `prompt.${part} has no {target}, so the model is not told the target.`);
  const syntax = Object.entries(prompt).flatMap(([part, template]) => syntaxWarnings(`prompt.${part}`, template ?? ''));
  return [...missingTarget, ...syntax];
}

/** For the texts of a profile that are outside its `prompt`, and so the same in every call. */
export function profileWarnings({ ask, lead, refusal }: Profile): string[] {
  return Object.entries({ ask, lead, refusal }).flatMap(([field, text]) =>
    syntaxWarnings(`profile.${field}`, text ?? ''),
  );
}

/** Cuts a template at its added tokens, which become their ids. */
function split(template: string, { addedTokens }: Tokenizer): Pieces {
  const present = [...addedTokens.keys()].filter((token) => token !== '' && template.includes(token));
  if (present.length === 0) return [template];
  const longestFirst = present.sort((a, b) => b.length - a.length).map((token) => token.replace(/\W/g, '\\$&'));
  return template.split(new RegExp(`(${longestFirst.join('|')})`)).map((piece) => addedTokens.get(piece) ?? piece);
}

async function tokensOf(pieces: Pieces, tokenizer: Tokenizer): Promise<Int32Array> {
  const ids: Iterable<number>[] = [];
  for (const piece of pieces) {
    // Qwen's tokenizer composes accents first, and llama.cpp's does not.
    ids.push(typeof piece === 'number' ? [piece] : await tokenizer.tokenize(piece.normalize('NFC')));
  }
  return Int32Array.from(ids.flatMap((each) => [...each]));
}

/** As the tokenizer cuts `text` between two numbers, which at the end of a string it may not. A digit is one token. */
export async function tokensBetweenNumbers(text: string, tokenizer: Tokenizer): Promise<Int32Array> {
  return (await tokensOf(split(`0${text}0`, tokenizer), tokenizer)).slice(1, -1);
}

/** Templates are cut before they are filled, so nothing in the target can become an added token. */
export async function tokenizePrompt(
  turns: Turns,
  { user, reply }: { user: string; reply: string },
  values: Size & { target: string },
  tokenizer: Tokenizer,
): Promise<PromptTokens> {
  // In one pass and through a function, so that a `{width}` or `$&` in the target stays as typed.
  const fill = (template: string): string =>
    template.replace(/\{(target|width|height)\}/g, (_, name: keyof typeof values) => String(values[name]));
  // The reply's last character may be a digit that stands in for the first number.
  const { length } = fill(turns.system + user + reply.replace(/0$/, ''));
  if (length > LONGEST_PROMPT) throw outOfRange('prompt', `at most ${LONGEST_PROMPT} characters once filled`, length);

  const filled = (template: string): Pieces =>
    split(template, tokenizer).map((piece) => (typeof piece === 'string' ? fill(piece) : piece));
  const [before, after] = [filled(turns.beforeUser), filled(turns.afterUser + reply)];
  const text = `${before.pop()}${turns.trims ? fill(user).trimEnd() : fill(user)}${after.shift()}`;
  return {
    beforeImage: await tokensOf(filled(turns.beforeImage), tokenizer),
    afterImage: await tokensOf([...before, text, ...after], tokenizer),
  };
}
