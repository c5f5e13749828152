// Requests to the Hugging Face hub, and what its refusals mean.
import { setTimeout as sleep } from 'node:timers/promises';
import { listFiles, modelInfo } from '@huggingface/hub';
import { VpsgError } from '../base/errors.js';
import { errorWithoutSecrets, withoutSecrets } from '../base/secrets.js';
import type { PullSettings } from '../options/open.js';
import { CHECKSUM } from './checksum.js';
import { type Endpoint, parseEndpoint } from './endpoint.js';
import { pauseAsked } from './pause.js';
import { type Route, routeTo } from './proxy.js';
import { hubEndpoint, hubToken, longestSilence, withholdsToken } from './settings.js';

const MOST_TRIES = 4;
/** Seconds. A hub that asks for a longer pause is left for the user to try later. */
const LONGEST_PAUSE = 61;
/** Seconds from which a pause would look like a hang. */
const NOTABLE_PAUSE = 3;
const MOST_FILES = 10_000;
const MOST_PAGES = 1000;

export interface HubFile {
  name: string;
  size: number;
  hash: string;
}

/** A failure that another try may mend. */
export class Passing extends Error {
  constructor(
    readonly final: VpsgError,
    readonly pause?: number,
  ) {
    super(final.message);
  }
}

function rootCause(error: Error): string {
  if (error.cause instanceof Error) return rootCause(error.cause);
  const { message, code = '' } = error as NodeJS.ErrnoException;
  const isUntrusted = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code);
  return (message || code) + (isUntrusted ? "; to trust a company's certificate, name it in NODE_EXTRA_CA_CERTS" : '');
}

export class Hub {
  #token: string | undefined;
  #tokenRefused = false;

  private constructor(
    private readonly repository: string,
    private readonly settings: PullSettings,
    private readonly endpoint: Endpoint,
    private readonly route: Route,
    token: string | undefined,
  ) {
    this.#token = token;
  }

  static async connect(repository: string, settings: PullSettings): Promise<Hub> {
    const endpoint = parseEndpoint(hubEndpoint());
    // Both go in one header. In the Python client too the URL's credentials win: see _build_request_auth in httpx.
    const token = endpoint.authorization ? undefined : hubToken();
    // fetch would refuse it too, but with the token in its message.
    if (/[^\x21-\x7e]/.test(token ?? '')) {
      throw new VpsgError('DOWNLOAD_FAILED', 'HF_TOKEN, or the stored token, holds a character that no token has.');
    }
    return new Hub(repository, settings, endpoint, await routeTo(endpoint.url, settings.onWarning), token);
  }

  close(): Promise<void> {
    return this.route.close();
  }

  /** The newest commit, and its files. */
  list(): Promise<{ commit: string; files: HubFile[] }> {
    let last = new URL(this.endpoint.url);
    let pages = 0;
    // The client prints the warnings in a response's headers, so it is shown only those that it needs.
    const quiet = async (url: string | URL | Request): Promise<Response> => {
      if (++pages > MOST_PAGES) throw this.#nonsense(`more than ${MOST_PAGES} pages`);
      // A mirror may pass on the hub's link to the next page, which is the last one's path with another query.
      const asked = URL.parse(String(url), last.href);
      if (!asked) throw this.#nonsense('a link that is no URL');
      // fetch would refuse a link with credentials, and quote it.
      Object.assign(asked, { username: '', password: '' });
      last = asked.origin === last.origin ? asked : new URL(asked.search, last);
      const response = await this.#get(last.href);
      const json: unknown = await response.json();
      const expected = last.pathname.includes('/tree/') ? Array.isArray(json) && json.every(Boolean) : json;
      if (!expected) throw this.#nonsense('another form than the hub gives');
      return Response.json(json, { headers: [...response.headers].filter(([name]) => name === 'link') });
    };
    const client = { hubUrl: this.endpoint.url, fetch: quiet };
    return this.retried(async () => {
      const name = this.repository;
      const { sha } = await modelInfo({ ...client, name, revision: 'main', additionalFields: ['sha'] });
      // It becomes a part of paths, and of addresses that messages quote.
      if (!/^[0-9a-f]{40}$/.test(sha)) throw this.#nonsense('no commit');
      const files: HubFile[] = [];
      for await (const { type, path, size, oid, lfs } of listFiles({ ...client, repo: name, revision: sha })) {
        if (type === 'file') files.push({ name: path, size: lfs?.size ?? size, hash: lfs?.oid ?? oid ?? '' });
        if (files.length > MOST_FILES) throw this.#nonsense(`more than ${MOST_FILES} files`);
      }
      return { commit: sha, files };
    });
  }

  /** Refuses a file that could not be verified. */
  check({ name, size, hash }: HubFile): void {
    const hidden = /^\*+$/.test(hash); // of a gated repository
    if (hidden) throw this.#denied('hides its checksums');
    if (!CHECKSUM.test(hash)) throw this.#nonsense(`no checksum for ${name}`);
    if (!Number.isSafeInteger(size) || size <= 0) throw this.#nonsense(`no size for ${name}`);
  }

  /** Only an answer of 206 starts at `from`. Any other has the whole file. */
  open(commit: string, name: string, from: number): Promise<Response> {
    const url = `${this.endpoint.url}/${this.repository}/resolve/${commit}/${encodeURIComponent(name)}`;
    // Ranges count the bytes as they are sent.
    return this.#get(url, { 'accept-encoding': 'identity', ...(from > 0 && { range: `bytes=${from}-` }) });
  }

  /** Tries again after a passing failure. The count starts afresh whenever `furthest` has grown. */
  async retried<T>(work: () => Promise<T>, furthest: () => number = () => 0): Promise<T> {
    const { signal, onWarning } = this.settings;
    for (let tries = 1, before = furthest(); ; tries++) {
      try {
        return await work();
      } catch (error) {
        signal?.throwIfAborted();
        const passing = this.#asPassing(error);
        if (furthest() > before) [tries, before] = [1, furthest()];
        const pause = passing.pause ?? 0.25 * 2 ** (tries - 1);
        if (tries >= MOST_TRIES || pause > LONGEST_PAUSE) throw passing.final;
        if (pause >= NOTABLE_PAUSE) onWarning?.(`The hub asks for a pause. The download goes on in ${pause} s.`);
        await sleep(1000 * pause, undefined, { signal });
      }
    }
  }

  failed(reason: string, cause?: Error): VpsgError {
    const { origin } = new URL(this.endpoint.url);
    const message = `${this.repository} could not be fetched from ${origin}: ${reason}.${this.route.note} Another try resumes.`;
    return new VpsgError('DOWNLOAD_FAILED', message, { cause });
  }

  #asPassing(error: unknown): Passing {
    if (error instanceof Passing) return error;
    if (error instanceof SyntaxError) throw this.#nonsense('no JSON; a proxy or a login page may be in the way');
    // How fetch reports the network.
    if (error instanceof TypeError && error.cause instanceof Error) {
      const cause = errorWithoutSecrets(error);
      return new Passing(this.failed(rootCause(cause), cause));
    }
    throw error;
  }

  /** A connection that a sleep or a change of network has killed just falls silent, and fetch waits five minutes. */
  async #fetch(url: string, headers: Record<string, string>): Promise<Response> {
    const [silence, seconds] = [new AbortController(), longestSilence()];
    const giveUp = (): void => silence.abort(new Passing(this.failed(`it sent nothing for ${seconds} s`)));
    const timer = setTimeout(giveUp, 1000 * seconds).unref();
    const signal = AbortSignal.any([silence.signal, ...(this.settings.signal ? [this.settings.signal] : [])]);
    const response = await this.route.fetch(url, { headers, signal });
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, onward): void {
        timer.refresh();
        onward.enqueue(chunk);
      },
    });
    return response.ok ? new Response(response.body?.pipeThrough(watched, { signal }), response) : response;
  }

  /** Only the endpoint is asked, and fetch itself drops Authorization when a redirect leaves it. */
  async #get(url: string, headers: Record<string, string> = {}): Promise<Response> {
    const authorization = this.#token ? `Bearer ${this.#token}` : this.endpoint.authorization;
    const response = await this.#fetch(url, authorization ? { ...headers, authorization } : headers);
    if (response.ok) return response;
    await response.body?.cancel();
    const { status } = response;
    const { range, ...unranged } = headers;
    if (status === 416 && range) return this.#get(url, unranged);
    if (status === 401 && this.#token) return this.#getWithoutToken(url, headers);
    // To a stranger, a mirror may say that a private repository is not there.
    if (status === 401 || status === 403 || (status === 404 && this.#tokenRefused)) {
      throw this.#denied(`was refused (${status})`);
    }
    if (status === 404) {
      const path = withoutSecrets(new URL(url).pathname);
      throw new VpsgError('MODEL_NOT_FOUND', `The hub has no ${path} (404). It may have moved.`);
    }
    const pause = pauseAsked(response.headers);
    if (status === 429) {
      const message = `The hub limits requests (429). Try again ${pause ? `in ${pause} s` : 'later'}, or set HF_TOKEN.`;
      throw new Passing(new VpsgError('RATE_LIMITED', message), pause);
    }
    const failure = this.failed(`it answered ${status}`);
    throw status >= 500 ? new Passing(failure, pause) : failure;
  }

  /** An expired token is refused even for a public repository. */
  #getWithoutToken(url: string, headers: Record<string, string>): Promise<Response> {
    [this.#token, this.#tokenRefused] = [undefined, true];
    this.settings.onWarning?.(
      'The hub refused HF_TOKEN, or the token of `hf auth login`. It may have expired. Trying without it.',
    );
    return this.#get(url, headers);
  }

  #denied(what: string): VpsgError {
    if (this.endpoint.authorization) {
      const advice = 'Check the credentials in HF_ENDPOINT, which are sent in place of HF_TOKEN';
      return new VpsgError('DOWNLOAD_DENIED', `${this.repository} ${what}. ${advice}.`);
    }
    const remedy = withholdsToken() ? 'unset HF_HUB_DISABLE_IMPLICIT_TOKEN, set HF_TOKEN' : 'set HF_TOKEN';
    const advice =
      this.#token || this.#tokenRefused ? 'Check that HF_TOKEN is valid' : `If it is gated or private, ${remedy}`;
    const message = `${this.repository} ${what}. ${advice}, and accept the model's terms on its page.`;
    return new VpsgError('DOWNLOAD_DENIED', message);
  }

  #nonsense(what: string): VpsgError {
    return this.failed(`its listing has ${what}`);
  }
}
