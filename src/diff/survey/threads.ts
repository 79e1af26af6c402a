/** Which threads of a process do the same from run to run. */

import { groupBy, obtain } from '../../base/collections.js';
import { Path, type Stop } from './callers.js';
import type { Source, Survey } from './survey.js';

export interface Role {
  readonly id: number;
  readonly main: boolean;
  /** The threads that were started to do the same thing, this one among them. */
  readonly pool: readonly number[];
  /** It shares its work with others, so which calls it gets is chance. */
  readonly pooled: boolean;
  /** It runs none of the user's code. */
  readonly hidden: boolean;
  /** The program alone decides the order of its calls. */
  readonly orderly: boolean;
}

/** By thread id. */
export function rolesOf({ sources, process }: Survey): Map<number, Role> {
  const visited = new Map<number, Source[]>();
  for (const source of sources) {
    for (const thread of source.visitors.keys()) obtain(visited, thread, () => []).push(source);
  }
  const main = process.threads.find(({ tid }) => tid === process.info.pid)?.id;
  const threads = [...visited].map(([id, own]) => ({ id, own, entries: entriesOf(own) }));
  const roles = new Map<number, Role>();
  for (const members of groupBy(threads, ({ id, entries }) => id === main || entries[0])) {
    const pool = members.map(({ id }) => id);
    for (const { id, own, entries } of members) {
      const hidden = id !== main && !own.some(({ caller }) => caller.forUser);
      // A thread that enters the user's code at several functions is a library's worker, running tasks.
      const pooled = id !== main && (pool.length > 1 || entries.length > 1);
      roles.set(id, {
        id,
        main: id === main,
        pool,
        pooled,
        hidden,
        orderly: !pooled && !hidden && !own.some(takesWhatIsReady),
      });
    }
  }
  return roles;
}

/**
 * Each source's path, without the frames that only start a thread. A thread that joins others in their work, as the main
 * thread does in OpenMP, then has the same paths there as they have.
 */
export function workPaths({ sources }: Survey, roles: ReadonlyMap<number, Role>): Map<Source, Path> {
  const poolOf = ({ first }: Source) => roles.get(first.thread.id)?.pool;
  const started = sources.filter(({ first, caller }) => !roles.get(first.thread.id)?.main && caller.forUser);
  const cores = new Map<string, Path>();
  for (const own of groupBy(started, poolOf)) {
    const start = commonEnd(own.map(({ caller }) => caller.path.stops));
    for (const source of own) {
      const { stops } = source.caller.path;
      const core = stops.slice(0, Math.max(1, stops.length - start));
      cores.set(keyOf(source, core), new Path(core));
    }
  }
  const coreOf = (source: Source): Path => {
    const { path } = source.caller;
    const depths = cores.size > 0 ? path.stops.map((_, depth) => depth + 1) : [];
    return depths.map((depth) => cores.get(keyOf(source, path.stops.slice(0, depth)))).find(Boolean) ?? path;
  };
  return new Map(sources.map((source) => [source, coreOf(source)]));
}

function keyOf({ fn, kernel }: Source, stops: readonly Stop[]): string {
  return [fn.name, kernel, ...stops.map(({ name, line }) => `${name}:${line}`)].join('\n');
}

/** How many of their outermost frames the paths share. */
function commonEnd([first = [], ...others]: readonly (readonly Stop[])[]): number {
  const isShared = (stop: Stop, depth: number) =>
    others.every((stops) => stops.at(-1 - depth)?.line === stop.line && stops.at(-1 - depth)?.name === stop.name);
  const parting = first.toReversed().findIndex((stop, depth) => !isShared(stop, depth));
  return parting < 0 ? first.length : parting;
}

function entriesOf(sources: readonly Source[]): string[] {
  const users = sources.filter(({ caller }) => caller.forUser);
  const entries = [...new Set((users.length > 0 ? users : sources).map(({ caller }) => caller.entry))];
  // A library's stacks may be too deep for their ends to be recorded.
  return users.length > 0 ? entries : entries.slice(0, 1);
}

function takesWhatIsReady({ waited, roams, caller }: Source): boolean {
  return waited && roams && !caller.byLibrary;
}
