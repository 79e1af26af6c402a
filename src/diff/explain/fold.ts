/**
 * Merges the changes that have one cause, in this order:
 *
 * 1. A runtime call and the driver calls beneath it become one change.
 * 2. An allocator's blocks give way to a change of the work at their line.
 * 3. Calls that only A makes, and as many that only B makes at the same point, become a replacement.
 * 4. Groups whose counts all grew by the same ratio become one loop with more iterations.
 */
import { distinct, groupBy, least, sum } from '../../base/collections.js';
import type { ProcessTrace } from '../../trace/process.js';
import { type Change, sideOf } from '../changes.js';
import { type Both, opposite, type Side } from '../sides.js';
import { type CallSite, outerName } from '../survey/call-site.js';

/** It takes this many groups to make a loop, whose gains agree within the tolerance. Chosen, not measured. */
const SMALLEST_LOOP = 3;
const RATIO_TOLERANCE = 0.05;
/** A call that the shorter run makes once shows no loop. */
const FEWEST_ITERATIONS = 2;

/** `runs` are the sides' indices in `SiteGroup.counts`. */
export function fold(changes: readonly Change[], processes: Both<ProcessTrace>, runs: Both<number>): Change[] {
  return foldLoops(foldReplacements(foldBlocks(foldLayers(changes, processes))), runs);
}

function callSiteOf(change: Change): CallSite {
  return change[sideOf(change)]?.callSite ?? change.group.sample;
}

function positionOf(change: Change): number {
  return change[sideOf(change)]?.index ?? 0;
}

/** A runtime call stands for the driver calls beneath it, but for a launch, of which only the driver knows the kernel. */
function foldLayers(changes: readonly Change[], processes: Both<ProcessTrace>): Change[] {
  const callOf = (change: Change): string => {
    const [side, callSite] = [sideOf(change), callSiteOf(change)];
    return [change.type, side, callSite.caller.location, outerName(callSite, processes[side])].join(' ');
  };
  return groupBy(changes, callOf).flatMap((layers) => {
    const launches = layers.filter((change) => callSiteOf(change).kernel !== '');
    const outer = layers.filter((change) => callSiteOf(change).fn.domain.forwards);
    return [launches, outer].find(({ length }) => length > 0) ?? layers;
  });
}

/** Every operator allocates its result. */
function foldBlocks(changes: readonly Change[]): Change[] {
  const traitsOf = (change: Change) => callSiteOf(change).fn.traits;
  const lineOf = (change: Change) => callSiteOf(change).caller.location;
  const lines = new Set(changes.filter((change) => traitsOf(change).immediate).map(lineOf));
  return changes.filter((change) => !traitsOf(change).carves || !lines.has(lineOf(change)));
}

/** Calls that only A makes and as many that only B makes, at the same point or with only the kernel changed. */
function foldReplacements(changes: readonly Change[]): Change[] {
  const others = changes.filter(({ type }) => type !== 'extra');
  const extras = changes.filter(({ type }) => type === 'extra').sort((x, y) => positionOf(x) - positionOf(y));
  const alike = groupBy(extras, (change) => `${change.count} ${callSiteOf(change).caller.path.functions}`);
  return [...others, ...alike.flatMap(pairReplacements)];
}

function pairReplacements(alike: readonly Change[]): Change[] {
  const added = new Set(alike.filter(({ b }) => b));
  const removed = alike
    .filter(({ a }) => a)
    .map((change): Change => {
      const successor = [...added].find((other) => replaces(other, change));
      if (!successor) return change;
      added.delete(successor);
      return { type: 'replaced', group: successor.group, count: change.count, a: change.a, b: successor.b };
    });
  return [...removed, ...added];
}

function replaces(added: Change, removed: Change): boolean {
  const [now, before] = [callSiteOf(added), callSiteOf(removed)];
  if (now.fn.name === before.fn.name && now.kernel === before.kernel) return false;
  if (removed.otherIndex !== undefined && removed.otherIndex === added.b?.index) return true;
  return now.fn.name === before.fn.name && now.caller.path.lines === before.caller.path.lines;
}

function foldLoops(changes: readonly Change[], runs: Both<number>): Change[] {
  const ratioOf = ({ group: { counts } }: Change, side: Side): number =>
    (counts[runs[side]] ?? 0) / (counts[runs[opposite(side)]] ?? 0);
  const rest = new Set(changes);
  const loops: Change[] = [];
  const longer = changes
    .filter((change) => change.type === 'extra' && Number.isFinite(ratioOf(change, sideOf(change))))
    .sort((x, y) => y.count - x.count);
  for (const lead of longer) {
    if (!rest.has(lead)) continue;
    const side = sideOf(lead);
    const ratio = ratioOf(lead, side);
    const isAlike = (other: Change) => Math.abs((ratioOf(other, side) - 1) / (ratio - 1) - 1) <= RATIO_TOLERANCE;
    const body = longer.filter((other) => rest.has(other) && sideOf(other) === side && isAlike(other));
    const groups = distinct(body.map(({ group }) => group)).length;
    if (groups < SMALLEST_LOOP || (lead.group.counts[runs[opposite(side)]] ?? 0) < FEWEST_ITERATIONS) continue;
    for (const change of body) rest.delete(change);
    loops.push({
      ...(least(body, positionOf) ?? lead),
      count: sum(body, ({ count }) => count),
      loop: { groups, ratio },
    });
  }
  return [...rest, ...loops];
}
