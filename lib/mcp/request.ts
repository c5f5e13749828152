import type { ServerContext } from '@modelcontextprotocol/server';
import { VpsgError } from '../base/errors.js';
import type { Rectangle } from '../base/geometry.js';
import { capture } from '../desktop/capture.js';
import { expandHome } from '../hub/settings.js';
import { decode } from '../image/decode.js';
import { checkNotRemote, type ImageInput, takeImage } from '../image/input.js';
import { isBlank } from '../image/warnings.js';
import type { Locator } from '../locator.js';
import { check } from '../options/check.js';
import { PATH } from '../options/kinds.js';
import type { LocateOptions } from '../options/locate.js';
import type { Model } from './model.js';

/** Clients give up on a request that stays silent, and one stage may take minutes. In ms. */
const HEARTBEAT = 2_000;

interface Where {
  image?: string | undefined;
  display?: number | 'all' | undefined;
  region?: Rectangle | undefined;
  ignore?: readonly Rectangle[] | undefined;
}

/** The server's rectangles are places on the screen, so they say nothing of an image file. */
function ignoredIn({ image, ignore = [] }: Where, defaults: LocateOptions): readonly Rectangle[] {
  // The arguments of click and type are checked only in their turn, so this may not be a list yet.
  return image === undefined ? (defaults.ignore ?? []).concat(ignore) : ignore;
}

/** One call of a tool: what it looks at, and its progress. */
export class Request {
  readonly options: LocateOptions & { signal: AbortSignal };
  /** The last that `picture` gave. */
  seen: ImageInput | undefined;
  readonly #heartbeat = setInterval(() => this.#report(this.#status), HEARTBEAT);
  #status = (): string => 'Waiting';
  #progress = 0;

  constructor(
    private readonly model: Model,
    defaults: LocateOptions,
    private readonly where: Where,
    private readonly context: ServerContext,
  ) {
    this.options = {
      ...defaults,
      region: where.region,
      ignore: ignoredIn(where, defaults),
      signal: context.mcpReq.signal,
      onProgress: ({ pass, stage }) => this.#report(() => `Pass ${pass + 1}: ${stage}`),
    };
  }

  /** A picture that cannot be had is not worth the wait for a model, and one from before that wait would be stale. */
  async locator(): Promise<Locator> {
    if (!this.model.isLoaded) {
      this.#report(() => this.model.status);
      await this.anyPicture();
    }
    return this.model.locator(this.options.signal);
  }

  /** A warning would not reach the agent, which would take a locked screen for one that lacks its target. */
  readonly picture = async (): Promise<ImageInput> => {
    const seen = await this.anyPicture();
    if (this.where.image !== undefined || !isBlank((await takeImage(seen)()).pixels)) return seen;
    const causes = 'It may be locked or asleep, or capture may not be permitted, as under Wayland without a portal.';
    throw new VpsgError('DESKTOP_UNAVAILABLE', `The screen is blank: every pixel is the same. ${causes}`);
  };

  /** For a wait, during which a blank screen may come alive. */
  readonly anyPicture = async (): Promise<ImageInput> => {
    const { image, display } = this.where;
    if (image !== undefined && display !== undefined) throw new TypeError('Give image or display, not both.');
    checkNotRemote(image);
    this.seen =
      image === undefined
        ? await capture({ display: display ?? 'all' })
        : { ...(await decode(check('image', PATH, expandHome(image)))), format: 'rgb' };
    return this.seen;
  };

  end(): void {
    clearInterval(this.#heartbeat);
  }

  #report(status: () => string): void {
    this.#status = status;
    const { _meta, notify, signal } = this.context.mcpReq;
    if (_meta?.progressToken === undefined || signal.aborted) return;
    // The total is not known ahead, and the protocol asks only that the number grows.
    const params = { progressToken: _meta.progressToken, progress: ++this.#progress, message: status() };
    notify({ method: 'notifications/progress', params }).catch(() => {}); // the client has gone
  }
}
