// Reads HF_ENDPOINT. fetch refuses a URL with credentials, and quotes it, so they are taken out and sent as a header.
import { VpsgError } from '../base/errors.js';
import { withoutSecrets } from '../base/secrets.js';
import { basicAuthorization, splitCredentials } from './credentials.js';

export interface Endpoint {
  /** It has no credentials, query or final slash. */
  url: string;
  /** The Authorization header for the credentials that it was given with. */
  authorization?: string;
}

function misuse(expected: string, given: string): VpsgError {
  return new VpsgError('DOWNLOAD_FAILED', `HF_ENDPOINT must ${expected}, got ${withoutSecrets(given)}`);
}

const looksLikeHost = (text: string): boolean => /^[^/]*[.:]|^localhost(\/|$)/i.test(text);

/** As in https://mirror.example/@team, where only what comes before the @ looks like a host. */
function hasAtOnlyInPath({ username, password, host, pathname, search, hash }: URL): boolean {
  if (username || password || search || hash || !pathname.includes('@')) return false;
  return looksLikeHost(host) && !looksLikeHost(pathname.slice(pathname.lastIndexOf('@') + 1));
}

export function parseEndpoint(given: string): Endpoint {
  const standard = URL.parse(given);
  const isPlain = standard !== null && hasAtOnlyInPath(standard);
  const { address, credentials } = isPlain ? { address: given } : splitCredentials(given);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw misuse('be an http or https URL', given);
  // Here an @ comes after what a URL parser takes for the host. A guess could send the password to a stranger.
  if (credentials && standard && `${standard.pathname}${standard.search}${standard.hash}`.includes('@')) {
    throw misuse('show where its credentials end: percent-encode every other @, and a /, \\, ? or # in them', given);
  }
  // Paths are appended to it, and would land in the query.
  if (/[?#]/.test(address)) throw misuse('have no query or fragment', given);
  return { url: address, authorization: credentials && basicAuthorization(credentials) };
}
