// How a message words a value that a caller gave. Use `show` in errors.ts, which also hides the secrets of strings.
import { inspect } from 'node:util';

const LONGEST_QUOTE = 160;
const LONGEST_CLASS_NAME = 60;
/** Without `compact`, a list of over six items is laid out in rows, whatever the `breakLength`. */
const LIMITS = { depth: 1, maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity, compact: true };

export function quote(value: unknown): string {
  return inspect(value, LIMITS);
}

/** Goes by the name, since an object from another realm, such as a test runner's, has prototypes of its own. */
function classOf(value: object): string {
  const name: unknown = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
  // Bundlers put an underscore before the name of a class that refers to itself, as they do to Playwright's Page.
  return typeof name === 'string' ? name.replace(/^_+/, '') : '';
}

function nameInstance(className: string): string {
  if (className.length > LONGEST_CLASS_NAME || !/^[\p{ID_Continue}$]+$/u.test(className)) return 'an object';
  // The U of Uint8Array and of URL sounds as a consonant, and the first letters of HTML and XML as vowels.
  const article = /^([aeio]|u[np]|html|http|xml)/i.test(className) ? 'an' : 'a';
  return `${article} ${className}`;
}

function nameLarge(value: unknown): string {
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (typeof value !== 'object' || value === null) return `a ${typeof value}`;
  // The keys show which options were meant. Any that is not a short word may be data, and so a secret.
  const keys = Object.keys(value);
  const areFewWords = keys.length > 0 && keys.length <= 6 && keys.every((key) => /^[a-z]\w{0,19}$/i.test(key));
  return areFewWords ? `an object with { ${keys.join(', ')} }` : 'a large object';
}

/** Quotes plain data that fits on a short line, and names anything else. */
export function describe(value: unknown): string {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    const className = classOf(value);
    if (className !== 'Object') return nameInstance(className);
  }
  const text = quote(value);
  // A nested URL may have been cut short before its @, so its password can no longer be told from its host.
  if (text.includes('://')) return 'an object that holds a URL';
  return text.length > LONGEST_QUOTE || /[\r\n]/.test(text) ? nameLarge(value) : text;
}
