// What is known of a device's driver, and the devices that are listed but known not to work.
import type { DeviceReport } from './surface.js';

/** What deps/cmake/gpus.cmake leaves beside the CUDA module. */
export interface CudaBuild {
  /** Such as '12.9.86'. */
  toolkit: string;
  /** As CMake has them, such as '75-virtual;86-real'. */
  architectures: string;
}

/** ggml logs a line for each card as it loads, under the number that ends the card's id. */
function loggedOf({ id, log }: DeviceReport, line: (index: string) => string): string | undefined {
  return new RegExp(line(id.replace(/\D/g, '')), 'm').exec(log)?.[1];
}

function capabilityOf(card: DeviceReport): string | undefined {
  return loggedOf(card, (index) => `Device ${index}: .*, compute capability (\\d+\\.\\d)`);
}

function dotted(cudaVersion: number): string {
  return `${Math.floor(cudaVersion / 1000)}.${(cudaVersion % 1000) / 10}`;
}

/** For a CPU, that is the variant of ggml's kernels which was loaded. */
export function driverOf(report: DeviceReport): string | undefined {
  const { backend, cudaVersion, log } = report;
  if (backend === 'cpu') return /loaded CPU backend from .*ggml-cpu-(.+)\.(?:so|dll)$/m.exec(log)?.[1];
  if (backend === 'vulkan') return loggedOf(report, (index) => `^ggml_vulkan: ${index} has the driver (.+)$`);
  if (backend === 'cuda' && cudaVersion) return `CUDA ${dotted(cudaVersion)}, capability ${capabilityOf(report)}`;
  return undefined;
}

/** Machine code runs on its own major version of card, from its minor up. With the suffix a, on that card alone. */
function hasMachineCode(architectures: string, capability: number): boolean {
  return architectures.split(';').some((each) => {
    const [, number, suffix, kind] = /^(\d+)([af]?)(-real|-virtual)?$/.exec(each) ?? [];
    if (!number) return true; // such as 'native'
    const built = Number(number);
    const sameMajor = Math.floor(built / 10) === Math.floor(capability / 10);
    return kind !== '-virtual' && (suffix === 'a' ? built === capability : sameMajor && built <= capability);
  });
}

/**
 * A card with no machine code has the driver compile PTX, and a driver refuses that of a newer toolkit. ggml lists the
 * card all the same, and aborts at its first kernel: github.com/ggml-org/llama.cpp/issues/5845.
 */
export function whyDriverIsTooOld(card: DeviceReport, build: CudaBuild | undefined): string | undefined {
  if (card.backend !== 'cuda' || !card.cudaVersion || !build) return undefined;
  const [major = 0, minor = 0] = build.toolkit.split('.').map(Number);
  const capability = capabilityOf(card)?.replace('.', '');
  if (card.cudaVersion >= 1000 * major + 10 * minor) return undefined;
  if (!capability || hasMachineCode(build.architectures, Number(capability))) return undefined;
  const has = dotted(card.cudaVersion);
  return `${card.name} needs a driver for CUDA ${major}.${minor}, and has one for ${has}. Update NVIDIA's driver`;
}

/**
 * On an Intel Mac's graphics, llama.cpp's Metal kernels give wrong values and no error:
 * github.com/ggml-org/llama.cpp/issues/25518. Under Rosetta the platform is the same, but the GPU is Apple's.
 */
export function whyUntrusted({ backend, name }: DeviceReport, platform: string): string | undefined {
  if (backend !== 'metal' || platform !== 'darwin-x64' || /^Apple M/.test(name)) return undefined;
  return `${name} is in an Intel Mac, where Metal can give wrong answers`;
}
