// Puts a GPU on trial before its first use, and remembers the verdict, so that only the first start pays for it.
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { binding, VERSION } from '../addon/binding.js';
import { driverOf } from '../addon/drivers.js';
import type { Host } from '../addon/host.js';
import type { DeviceReport } from '../addon/surface.js';
import { digestOf } from '../base/digest.js';
import { expandHome, hubHome } from '../hub/settings.js';
import type { OpenSettings } from '../options/open.js';
import { probeGpu } from './gpu-probe.js';
import { verdictOf } from './gpu-verdict.js';

const STORED = z.object({ version: z.literal(1), problem: z.string().nullable() });
type Stored = z.output<typeof STORED>;

/** By file. It serves where the file cannot be written. */
const inThisProcess = new Map<string, Stored>();

/** A change to any of these may change the device's numbers. */
function circumstancesOf(device: DeviceReport): object {
  return {
    device: `${device.id} ${device.name}`,
    driver: driverOf(device),
    // Metal's driver is a part of macOS.
    system: release(),
    vpsg: VERSION,
    // The libraries are named after the pin and the patches.
    libraries: binding().backends.map((folder) => readdirSync(folder).sort()),
    // Such as GGML_VK_DISABLE_F16, which is the usual remedy for a faulty driver.
    variables: Object.entries(process.env)
      .filter(([name]) => name.startsWith('GGML_'))
      .sort(),
  };
}

/** A file that is missing or damaged only costs another trial. */
async function recall(file: string): Promise<Stored | undefined> {
  try {
    return inThisProcess.get(file) ?? STORED.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch {
    return undefined;
  }
}

/** So does a folder that cannot be written. */
async function remember(file: string, { name }: DeviceReport, stored: Stored): Promise<void> {
  inThisProcess.set(file, stored);
  const partial = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(partial, `${JSON.stringify({ ...stored, name })}\n`);
    await rename(partial, file);
  } catch {
    await rm(partial, { force: true }).catch(() => {});
  }
}

/** Returns why the GPU is not to be used, or undefined if it has given the right numbers. */
export async function whyNotTrusted(
  device: DeviceReport,
  host: Host,
  settings: Pick<OpenSettings, 'device' | 'cacheDir'>,
  signal: AbortSignal,
): Promise<string | undefined> {
  const folder = join(settings.cacheDir ?? expandHome(hubHome()), 'vpsg-gpus');
  const file = join(folder, `${digestOf(circumstancesOf(device))}.json`);
  const stored = await recall(file);
  if (stored?.problem === null) return undefined;
  // Naming a device is the way to give it another chance.
  if (stored && settings.device === 'auto') return stored.problem;
  const { problem, isLasting } = verdictOf(await probeGpu(host, device.id, signal));
  if (isLasting) await remember(file, device, { version: 1, problem: problem ?? null });
  return problem;
}
