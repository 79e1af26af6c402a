/** Cuts a process's `CollectiveSummary` down to what a digest may hold. docs/digests.md states the limits. */
import { obtain, sum } from '../../../base/collections.js';
import { formatCount } from '../../../base/units.js';
import type { Abridged } from '../rule.js';
import type { Interval } from './checkpoints.js';
import { countIn, symbolAt } from './runs.js';
import type { ChannelSummary, CollectiveSummary, CommunicatorSummary, Interleaving, Run, Shape } from './summary.js';

/** What the runs of all a process's channels may cost together, and likewise those of its order across communicators. */
const BUDGET = 16_384;
/** Of those that the process has left, besides its first. */
export const COMMUNICATOR_LIMIT = 256;

/** A place in a pattern costs 1, and these are in proportion to their bytes. */
const RUN_COST = 2;
const SHAPE_COST = 16;
/** Whatever does not fit is likely to go on for ever, so more of its start would be of little use. */
const MOST_FOR_A_PART = BUDGET / 4;
const MOST_STRETCHES = 8;

export function abridge(whole: CollectiveSummary): Abridged<CollectiveSummary> {
  const [, ...later] = whole.communicators;
  const forgotten = new Set(later.filter(({ left }) => left).slice(0, -COMMUNICATOR_LIMIT));
  const communicators = whole.communicators.filter((each) => !forgotten.has(each));
  const channels = communicators.flatMap(({ collectives, sends, receives }) => [collectives, ...sends, ...receives]);
  const channelRooms = roomsOf(channels, ({ runs }) => costOf(runs) + SHAPE_COST * distinctIn(runs));
  // An order names communicators by their places.
  const orders = forgotten.size > 0 ? [] : whole.interleavings;
  const orderRooms = roomsOf(orders, ({ runs }) => costOf(runs));

  const [shapes, calls] = [new Renumbering(), new Renumbering()];
  const cut = <Channel extends ChannelSummary>(channel: Channel): Channel => {
    const { runs, tail, pending } = channel;
    const room = channelRooms.get(channel);
    const kept = room === undefined ? runs : startOf(runs, room);
    return {
      ...channel,
      ...(pending && { pending: { ...pending, shape: shapes.of(pending.shape) } }),
      runs: kept.map((run) => ({ ...run, pattern: run.pattern.map(shapes.of) })),
      ...(room !== undefined && { isAbridged: true, held: stretchesOf(runs) }),
      tail: { ...tail, shapes: tail.shapes.map(shapes.of) },
    };
  };
  const cutAll = (communicator: CommunicatorSummary): CommunicatorSummary => {
    const { created, left, brokenBy, collectives, sends, receives } = communicator;
    return {
      ...communicator,
      ...(created !== undefined && { created: calls.of(created) }),
      ...(left && { left: { ...left, call: calls.of(left.call) } }),
      ...(brokenBy !== undefined && { brokenBy: calls.of(brokenBy) }),
      collectives: cut(collectives),
      sends: sends.map(cut),
      receives: receives.map(cut),
    };
  };
  const fact = {
    ...whole,
    communicators: communicators.map(cutAll),
    interleavings: orders.map((order) => endOf(order, orderRooms.get(order))),
    shapes: shapes.select(whole.shapes).map((shape): Shape => ({ ...shape, call: calls.of(shape.call) })),
    calls: calls.select(whole.calls),
  };
  return forgotten.size > 0
    ? { fact, kept: `${formatCount(communicators.length)} of its ${formatCount(later.length + 1)} communicators` }
    : { fact };
}

/** Numbers the entries of a table that are still used. */
class Renumbering {
  readonly #numbers = new Map<number, number>();

  readonly of = (old: number): number => obtain(this.#numbers, old, () => this.#numbers.size);

  select<Item>(table: readonly Item[]): Item[] {
    return Array.from(this.#numbers.keys(), (old) => table[old] as Item);
  }
}

function costOf(runs: readonly Run[]): number {
  return sum(runs, ({ pattern }) => RUN_COST + pattern.length);
}

function distinctIn(runs: readonly Run[]): number {
  return new Set(runs.flatMap(({ pattern }) => pattern)).size;
}

/** The cheapest are kept whole while they fit. Gives the others, with the share of the rest that each gets. */
function roomsOf<Item>(items: readonly Item[], cost: (item: Item) => number): Map<Item, number> {
  let left = BUDGET;
  const unfit: Item[] = [];
  for (const [item, own] of items.map((each) => [each, cost(each)] as const).sort(([, a], [, b]) => a - b)) {
    if (own <= left) left -= own;
    else unfit.push(item);
  }
  return new Map(unfit.map((item) => [item, Math.floor(Math.min(left, MOST_FOR_A_PART) / unfit.length)]));
}

/** Without their patterns. Where there are too many, the earliest count as one. */
function stretchesOf(runs: readonly Run[]): Interval[] {
  const stretches: { readonly from: number; to: number }[] = [];
  for (const { from, to } of runs) {
    const last = stretches.at(-1);
    if (last?.to === from - 1) last.to = to;
    else stretches.push({ from, to });
  }
  return stretches.slice(-MOST_STRETCHES).map((each, at) => (at > 0 ? each : { ...each, from: runs[0]?.from ?? 1 }));
}

/** A channel keeps its start, where a mistake that is made in every step shows first. Its tail has the end. */
function startOf(runs: readonly Run[], room: number): Run[] {
  const [kept, seen] = [[] as Run[], new Set<number>()];
  let left = room;
  for (const run of runs) {
    left -= RUN_COST;
    const fitting = run.pattern.findIndex((shape) => {
      left -= seen.has(shape) ? 1 : 1 + SHAPE_COST;
      seen.add(shape);
      return left < 0;
    });
    if (fitting > 0) kept.push({ from: run.from, to: run.from + fitting - 1, pattern: run.pattern.slice(0, fitting) });
    if (fitting >= 0) break;
    kept.push(run);
  }
  return kept;
}

/** An order keeps its end, since one that deadlocks is the last. */
function endOf(order: Interleaving, room: number | undefined): Interleaving {
  if (room === undefined) return order;
  const [before, kept] = [[...order.before], [] as Run[]];
  let left = room;
  for (const run of order.runs.toReversed()) {
    left -= RUN_COST;
    if (run.pattern.length <= left) kept.push(run);
    else {
      const from = run.to + 1 - Math.max(0, left);
      if (left > 0) {
        kept.push({ from, to: run.to, pattern: Array.from({ length: left }, (_, at) => symbolAt(run, from + at)) });
      }
      for (const place of new Set(run.pattern))
        before[place] = (before[place] ?? 0) + countIn(run, from - run.from, place);
    }
    left -= run.pattern.length;
  }
  return { before: Array.from(before, (count = 0) => count), runs: kept.reverse(), isAbridged: true };
}
