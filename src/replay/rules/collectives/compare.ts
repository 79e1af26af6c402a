/** Comparing two ranks' sides of one channel. */
import { distinct, least, obtain, sum } from '../../../base/collections.js';
import { memoize } from '../../../base/memoize.js';
import { lineKeyOf } from '../../describe.js';
import { firstUnequalInterval, type HashedChannel, type Interval, isMatch, keyOf } from './checkpoints.js';
import { type Member, shapeAt } from './members.js';
import { borders, firstUnequalPlace } from './runs.js';
import type { ChannelSummary, CommunicatorSummary, Run, Shape } from './summary.js';

export interface Side extends Member {
  readonly channel: ChannelSummary;
}

/** The most operations that one rank is thought to skip at once. */
const MAX_SLIP = 8;
/** How far back a skip is looked for, and a rank's own pattern. */
const SLIP_REACH = 1 << 18;
const PATTERN_REACH = 1 << 14;

export function shapeOf({ summary, channel }: Side, sequence: number): Shape | undefined {
  return shapeAt(summary, channel, sequence);
}

/** With the part of the tail that lies beyond them. */
export function knownRuns({ channel: { runs, tail } }: Side): readonly Run[] {
  const from = Math.max(tail.from, (runs.at(-1)?.to ?? 0) + 1);
  const pattern = tail.shapes.slice(from - tail.from);
  return pattern.length > 0 ? [...runs, { from, to: from + pattern.length - 1, pattern }] : runs;
}

/** What its trace holds, of which a digest may know less. */
export function heldBy(side: Side): readonly Interval[] {
  return side.channel.held ?? knownRuns(side);
}

/** The sides that each of the others is compared with: those that know the most, hold the most and got furthest. */
export function referencesAmong(sides: readonly Side[]): Side[] {
  const lengthOf = (intervals: readonly Interval[]): number => sum(intervals, ({ from, to }) => to - from + 1);
  const measures = [
    (side: Side) => lengthOf(knownRuns(side)),
    (side: Side) => lengthOf(heldBy(side)),
    (side: Side) => side.channel.issued,
  ];
  return distinct(measures.flatMap((measure) => least(sides, (side) => -measure(side)) ?? []));
}

export function hashesOf({ summary: { shapes }, channel: { checkpoints, tail } }: Side): HashedChannel | undefined {
  const keyAt = (at: number): string => keyOf(shapes[tail.shapes[at] as number] as Shape);
  return checkpoints && { checkpoints, tailFrom: tail.from, tailLength: tail.shapes.length, keyAt };
}

/** Where two sides first differ: at one operation, or somewhere in an interval that a digest holds only as a hash. */
export function firstDifference(a: Side, b: Side): number | Interval | undefined {
  const at = ({ summary }: Side, shape: number) => summary.shapes[shape] as Shape;
  const exact = firstUnequalPlace(knownRuns(a), knownRuns(b), (x, y) => isMatch(at(a, x), at(b, y)));
  const whole = Math.min(
    ...[a, b].map(({ channel }) => (channel.isAbridged ? (channel.runs.at(-1)?.to ?? 0) : Infinity)),
  );
  if (whole === Infinity || (exact !== undefined && exact <= whole)) return exact;
  const [logA, logB] = [hashesOf(a), hashesOf(b)];
  return (logA && logB && firstUnequalInterval(logA, logB, (exact ?? Infinity) - 1)) ?? exact;
}

/** Names each operation by the lines of its stack. */
type Lines = (sequence: number) => string | undefined;

function linesOf(side: Side): Lines {
  const lineOf = memoize((call: number) => {
    const { location = null, stack = [] } = side.summary.calls[call] ?? {};
    return [location, ...stack.filter(({ line }) => line)].map(lineKeyOf).join(' ');
  });
  return (sequence) => {
    const shape = shapeOf(side, sequence);
    return shape && lineOf(shape.call);
  };
}

/** Ranks may call from different lines. One of the second's that the first lacks is named after its first partner. */
function commonLines(a: Side, b: Side, until: number): [Lines, Lines] {
  const [first, second] = [linesOf(a), linesOf(b)];
  const [own, partners] = [new Set<string | undefined>(), new Map<string | undefined, string>()];
  for (let at = Math.max(1, until - SLIP_REACH); at <= until + MAX_SLIP; at++) {
    const line = first(at);
    own.add(line);
    if (at < until && line && second(at) && !partners.has(second(at))) partners.set(second(at), line);
  }
  return [first, (at) => (own.has(second(at)) ? second(at) : (partners.get(second(at)) ?? second(at)))];
}

/**
 * A collective that is skipped among its like shows only later, at `shown`. Up to there, one rank's lines are the
 * other's moved by a few places. Gives the place where that began, or else `shown`.
 */
export function originOf(a: Side, b: Side, shown: number): number {
  const lines = commonLines(a, b, shown);
  let origin = shown;
  for (const [ahead, behind] of [lines, lines.toReversed() as typeof lines]) {
    for (let slip = 1; slip <= MAX_SLIP; slip++) {
      let isSeen = false;
      for (let at = shown; at > shown - SLIP_REACH; at--) {
        const [own, moved] = [ahead(at), behind(at + slip)];
        // Only the end may be missing.
        if (own && moved ? own !== moved : isSeen || at <= shown - MAX_SLIP) break;
        isSeen ||= own !== undefined && moved !== undefined;
        if (isSeen && behind(at) && own !== behind(at)) origin = Math.min(origin, at);
      }
    }
  }
  return origin;
}

/** Whether both have an operation here, and from here on the same lines as far as both go. */
function goOnAlike(first: Lines, second: Lines, from: number): boolean {
  let end = from;
  while (first(end) && first(end) === second(end) && end < from + PATTERN_REACH) end++;
  return end > from && (!first(end) || !second(end) || first(end) === second(end));
}

/** Whether the first side's operation is the one that follows the second's, there or in the first's earlier steps. */
export function hasSkipped(a: Side, b: Side, sequence: number): boolean {
  const [first, second] = commonLines(a, b, sequence);
  const [own, other] = [first(sequence), second(sequence)];
  if (!own || own === other) return false;
  // One that stands in another's place moves nothing.
  if (a.channel.issued === b.channel.issued && goOnAlike(first, second, sequence + 1)) return false;
  if (own === second(sequence + 1)) return true;
  for (let at = sequence - 2; first(at) && at > sequence - PATTERN_REACH; at--)
    if (first(at) === other && first(at + 1) === own) return true;
  return false;
}

/** Whether the two make this operation and the next in opposite orders, and then go on alike. */
export function areSwapped(a: Side, b: Side, sequence: number): boolean {
  const [first, second] = commonLines(a, b, sequence);
  const [own, other] = [first(sequence), second(sequence)];
  if (own === other || own !== second(sequence + 1) || other !== first(sequence + 1)) return false;
  // In a step of just these two, a skip begins in the same way.
  if (!first(sequence + 2) && !second(sequence + 2)) return second(sequence - 1) !== own;
  return goOnAlike(first, second, sequence + 2);
}

/**
 * Where the first side has more than the second, and one of its lines accounts for all the surplus: that line's first
 * operation. A line that came into use together with one of the second's is that one's partner.
 */
export function firstExtra(a: Side, b: Side): number | undefined {
  const [first, second] = [linesOf(a), linesOf(b)];
  const { issued } = a.channel;
  const uses = new Map<string, { from: number; count: number; hasPartner: boolean }>();
  const partners = new Set<string | undefined>();
  for (let at = Math.max(1, issued - SLIP_REACH); at <= issued; at++) {
    const [line, other] = [first(at), second(at)];
    const hasPartner = uses.size === 0 || (other !== undefined && !partners.has(other));
    if (line) obtain(uses, line, () => ({ from: at, count: 0, hasPartner })).count++;
    partners.add(other);
  }
  return [...uses.values()].find(({ count, hasPartner }) => !hasPartner && count === issued - b.channel.issued)?.from;
}

/** Whether the first side's operation is from a line that, on the second's rank, serves only another communicator. */
export function belongsElsewhere(a: Side, b: Side, sequence: number): boolean {
  const line = linesOf(a)(sequence);
  const uses = (communicator: CommunicatorSummary): boolean => {
    const side = { ...b, communicator, channel: communicator.collectives };
    const lineAt = linesOf(side);
    return knownRuns(side).some(({ from, pattern }) => pattern.some((_, at) => lineAt(from + at) === line));
  };
  return !uses(b.communicator) && b.summary.communicators.some(uses);
}

/** How many operations, up to this one, went the same way before. */
export function repetitionOf(labelAt: (sequence: number) => unknown, sequence: number): number {
  const labels: unknown[] = [];
  for (let at = sequence; at > sequence - PATTERN_REACH && labelAt(at) !== undefined; at--) labels.push(labelAt(at));
  return borders(labels).reduce((a, b) => Math.max(a, b));
}

/** The one of these that clearly goes on as in its earlier steps, while the others do not. */
export function steadiest<Candidate>(
  candidates: readonly Candidate[],
  repetition: (one: Candidate) => number,
): Candidate | undefined {
  const [best, second] = candidates
    .map((one) => ({ one, length: repetition(one) }))
    .sort((a, b) => b.length - a.length);
  return best && best.length >= 2 && best.length > 1.5 * (second?.length ?? 0) ? best.one : undefined;
}

/** By shapes, or else by stacks alone, since some steps differ in size. */
export function steadiestSide<Of extends Side>(sides: readonly Of[], sequence: number): Of | undefined {
  const by = (label: (shape: Shape | undefined) => unknown) =>
    steadiest(sides, (side) => repetitionOf((at) => label(shapeOf(side, at)), sequence));
  return by((shape) => shape) ?? by((shape) => shape?.call);
}
