/**
 * Classifies a process's threads by how far their calls repeat from run to run.
 *
 * 1. Threads other than the main one that were started in the same function form a pool.
 * 2. A thread other than the main one is `libraryOnly` if none of its stacks has a frame of the user's.
 * 3. Any other thread is `deterministic`, unless the user's code on it polls several objects and finds some busy:
 *    it then goes on with whichever is ready first.
 */
import { groupBy, obtain } from '../../base/collections.js';
import type { CallSite } from './call-site.js';
import { CallPath, type PathFrame } from './callers.js';
import type { Survey } from './survey.js';

export interface ThreadRole {
  readonly id: number;
  readonly main: boolean;
  /** The threads that were started to do the same thing, this one among them. */
  readonly pool: readonly number[];
  /** It runs none of the user's code. */
  readonly libraryOnly: boolean;
  /** The program alone decides the order of its calls. */
  readonly deterministic: boolean;
}

/** By thread id. */
export function rolesOf({ callSites, process }: Survey): Map<number, ThreadRole> {
  const sitesByThread = new Map<number, CallSite[]>();
  for (const callSite of callSites) {
    for (const thread of callSite.callsByThread.keys()) obtain(sitesByThread, thread, () => []).push(callSite);
  }
  const main = process.threads.find(({ tid }) => tid === process.info.pid)?.id;
  const threads = [...sitesByThread].map(([id, own]) => ({ id, own, entryPoint: entryPointOf(own) }));
  const roles = new Map<number, ThreadRole>();
  for (const members of groupBy(threads, ({ id, entryPoint }) => id === main || entryPoint)) {
    const pool = members.map(({ id }) => id);
    for (const { id, own } of members) {
      const libraryOnly = id !== main && !own.some(({ caller }) => caller.forUser);
      roles.set(id, {
        id,
        main: id === main,
        pool,
        libraryOnly,
        deterministic: !libraryOnly && !own.some(pollsForAnyReady),
      });
    }
  }
  return roles;
}

/**
 * Each call site's path, without the frames that only start a thread. A thread that joins others in their work, as the main
 * thread does in OpenMP, then has the same paths there as they have.
 */
export function workPaths({ callSites }: Survey, roles: ReadonlyMap<number, ThreadRole>): Map<CallSite, CallPath> {
  const poolOf = ({ first }: CallSite) => roles.get(first.thread.id)?.pool;
  const started = callSites.filter(({ first, caller }) => !roles.get(first.thread.id)?.main && caller.forUser);
  const cores = new Map<string, CallPath>();
  for (const own of groupBy(started, poolOf)) {
    const start = commonEnd(own.map(({ caller }) => caller.path.frames));
    for (const callSite of own) {
      const { frames } = callSite.caller.path;
      const core = frames.slice(0, Math.max(1, frames.length - start));
      cores.set(keyOf(callSite, core), new CallPath(core));
    }
  }
  const coreOf = (callSite: CallSite): CallPath => {
    const { path } = callSite.caller;
    const depths = cores.size > 0 ? path.frames.map((_, depth) => depth + 1) : [];
    return depths.map((depth) => cores.get(keyOf(callSite, path.frames.slice(0, depth)))).find(Boolean) ?? path;
  };
  return new Map(callSites.map((callSite) => [callSite, coreOf(callSite)]));
}

function keyOf({ fn, kernel }: CallSite, frames: readonly PathFrame[]): string {
  return [fn.name, kernel, ...frames.map(({ name, line }) => `${name}:${line}`)].join('\n');
}

/** How many of their outermost frames the paths share. */
function commonEnd([first = [], ...others]: readonly (readonly PathFrame[])[]): number {
  const isShared = (frame: PathFrame, depth: number) =>
    others.every((frames) => frames.at(-1 - depth)?.line === frame.line && frames.at(-1 - depth)?.name === frame.name);
  const firstDifferent = first.toReversed().findIndex((frame, depth) => !isShared(frame, depth));
  return firstDifferent < 0 ? first.length : firstDifferent;
}

function entryPointOf(callSites: readonly CallSite[]): string | undefined {
  return (callSites.find(({ caller }) => caller.forUser) ?? callSites[0])?.caller.entryPoint;
}

function pollsForAnyReady({ foundBusy, pollsSeveral, caller }: CallSite): boolean {
  return foundBusy && pollsSeveral && !caller.byLibrary;
}
