// Makes flags of the options in a schema, and options of those flags again. It knows no option by name.
import { Option } from 'commander';
import { z } from 'zod';
import { outOfRange, wrongType } from '../base/errors.js';

type Declared = z.core.JSONSchema.JSONSchema;

/** What commander gives: a flag's text, a list of those if it may be repeated, or true. */
export type Given = Partial<Record<string, unknown>>;

/** commander would take the next flag for a value that was forgotten. */
export function valueFlag(flags: string, help: string, repeats = false): Option {
  const option = new Option(flags, help);
  return option.argParser<string | string[]>((text, earlier = []) => {
    const follows = process.argv.some((each, i) => each === option.long && process.argv[i + 1] === text);
    if (follows && /^-[^\d.]/.test(text))
      throw new TypeError(`${flags} lacks its value. To give this one, write ${option.long}=${text}`);
    return repeats ? [...earlier, text] : text;
  });
}

/** commander would let the later of --x and --no-x win in silence. */
export function noFlag(name: string, help: string): Option {
  return Object.assign(new Option(`--no-${name}`, help).conflicts(name), { negate: false });
}

/** None for a function or a signal, nor for a group of options, which has flags of its own. */
function kindsOf(declared: Declared): Declared[] {
  const kinds = (declared.anyOf ?? [declared]).filter(({ type }) => type);
  return kinds.some(({ additionalProperties }) => additionalProperties === false) ? [] : kinds;
}

/** Commas already part an object's numbers, so the flag for a list of objects is given once for each. */
function repeatedItemOf({ type, items }: Declared): Declared | undefined {
  const item = items as Declared | undefined;
  return type === 'array' && item?.type === 'object' ? item : undefined;
}

function placeholderOf({ type, properties = {}, enum: words }: Declared): string {
  if (words) return words.length > 2 ? 'NAME' : words.join('|');
  if (type === 'object')
    return Object.keys(properties)
      .map((key) => key[0]?.toUpperCase())
      .join();
  return type === 'string' ? 'TEXT' : type === 'array' ? 'N,N...' : 'N';
}

function read(flag: string, text: string, kinds: Declared[]): unknown {
  const words = kinds.flatMap((kind) => kind.enum ?? []);
  const { type, properties = {} } = kinds.at(-1) as Declared;
  if (words.includes(text.toLowerCase())) return text.toLowerCase();
  if (type === 'string') return text;
  const numbers = (type === 'array' || type === 'object' ? text.split(',') : [text]).map((part) => {
    if (part.trim() !== '' && !Number.isNaN(Number(part))) return Number(part);
    throw wrongType(flag, [...words, 'a number'].join(', or '), part);
  });
  if (type !== 'object') return type === 'array' ? numbers : numbers[0];
  const keys = Object.keys(properties);
  if (numbers.length !== keys.length) throw outOfRange(flag, keys.join(), text);
  return Object.fromEntries(keys.map((key, i) => [key, numbers[i]]));
}

export class Flags<Schema extends z.ZodType> {
  readonly #flags: { key: string; kinds: Declared[]; option: Option }[] = [];

  constructor(schema: Schema, heading: string, prefix = '') {
    const { properties = {} } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    for (const [key, declared] of Object.entries(properties as Record<string, Declared>)) {
      const { description = '', default: usual, format } = declared;
      const item = repeatedItemOf(declared);
      const repeats = item !== undefined;
      const kinds = kindsOf(item ?? declared);
      const name = `--${usual === true ? 'no-' : ''}${prefix}${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
      const value = format?.toUpperCase() ?? kinds.map(placeholderOf).join('|');
      const words = value === 'NAME' ? `${declared.enum?.join(', ')}: ` : '';
      // JSON has null for a default of Infinity.
      const note = usual === undefined || typeof usual === 'boolean' ? '' : ` (default: ${usual ?? Infinity})`;
      const help = (usual === true ? 'do not ' : words) + description + (repeats ? '; may be repeated' : '') + note;
      const isSwitch = declared.type === 'boolean';
      const option = isSwitch ? new Option(name, help) : valueFlag(`${name} <${value}>`, help, repeats);
      if (kinds.length > 0) this.#flags.push({ key, kinds, option: option.helpGroup(heading) });
    }
  }

  /** commander's options, for all the keys but `omitted`. */
  options(...omitted: (keyof z.input<Schema>)[]): Option[] {
    return this.#flags.filter(({ key }) => !omitted.some((each) => each === key)).map(({ option }) => option);
  }

  /** The options that were given. Their limits are the schema's to check. */
  read(given: Given): z.input<Schema> {
    const entries = this.#flags.flatMap(({ key, kinds, option }) => {
      const text = given[option.attributeName()];
      if (text === undefined) return [];
      const parse = (each: unknown): unknown => (typeof each === 'string' ? read(`${option.long}`, each, kinds) : each);
      return [[key, Array.isArray(text) ? text.map(parse) : parse(text)]];
    });
    return Object.fromEntries(entries);
  }
}
