import { setImmediate as nextTurn } from 'node:timers/promises';
import { areaOf, between, type Point, type Rectangle, union } from '../base/geometry.js';
import { colourAt, contrast } from './colours.js';
import type { Pixels } from './pixels.js';

/** Pixels. Compression and antialiasing fray an outline by this much. */
const FRINGE = 3;
/** The event loop gets a turn after this many, which take a few milliseconds. */
const MAX_PIXELS_PER_TURN = 20_000;

/** Connected pixels of about one colour. */
export interface Fill {
  box: Rectangle;
  colour: number;
  /** The number of its pixels. */
  count: number;
  /** The box around whatever else it encloses, such as a label. */
  holes: Rectangle | undefined;
}

/** `filled` has a byte for each pixel of `room`. Each row counts between its own ends, which spares round corners. */
function holesIn(filled: Uint8Array, room: Rectangle, box: Rectangle): Rectangle | undefined {
  let holes: Rectangle | undefined;
  for (let y = box.y + FRINGE; y < box.y + box.height - FRINGE; y++) {
    const start = (y - room.y) * room.width;
    const row = filled.subarray(start, start + room.width);
    const first = row.indexOf(0, row.indexOf(1) + FRINGE);
    const last = row.lastIndexOf(0, Math.max(0, row.lastIndexOf(1) - FRINGE));
    if (first < 0 || last < first) continue;
    const hole = between(room.x + first, y, room.x + last + 1, y + 1);
    holes = union(holes ?? hole, hole);
  }
  return holes;
}

/** Fills what is within `tolerance` of the colour at `seed`, a row at a time. It never leaves `room`. */
export async function floodFill(pixels: Pixels, seed: Point, tolerance: number, room: Rectangle): Promise<Fill> {
  const colour = colourAt(pixels, seed.x, seed.y);
  const filled = new Uint8Array(areaOf(room));
  // A row outside the room has no byte in `filled`, so it is never open.
  const isOpen = (x: number, y: number): boolean =>
    filled[y * room.width + x] === 0 && contrast(colourAt(pixels, room.x + x, room.y + y), colour) <= tolerance;
  const stack: Point[] = [{ x: seed.x - room.x, y: seed.y - room.y }];
  let box: Rectangle = { x: seed.x, y: seed.y, width: 1, height: 1 };
  let count = 0;
  let pauseAt = 0;
  for (let next = stack.pop(); next; next = stack.pop()) {
    if (count >= pauseAt) {
      pauseAt = count + MAX_PIXELS_PER_TURN;
      await nextTurn();
    }
    const { x, y } = next;
    if (!isOpen(x, y)) continue;
    let left = x;
    let right = x + 1;
    while (left > 0 && isOpen(left - 1, y)) left--;
    while (right < room.width && isOpen(right, y)) right++;
    filled.fill(1, y * room.width + left, y * room.width + right);
    count += right - left;
    box = union(box, between(room.x + left, room.y + y, room.x + right, room.y + y + 1));
    for (const row of [y - 1, y + 1]) {
      let wasOpen = false;
      for (let column = left; column < right; column++) {
        const open = isOpen(column, row);
        if (open && !wasOpen) stack.push({ x: column, y: row });
        wasOpen = open;
      }
    }
  }
  return { box, colour, count, holes: holesIn(filled, room, box) };
}
