/** Makes one change of those that have one cause. */

import { distinct, groupBy, least, sum } from '../../base/collections.js';
import { stacksOf } from '../../symbols/stacks.js';
import type { ProcessTrace } from '../../trace/process.js';
import { type Both, type Change, opposite, type Side, sideOf } from '../compare/changes.js';
import type { Source } from '../survey/survey.js';

/** This many places that each gained the same share of calls are a loop that turned more often. */
const SMALLEST_LOOP = 3;
const RATIO_TOLERANCE = 0.05;

/** The runtime function on whose behalf the calls were made, or else their own. */
export function outerName({ first, fn }: Source, process: ProcessTrace): string {
  const via = !fn.domain.forwards ? (first.parent?.fn.name ?? stacksOf(process).via(first.site)) : undefined;
  return via ?? fn.name;
}

/** `runs` are the sides' places in `Place.counts`. */
export function fold(changes: readonly Change[], processes: Both<ProcessTrace>, runs: Both<number>): Change[] {
  return foldLoops(foldReplacements(foldLayers(changes, processes)), runs);
}

function sourceOf(change: Change): Source {
  return change[sideOf(change)]?.source ?? change.place.sample;
}

function positionOf(change: Change): number {
  return change[sideOf(change)]?.index ?? 0;
}

/** A runtime call stands for the driver calls beneath it, but for a launch, of which only the driver knows the kernel. */
function foldLayers(changes: readonly Change[], processes: Both<ProcessTrace>): Change[] {
  const callOf = (change: Change): string => {
    const [side, source] = [sideOf(change), sourceOf(change)];
    return [change.type, side, source.caller.location, outerName(source, processes[side])].join(' ');
  };
  return groupBy(changes, callOf).flatMap((layers) => {
    const launches = layers.filter((change) => sourceOf(change).kernel !== '');
    const outer = layers.filter((change) => sourceOf(change).fn.domain.forwards);
    return [launches, outer].find(({ length }) => length > 0) ?? layers;
  });
}

/** Calls that only A makes and as many that only B makes, at the same point or with only the kernel changed. */
function foldReplacements(changes: readonly Change[]): Change[] {
  const others = changes.filter(({ type }) => type !== 'surplus');
  const surpluses = changes.filter(({ type }) => type === 'surplus').sort((x, y) => positionOf(x) - positionOf(y));
  const alike = groupBy(surpluses, (change) => `${change.count} ${sourceOf(change).caller.path.functions}`);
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
      return { type: 'replaced', place: successor.place, count: change.count, a: change.a, b: successor.b };
    });
  return [...removed, ...added];
}

function replaces(added: Change, removed: Change): boolean {
  const [now, before] = [sourceOf(added), sourceOf(removed)];
  if (now.fn.name === before.fn.name && now.kernel === before.kernel) return false;
  if (removed.instead !== undefined && removed.instead === added.b?.index) return true;
  return now.fn.name === before.fn.name && now.caller.path.lines === before.caller.path.lines;
}

function foldLoops(changes: readonly Change[], runs: Both<number>): Change[] {
  const ratioOf = ({ place: { counts } }: Change, side: Side): number =>
    (counts[runs[side]] ?? 0) / (counts[runs[opposite(side)]] ?? 0);
  const rest = new Set(changes);
  const loops: Change[] = [];
  const longer = changes
    .filter((change) => change.type === 'surplus' && Number.isFinite(ratioOf(change, sideOf(change))))
    .sort((x, y) => y.count - x.count);
  for (const lead of longer) {
    if (!rest.has(lead)) continue;
    const side = sideOf(lead);
    const ratio = ratioOf(lead, side);
    const isAlike = (other: Change) => Math.abs((ratioOf(other, side) - 1) / (ratio - 1) - 1) <= RATIO_TOLERANCE;
    const body = longer.filter((other) => rest.has(other) && sideOf(other) === side && isAlike(other));
    const places = distinct(body.map(({ place }) => place)).length;
    if (places < SMALLEST_LOOP || (lead.place.counts[runs[opposite(side)]] ?? 0) < 2) continue;
    for (const change of body) rest.delete(change);
    loops.push({
      ...(least(body, positionOf) ?? lead),
      count: sum(body, ({ count }) => count),
      loop: { places, ratio },
    });
  }
  return [...rest, ...loops];
}
