// Keeps passwords and tokens out of messages, which end up in logs and in public bug reports.

const SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;
/** A host, with a port and a path if it has them. In any other form, what follows a colon may be a password. */
const HOST_AND_PATH = /^(\[[\da-f:.]+\]|[^\s:/]*)(:\d{1,5})?(\/.*)?$/is;
const HUB_TOKEN = /\bhf_[a-z\d]{30,}/gi;
/** A URL, or the credentials or the query of one that lacks its scheme. A drive letter is not a user's name. */
const SIGNS_OF_ADDRESS = [/:\/\//, /^[^\s:/\\]+:[^\s\\].*@/s, /\?[\w-]+=/];

/**
 * Replaces an address's credentials, query and fragment with `***`. It goes by the text, since a password that was
 * typed unescaped makes the address no URL, or a URL with a part of the password for its host.
 *
 * @example
 * withoutSecrets('https://me:pass/word@mirror.example/hub?key=1'); // 'https://***@mirror.example/hub?***'
 */
export function withoutSecrets(address: string): string {
  const scheme = SCHEME.exec(address)?.[0] ?? '';
  const hostStart = Math.max(scheme.length, address.lastIndexOf('@') + 1);
  const credentials = address.slice(scheme.length, hostStart);
  const [place = '', query] = address.slice(hostStart).split(/([?#])/, 2);
  // After a question mark the last @ may be inside the query, and then what looks like the host is secret too.
  if (credentials.includes('?') || !HOST_AND_PATH.test(place)) return `${scheme}***`;
  return `${scheme}${credentials && '***@'}${place.replace(HUB_TOKEN, '***')}${query ? `${query}***` : ''}`;
}

/** For text that need not be an address. The words before a URL stay, unless a colon shows that they may be a login. */
export function withoutSecretsIfAddress(text: string): string {
  if (!SIGNS_OF_ADDRESS.some((sign) => sign.test(text))) return text;
  const words = /^(?:[^:@]|: )*[\s'"(<](?=[a-z]+:\/\/)/i.exec(text.slice(0, 1000))?.[0] ?? '';
  return words + withoutSecrets(text.slice(words.length));
}

/**
 * Copies an error and its causes, with only the fields that identify the failure. The others may hold what was on the
 * wire, such as the `input` of a signed link that is no URL, or the `data` of a reply that repeats our headers.
 */
export function errorWithoutSecrets(error: Error): Error {
  const options = error.cause instanceof Error ? { cause: errorWithoutSecrets(error.cause) } : undefined;
  const copy = new Error(withoutSecretsIfAddress(error.message), options);
  const { name, code, errno, syscall } = error as NodeJS.ErrnoException;
  const fields = Object.entries({ name, code, errno, syscall }).filter(([, value]) => value !== undefined);
  return Object.assign(copy, Object.fromEntries(fields));
}
