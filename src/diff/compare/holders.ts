/** Which lines hold more or less device memory at the peak. That is told beside the differences, and is none itself. */
import { basename } from 'node:path';
import { allEqual, groupBy, least, sum } from '../../base/collections.js';
import { type CallDescriber, processRefOf } from '../../replay/describe.js';
import { type Account, CACHED, type Statement } from '../../replay/memory/ledger.js';
import { keyOf, linesOf } from '../../replay/memory/lines.js';
import type { Frame } from '../../symbols/frame.js';
import { arg } from '../../trace/call.js';
import { inputOf } from '../../trace/params.js';
import type { HolderDifference, MemoryDifference } from '../report-types.js';
import { type Both, both, sides } from '../sides.js';
import { stableName } from '../survey/names.js';

/** A change counts from both of these: its size, and its share of the higher peak. */
const LEAST_BYTES = 1 << 20;
const LEAST_SHARE = 0.01;
const MOST_LINES = 20;
/** Bounds the table that aligns one function's lines. Beyond it they go by their numbers. */
const MOST_PAIRS = 1 << 20;

/** One run of a process. */
export interface PeakOfRun {
  readonly describer: CallDescriber;
  readonly accounts: readonly Account[];
  readonly peak: Statement;
  readonly hasBlocks: boolean;
}

/** A line that allocated at some time in a side's first run. */
interface Line {
  readonly location: Frame | null;
  readonly first: Account;
  /** The functions between it and its first allocation. */
  readonly callees: string;
  /** What it holds at the peak, by run. */
  readonly bytes: readonly number[];
}

type Pair = Both<Line | undefined>;

/** Where the calls are the same and the peaks as high, only chance can have moved memory between lines. */
export function memoryDifference(runs: Both<readonly PeakOfRun[]>, callsDiffer: boolean): MemoryDifference | undefined {
  const all = [...runs.a, ...runs.b];
  const kinds = all.map(({ hasBlocks, describer }) => `${hasBlocks} ${describer.process.window !== undefined}`);
  const hasLoss = all.some(({ describer }) => describer.process.losses.some(({ isWindow }) => !isWindow));
  const [a, b] = [runs.a[0], runs.b[0]];
  if (!a || !b || hasLoss || !allEqual(kinds)) return undefined;
  const lines = both((side) => linesIn(runs[side]));
  const peaks = both((side) => runs[side].map((_, run) => sum(lines[side], ({ bytes }) => bytes[run] ?? 0)));
  const floor = Math.max(LEAST_BYTES, LEAST_SHARE * Math.max(...peaks.a, ...peaks.b));
  const differs = (bytes: Both<readonly number[]>): boolean =>
    Math.max(Math.min(...bytes.a) - Math.max(...bytes.b), Math.min(...bytes.b) - Math.max(...bytes.a)) >= floor;
  if (!callsDiffer && !differs(peaks)) return undefined;
  const changed = pairsOf(lines)
    .filter((pair) => differs(both((side) => pair[side]?.bytes ?? [0])))
    .map(
      (pair): HolderDifference =>
        both((side) => ({ location: pair[side]?.location ?? null, bytes: pair[side]?.bytes[0] ?? 0 })),
    )
    .sort((x, y) => Math.abs(y.b.bytes - y.a.bytes) - Math.abs(x.b.bytes - x.a.bytes));
  if (changed.length === 0 && !differs(peaks)) return undefined;
  return {
    process: processRefOf(b.describer.process),
    peak: both((side) => peaks[side][0] ?? 0),
    lines: changed.slice(0, MOST_LINES),
  };
}

function linesIn(runs: readonly PeakOfRun[]): Line[] {
  const held = runs.map(
    ({ describer, peak }) => new Map(linesOf(describer.stacks, peak.balances).map(({ key, bytes }) => [key, bytes])),
  );
  const [{ describer, accounts }] = runs as readonly [PeakOfRun];
  const { stacks } = describer;
  const onDevices = accounts.filter(({ site, kind }) => site !== CACHED && kind !== 'pinned');
  return groupBy(onDevices, (account) => keyOf(stacks, account)).map(([first]) => {
    const location = stacks.location(first.site);
    const stack = stacks.stack(first.site);
    const depth = stack.findIndex(({ file, line }) => file === location?.file && line === location.line);
    const callees = stack.slice(0, Math.max(0, depth)).map((frame) => stableName(frame.function ?? ''));
    return {
      location,
      first,
      callees: callees.join(),
      bytes: held.map((bytes) => bytes.get(keyOf(stacks, first)) ?? 0),
    };
  });
}

/** Lines move, so those of each function are aligned in their order. */
function pairsOf(lines: Both<readonly Line[]>): Pair[] {
  const functionOf = ({ location, first }: Line): string =>
    [first.kind, first.device, first.unit, basename(location?.file ?? location?.module ?? ''), location?.function].join(
      ' ',
    );
  const tagged = sides.flatMap((side) => lines[side].map((line) => ({ side, line })));
  tagged.sort((x, y) => positionOf(x.line) - positionOf(y.line));
  return groupBy(tagged, ({ line }) => functionOf(line)).flatMap((same) =>
    align(both((side) => same.filter((each) => each.side === side).map(({ line }) => line))),
  );
}

function positionOf({ location }: Line): number {
  return location?.line ?? Number(location?.offset ?? 0);
}

/** 0 for lines that cannot be the same. */
function likeness(a: Line, b: Line): number {
  const sizeOf = ({ first: { first } }: Line): number => arg(first, inputOf(first.fn, 'size'));
  const kinship = Number(a.callees === b.callees) + Number(positionOf(a) === positionOf(b));
  return kinship > 0 ? kinship + 2 * Number(sizeOf(a) === sizeOf(b)) : 0;
}

interface Alignment {
  readonly score: number;
  readonly pair?: Pair;
  readonly before?: Alignment;
}

function align({ a, b }: Both<readonly Line[]>): Pair[] {
  if (a.length * b.length > MOST_PAIRS) {
    return groupBy([...a, ...b], positionOf).map((same) => ({
      a: same.find((line) => a.includes(line)),
      b: same.find((line) => b.includes(line)),
    }));
  }
  const after = (before: Alignment | undefined, pair: Pair, gain = 0): Alignment[] =>
    before ? [{ score: before.score + gain, pair, before }] : [];
  let above: Alignment[] = [];
  for (const lineOfA of [undefined, ...a]) {
    const row: Alignment[] = [];
    for (const [at, lineOfB] of [undefined, ...b].entries()) {
      const gain = lineOfA && lineOfB ? likeness(lineOfA, lineOfB) : 0;
      const ways = [
        ...(gain > 0 ? after(above[at - 1], { a: lineOfA, b: lineOfB }, gain) : []),
        ...after(above[at], { a: lineOfA, b: undefined }),
        ...after(row[at - 1], { a: undefined, b: lineOfB }),
      ];
      row.push(least(ways, ({ score }) => -score) ?? { score: 0 });
    }
    above = row;
  }
  const pairs: Pair[] = [];
  for (let at = above.at(-1); at?.pair; at = at.before) pairs.push(at.pair);
  return pairs;
}
