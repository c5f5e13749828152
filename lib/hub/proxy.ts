// Node 20's fetch knows no proxy variables. The agent is ours alone, so the app's other requests go as they did.
import { withoutSecretsIfAddress } from '../base/secrets.js';
import { splitCredentials } from './credentials.js';

export interface Route {
  fetch(url: string, init: { headers: Record<string, string>; signal: AbortSignal }): Promise<Response>;
  close(): Promise<void>;
  /** A sentence for errors, with no password in it. */
  note: string;
}

type Warn = (message: string) => void;

/** As for curl, the lower-case name wins and the scheme may be left out. */
function proxyIn(name: string, warn?: Warn): string {
  const given = process.env[name.toLowerCase()]?.trim() || process.env[name]?.trim();
  if (!given) return '';
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(given);
  const { address, credentials } = splitCredentials(hasScheme ? given : `http://${given}`);
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    // It may be meant for other programs, on a machine that reaches the hub without it.
    warn?.(`${name} is not used: it must be an http or https URL, such as http://proxy:8080.`);
    return '';
  }
  // undici throws on a bare %, which these setters would let through.
  url.username = encodeURIComponent(credentials?.username ?? '');
  url.password = encodeURIComponent(credentials?.password ?? '');
  return url.href;
}

export async function routeTo(endpoint: string, warn?: Warn): Promise<Route> {
  const [httpProxy, httpsProxy] = [proxyIn('HTTP_PROXY', warn), proxyIn('HTTPS_PROXY', warn)];
  const noProxy = process.env.no_proxy || process.env.NO_PROXY || '';
  if (!httpProxy && !httpsProxy) return { fetch: (url, init) => fetch(url, init), close: async () => {}, note: '' };
  // Loads Node's own undici first. Otherwise the package would make its agent the app's default.
  new Headers();
  const undici = await import('undici');
  // Proxies often refuse a tunnel to any port but 443, so plain HTTP is asked for as such.
  const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
  const [name, proxy] =
    /^https/i.test(endpoint) && httpsProxy ? ['HTTPS_PROXY', httpsProxy] : ['HTTP_PROXY', httpProxy];
  const exceptions = noProxy && `, and NO_PROXY is ${withoutSecretsIfAddress(noProxy)}`;
  return {
    fetch: (url, init) => undici.fetch(url, { ...init, dispatcher }) as Promise<Response>,
    close: () => dispatcher.destroy(),
    note: proxy && ` ${name} is ${new URL(proxy).origin}${exceptions}.`,
  };
}
