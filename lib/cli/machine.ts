// The facts of this machine that a bug report needs. Reports are public, so none holds a token or a password.
import { existsSync } from 'node:fs';
import { access, constants, statfs } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { cpus, freemem, release, totalmem, type } from 'node:os';
import { dirname } from 'node:path';
import { binding, PLATFORM, VERSION } from '../addon/binding.js';
import { gigabytes } from '../addon/devices.js';
import { driverOf } from '../addon/drivers.js';
import { type Backend, rethrow } from '../addon/surface.js';
import { coresHere, threadsFor } from '../addon/threads.js';
import { withoutSecrets, withoutSecretsIfAddress } from '../base/secrets.js';
import { cacheFolder, hubEndpoint, hubToken, isOffline } from '../hub/settings.js';

export interface SystemFacts {
  version: string;
  platform: string;
  node: string;
  llamaCpp: string;
  system: string;
  memory: { totalBytes: number; freeBytes: number; limitBytes?: number };
  cache: { folder: string; writable: boolean; freeBytes?: number };
  hub: { endpoint: string; hasToken: boolean; offline: boolean };
  /** The variables that are set. */
  proxy: Record<string, string>;
}

export interface EngineFacts {
  backends: string[];
  cpu: { name: string; variant?: string; cores: number; threads: number };
  cpuFeatures: string[];
  gpus: { backend: Backend; name: string; driver?: string; freeBytes: number; totalBytes: number }[];
}

/** NO_PROXY is a list of hosts, whose colons are no sign of a password. */
function shownProxy(name: string, value = ''): string {
  return /^no_/i.test(name) ? withoutSecretsIfAddress(value) : withoutSecrets(value.trim());
}

async function cacheFacts(folder: string): Promise<SystemFacts['cache']> {
  let nearest = folder;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const [permission, disk] = await Promise.allSettled([access(nearest, constants.W_OK), statfs(nearest)]);
  const freeBytes = disk.status === 'fulfilled' ? disk.value.bavail * disk.value.bsize : undefined;
  return { folder, writable: permission.status === 'fulfilled', freeBytes };
}

/** Needs no native code. */
export async function systemFacts(cacheDir: string | undefined): Promise<SystemFacts> {
  const limit = process.constrainedMemory() || Infinity;
  const proxies = Object.entries(process.env).filter(([name, value]) => /^(https?|no)_proxy$/i.test(name) && value);
  return {
    version: VERSION,
    platform: PLATFORM,
    node: process.versions.node,
    llamaCpp: createRequire(import.meta.url)('../../deps/llama-cpp.json').version,
    system: `${type()} ${release()}`,
    memory: { totalBytes: totalmem(), freeBytes: freemem(), limitBytes: limit < totalmem() ? limit : undefined },
    cache: await cacheFacts(cacheFolder(cacheDir)),
    hub: { endpoint: withoutSecrets(hubEndpoint()), hasToken: Boolean(hubToken()), offline: isOffline() },
    proxy: Object.fromEntries(proxies.map(([name, value]) => [name, shownProxy(name, value)])),
  };
}

export function systemLines({ memory, cache, hub, proxy, ...versions }: SystemFacts): string[] {
  const { version, platform, node, llamaCpp, system } = versions;
  const limit = memory.limitBytes ? `, and a limit of ${gigabytes(memory.limitBytes)}` : '';
  const room = cache.freeBytes === undefined ? '' : `, ${gigabytes(cache.freeBytes)} free`;
  const proxies = Object.entries(proxy).map(([name, value]) => `${name}=${value}`);
  return [
    `vpsg ${version} on ${platform}, Node ${node}, llama.cpp ${llamaCpp}, ${system}`,
    `Memory: ${gigabytes(memory.freeBytes)} free of ${gigabytes(memory.totalBytes)}${limit}`,
    `Cache: ${cache.folder}${room}${cache.writable ? '' : ', not writable'}`,
    `Hub: ${hub.endpoint}, with ${hub.hasToken ? 'a' : 'no'} token${hub.offline ? ', offline' : ''}`,
    `Proxy: ${proxies.join(' ') || 'none'}`,
  ];
}

export async function engineFacts(threads: number | undefined): Promise<EngineFacts> {
  const { addon, backends } = binding();
  const reports = (await addon.devices(backends).catch(rethrow)).filter(({ id }) => id);
  const devices = reports.map((report) => {
    const { backend, name, freeBytes, totalBytes } = report;
    return { backend, name, driver: driverOf(report), freeBytes, totalBytes };
  });
  const variant = devices.find(({ backend }) => backend === 'cpu')?.driver;
  const cores = coresHere();
  return {
    backends,
    cpu: { name: cpus()[0]?.model.trim() ?? 'CPU', variant, cores: cores.logical, threads: threadsFor(threads, cores) },
    cpuFeatures: await addon.cpuFeatures(backends).catch(rethrow),
    gpus: devices.filter(({ backend }) => backend !== 'cpu'),
  };
}

export function engineLines({ backends, cpu, cpuFeatures, gpus }: EngineFacts): string[] {
  const cards = gpus.map(({ backend, name, driver, freeBytes, totalBytes }) => {
    const memory = `${gigabytes(freeBytes)} free of ${gigabytes(totalBytes)}`;
    return `GPU: ${name} on ${backend}, ${memory}${driver ? `, driver ${driver}` : ''}`;
  });
  return [
    `Back ends in ${backends.join(' and ')}`,
    `CPU: ${cpu.name}, threads ${cpu.threads} of ${cpu.cores}`,
    `CPU variant: ${cpu.variant}, with ${cpuFeatures.join(' ')}`,
    ...(cards.length > 0 ? cards : ['GPU: no back end has found a driver with one']),
  ];
}
