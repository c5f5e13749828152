// Which answers go through one context together.
import { type RouteSeeds, routesOf } from '../guidance/permutation.js';
import type { Guidance } from '../guidance/types.js';
import type { PromptTokens } from '../models/prompt.js';

/** Answers times routes. native/context.h has the same. */
const MOST_SEQUENCES = 64;
/** Of the prompts that go through together. Every route holds a copy of them. */
const MOST_TEXT_TOKENS = 2048;

export interface Member extends PromptTokens {
  guidance: Guidance;
}

export interface Group<T> {
  members: T[];
  beforeImage: Int32Array;
  /** All that any member needs, the main route first. */
  routes: RouteSeeds[];
  /** For each member, where its own routes are among those. */
  columns: number[][];
}

function groupOf<T extends Member>(members: T[]): Group<T> {
  const own = members.map(({ guidance }) => routesOf(guidance));
  const routes = new Map(own.flat().map((route) => [JSON.stringify(route), route]));
  const keys = [...routes.keys()];
  const columns = own.map((each) => each.map((route) => keys.indexOf(JSON.stringify(route))));
  return { members, beforeImage: (members[0] as T).beforeImage, routes: [...routes.values()], columns };
}

/** Neighbours that share the text before the image, and fit. */
export function inGroups<T extends Member>(members: T[]): Group<T>[] {
  const groups: Group<T>[] = [];
  for (const member of members) {
    const joined = groupOf([...(groups.at(-1)?.members ?? []), member]);
    const fits =
      joined.members.length * joined.routes.length <= MOST_SEQUENCES &&
      joined.members.reduce((sum, { afterImage }) => sum + afterImage.length, 0) <= MOST_TEXT_TOKENS &&
      joined.beforeImage.join() === member.beforeImage.join();
    if (fits) groups.pop();
    groups.push(fits ? joined : groupOf([member]));
  }
  return groups;
}
