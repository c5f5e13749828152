// Gets a model running on the best device, and again after a rest or if its host dies.
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { binding, PLATFORM } from '../addon/binding.js';
import { batchSizeFor, choiceOf, type DeviceChoice, memoryWarning, rankDevices } from '../addon/devices.js';
import type { Host } from '../addon/host.js';
import { type DeviceReport, rethrow } from '../addon/surface.js';
import { coresHere, threadsFor } from '../addon/threads.js';
import { untilAborted } from '../base/abort.js';
import { VpsgError, type VpsgErrorCode } from '../base/errors.js';
import { Chat } from '../models/chat.js';
import { ownProfile, profileFor } from '../models/choice.js';
import { filesOf, withMending } from '../models/files.js';
import { checkPair, type Pair } from '../models/pair.js';
import type { Profile } from '../models/profiles.js';
import { checkControlTokens, profileWarnings } from '../models/prompt.js';
import type { OpenSettings } from '../options/open.js';
import { Engine } from './engine.js';
import { whyNotTrusted } from './gpu-trust.js';

/** Asking a GPU about its memory wakes it, so who named the CPU is not made to. */
function cpuAlone(): DeviceReport[] {
  const name = cpus()[0]?.model.trim() ?? 'CPU';
  const unknown = { freeBytes: 0, totalBytes: 0, log: '', cudaVersion: 0 };
  return [{ backend: 'cpu', problem: '', id: 'CPU', name, discrete: false, ...unknown }];
}

/** What a device may be to blame for. */
const DEVICE_FAULTS: VpsgErrorCode[] = ['ENGINE_CRASHED', 'ENGINE_FAILED', 'NOT_FINITE', 'OUT_OF_MEMORY'];

export class Runtime {
  // Set by `open`.
  profile!: Profile;
  chat!: Chat;
  device!: DeviceChoice;
  pair!: Pair;
  #host: Host | undefined;
  #engine: Engine | undefined;
  /** The GPU that `auto` has taken. */
  #autoGpu: DeviceReport | undefined;
  #hasWorked = false;
  /** Why each device that failed its first call did, by id. */
  readonly #failed = new Map<string, string>();

  private constructor(
    readonly settings: OpenSettings,
    private readonly connect: () => Host | Promise<Host>,
  ) {}

  static open(settings: OpenSettings, connect: () => Host | Promise<Host>): Promise<Runtime> {
    const { signal = new AbortController().signal } = settings;
    const opening = withMending(settings, () => new Runtime(settings, connect).#open(signal));
    return untilAborted(opening, signal);
  }

  async #open(signal: AbortSignal): Promise<Runtime> {
    try {
      signal.throwIfAborted();
      binding(); // before gigabytes are downloaded for an engine that cannot load
      const fetchFiles = filesOf(this.settings);
      const profile = await ownProfile(this.settings.profile);
      this.pair = await checkPair(await fetchFiles(), await this.#connected());
      this.profile = profileFor(this.settings, this.pair, profile);
      for (const warning of profileWarnings(this.profile)) this.settings.onWarning?.(warning);
      this.chat = new Chat(this.pair.chatTemplate, this.settings.onWarning);
      this.chat.turnsOf(this.profile);
      checkControlTokens((await this.engine(signal)).vocabulary, this.pair.model);
      signal.throwIfAborted();
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async #connected(): Promise<Host> {
    if (!this.#host || this.#host.isGone?.()) {
      this.#engine = undefined;
      this.#host = await this.connect();
    }
    return this.#host;
  }

  /** One call at a time. */
  async engine(signal: AbortSignal): Promise<Engine> {
    const host = await this.#connected();
    if (this.#engine) return this.#engine;
    // The files may have gone or changed since they were last loaded.
    if (this.device) await checkPair(this.pair, host);
    const { backends, cudaProblem, cudaBuild } = binding();
    const { device: wanted, exactWeights, cacheBytes } = this.settings;
    const threads = threadsFor(this.settings.threads, coresHere());
    const { model, projector, bytes } = this.pair;
    const found = wanted === 'cpu' ? cpuAlone() : await host.devices(backends).catch(rethrow);
    const reports = found.map((report) => ({ ...report, problem: this.#failed.get(report.id) ?? report.problem }));
    const ranking = rankDevices(reports, wanted, bytes, { platform: PLATFORM, cudaProblem, cudaBuild });
    let failure: unknown;
    for (const device of ranking.usable) {
      try {
        const isAutoGpu = wanted === 'auto' && device.backend !== 'cpu';
        if (device.backend !== 'cpu') await this.#requireTrusted(device, signal);
        const batchSize = this.settings.batchSize ?? batchSizeFor(device, bytes);
        const settings = { backends, model, projector, device: device.id, threads, batchSize, exactWeights };
        this.#engine = await Engine.load(await this.#connected(), settings, cacheBytes, signal);
        this.device = choiceOf(ranking, device);
        this.#autoGpu = isAutoGpu ? device : undefined;
        const warning = memoryWarning(device, bytes);
        if (warning) this.settings.onWarning?.(warning);
        return this.#engine;
      } catch (error) {
        signal.throwIfAborted();
        failure = error;
        ranking.passedOver.push({ backend: device.backend, reason: `${device.name}: ${(error as Error).message}` });
      }
    }
    throw failure;
  }

  async #requireTrusted(device: DeviceReport, signal: AbortSignal): Promise<void> {
    const problem = await whyNotTrusted(device, await this.#connected(), this.settings, signal);
    if (problem === undefined) return;
    const named = `The device ${device.backend} is not available: ${device.name}: ${problem}. The device cpu is.`;
    throw new VpsgError('DEVICE_UNAVAILABLE', this.settings.device === 'auto' ? problem : named);
  }

  /** Runs a call on the engine. Under `auto`, a GPU that fails the first is passed over, and the call starts again. */
  async use<T>(signal: AbortSignal, call: (engine: Engine) => Promise<T>): Promise<T> {
    const engine = await this.engine(signal);
    try {
      const result = await call(engine).finally(() => engine.endCall());
      this.#hasWorked = true;
      return result;
    } catch (error) {
      const mayBeItsFault = error instanceof VpsgError && DEVICE_FAULTS.includes(error.code);
      if (this.device.backend === 'cpu' || signal.aborted || !mayBeItsFault) throw error;
      const device = this.#autoGpu;
      if (!device || this.#hasWorked) {
        await this.#unloadAfterFault();
        throw error;
      }
      this.#failed.set(device.id, `${device.name}: ${error.message}`);
      await this.rest();
      return this.use(signal, call);
    }
  }

  /**
   * After one failure Metal refuses every graph until it is loaded anew (see ggml_metal_graph_compute), and a card keeps
   * the buffers of a view that proved too large. But a model whose files have gone could not be loaded again.
   */
  async #unloadAfterFault(): Promise<void> {
    if (existsSync(this.pair.model) && existsSync(this.pair.projector)) await this.rest();
  }

  get isLoaded(): boolean {
    return this.#engine !== undefined;
  }

  /** Frees the model until `engine` is next called. */
  async rest(): Promise<void> {
    const closed = this.close();
    [this.#host, this.#engine] = [undefined, undefined];
    await closed;
  }

  async close(): Promise<void> {
    const host = this.#host;
    await (host?.close ? host.close() : host?.unload().catch(rethrow));
  }
}
