/** However small they are: a tool that watches a changing screen seldom sees an old frame again. */
const MOST_VIEWS = 16;

interface Entry {
  id: number;
  bytes: number;
  /** The view that used it last. */
  view: string;
}

/** The index of what the native engine keeps: embeddings and routes, least recently used first. */
export class Cache {
  readonly #entries = new Map<string, Entry>();
  #ids = 0;

  constructor(private readonly mostBytes: number) {}

  /** The id under `key`. If there is none, `make` stores something under a new id and gives its size. */
  async get(key: string, view: string, make: (id: number) => Promise<number>): Promise<number> {
    let entry = this.#entries.get(key);
    if (!entry) {
      const id = this.#ids++;
      entry = { id, bytes: await make(id), view };
    }
    this.#entries.delete(key);
    this.#entries.set(key, { ...entry, view });
    return entry.id;
  }

  /** Forgets what is past the limits, except the ids in use, and gives the ids to release. */
  trim(inUse: number[] = []): number[] {
    const views = new Set<string>();
    const forgotten: number[] = [];
    let bytes = 0;
    for (const [key, entry] of [...this.#entries].reverse()) {
      bytes += entry.bytes;
      views.add(entry.view);
      if ((bytes <= this.mostBytes && views.size <= MOST_VIEWS) || inUse.includes(entry.id)) continue;
      this.#entries.delete(key);
      forgotten.push(entry.id);
    }
    return forgotten;
  }
}
