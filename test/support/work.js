import { subscribe, unsubscribe } from 'node:diagnostics_channel';

/** How many images the engine encodes, and how many routes read one, while `work` runs. */
export async function workOf(work) {
  const counts = { encodes: 0, routes: 0 };
  const count = ({ stage }) => counts[stage === 'encode' ? 'encodes' : 'routes']++;
  subscribe('vpsg:image-work', count);
  try {
    await work();
  } finally {
    unsubscribe('vpsg:image-work', count);
  }
  return counts;
}
