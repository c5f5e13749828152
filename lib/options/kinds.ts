// The kinds of value that options are made of.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { show } from '../base/errors.js';
import type { Rectangle } from '../base/geometry.js';
import { isRemoteUrl } from '../base/urls.js';

export const BOOLEAN = z.boolean('true or false');
export const SIGNAL = z.custom<AbortSignal>((value) => value instanceof AbortSignal, 'an AbortSignal');

export function callback<T>(): z.ZodCustom<T, T> {
  return z.custom<T>((value) => typeof value === 'function', 'a function');
}

export function number(least: number, most: number): z.ZodNumber {
  const between = `between ${least} and ${most}`;
  const error = ({ input }: { input?: unknown }): string => (typeof input === 'number' ? between : 'a number');
  return z.number({ error }).min(least, between).max(most, between);
}

export function integer(least: number, most: number): z.ZodNumber {
  return number(least, most).int('a whole number');
}

/** What a timer can hold. */
export const MILLISECONDS = number(0, 2 ** 31 - 1);

/** zod's numbers are finite. */
export function orInfinity(finite: z.ZodNumber): z.ZodType<number, number> {
  return z.union([finite, z.custom<number>((value) => value === Infinity)], 'a number');
}

export function text(longest: number): z.ZodString {
  return z.string('a string').max(longest, `at most ${longest} characters long`);
}

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word, Word> {
  return z.enum(words, words.map(show).join(' or '));
}

/** Cut first, so that a huge list is refused without a look at every item, and zod does not await a promise. */
export function list<T>(
  item: z.ZodType<T>,
  least: number,
  most: number,
  noun: string,
): z.ZodType<readonly T[], readonly T[]> {
  const length = least === 0 ? `at most ${most} long` : `a list of ${least} to ${most} ${noun}`;
  const cut = (given: readonly T[]): unknown => (Array.isArray(given) ? given.slice(0, most + 1) : null);
  return z.preprocess(cut, z.array(item, `an array of ${noun}`).min(least, length).max(most, length));
}

/** zod adds `| undefined`, which under `exactOptionalPropertyTypes` would not fit the released types. */
export type Exact<T> = { [Key in keyof T]: Exclude<T[Key], undefined> };
export type Fields<Shape extends z.ZodRawShape> = z.ZodPreprocess<
  z.ZodObject<Shape>,
  Exact<z.input<z.ZodObject<Shape>>>
>;

/** Refuses unknown keys, because a misspelt option would be ignored in silence. What is undefined counts as absent. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): Fields<Shape> {
  const keys = Object.keys(shape);
  const defined = (given: Exact<z.input<z.ZodObject<Shape>>>): unknown => {
    if (typeof given !== 'object' || given === null || Array.isArray(given)) return given;
    const entries = [...keys, ...Object.keys(given)].map((key) => [key, Reflect.get(given, key)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
  const error = ({ code }: { code: string }): string =>
    code === 'invalid_type' ? 'an object' : `It takes ${keys.join(', ')}.`;
  return z.preprocess(defined, z.strictObject(shape, { error }));
}

const PLACE = number(-1e9, 1e9);

/** Other keys pass, so that a DOMRect will do. */
function rectangle(side: z.ZodNumber): z.ZodType<Rectangle, Rectangle> {
  return z.preprocess(
    (given: Rectangle) =>
      given instanceof Object ? { x: given.x, y: given.y, width: given.width, height: given.height } : given,
    z.object({ x: PLACE, y: PLACE, width: side, height: side }, '{ x, y, width, height }'),
  );
}

export const RECTANGLE = rectangle(number(1, 1e9));
/** These may be empty, as the box of a hidden element is. */
export const RECTANGLES = list(rectangle(number(0, 1e9)), 0, 1_000, 'rectangles');

const isFileUrl = (value: unknown): boolean => /^file:\/\//i.test(String(value));

export function nameOrUrl(expected: string): z.ZodType<string | URL, string | URL> {
  const url = z.custom<URL>((value) => value instanceof URL && isFileUrl(value));
  return z
    .union([text(32_767), url], expected)
    .refine(Boolean, expected)
    .meta({ format: 'path' });
}

/** Made absolute, so that a later `chdir` does not move it. */
export const PATH = nameOrUrl('a path or a file URL')
  .refine((path) => !isRemoteUrl(path), 'a path or a file URL')
  .transform((path) => (isFileUrl(path) ? fileURLToPath(path) : resolve(path as string)));
