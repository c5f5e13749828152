// The login in a URL, as people type it: a URL parser would end it at a /, ? or # in the password.
import { unescape as unescaped } from 'node:querystring';

export interface Credentials {
  username: string;
  password: string;
}

/** A % that begins no escape stands for itself. */
function decoded(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => unescaped(escapes));
}

/** Takes all between the scheme and the last @ for the credentials, and gives the address without them. */
export function splitCredentials(given: string): { address: string; credentials?: Credentials } {
  const [, scheme, login, rest] = /^([a-z][a-z\d+.-]*:\/\/)(.*)@(.*)$/is.exec(given) ?? [];
  if (login === undefined) return { address: given };
  const address = `${scheme}${rest}`;
  if (login === '') return { address };
  const [username = '', ...password] = login.split(':');
  return { address, credentials: { username: decoded(username), password: decoded(password.join(':')) } };
}

export function basicAuthorization({ username, password }: Credentials): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
