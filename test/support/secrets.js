import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { fc } from './property.js';

/** Every secret of the tests holds this word, so one search finds any piece of any of them. */
export const SECRET = 'hunter2';

const ODD = [
  '@',
  '/',
  '\\',
  '#',
  '?',
  '%',
  ' ',
  ':',
  '://',
  '=',
  '&',
  '"',
  "'",
  '[',
  '.',
  '\n',
  '\t',
  'ä',
  '密',
  '80',
  '$&',
];

/**
 * Odd characters as a user would type them, unescaped, with the word before, between or after them. Two forms mean
 * something else and are left out: %80 is an escape, and a leading // makes a scheme of the user's name.
 */
export const oddPassword = fc
  .array(fc.oneof(fc.constant(SECRET), fc.constantFrom(...ODD)), { minLength: 1, maxLength: 8 })
  .map((pieces) => pieces.join(''))
  .filter((password) => password.includes(SECRET) && !/%80|^\/\//.test(password));

export const basic = (login) => `Basic ${Buffer.from(login).toString('base64')}`;

/** Looks at all that a logger could print of a value: the message, the stack, every field and every cause. */
export function assertNoSecret(value, ...others) {
  const printed = inspect(value, { depth: Infinity, showHidden: true, maxStringLength: Infinity });
  for (const secret of [SECRET, ...others]) assert.ok(!printed.includes(secret), printed);
}

export const failureOf = (promise) =>
  promise.then(
    () => assert.fail('It did not fail.'),
    (error) => error,
  );
