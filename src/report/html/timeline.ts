/** Makes the page's timeline of one or two traces, within a size that does not depend on theirs. */
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describeEnding, processRefOf } from '../../replay/describe.js';
import type { RelatedRole } from '../../replay/report-types.js';
import { outermost } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { formatProcess } from '../calls.js';
import { offsetsOf } from '../timeline/clock.js';
import type { Subject } from '../timeline/spans.js';
import { Walk } from '../timeline/walk.js';
import { callOf, SpanWords } from '../timeline/words.js';
import type { Point, Side, Wanted } from './highlights.js';
import type { Highlight, ProcessRows, Spot, TimelineData } from './page/data.js';
import { inOrder, RowWriter, tidy } from './rows.js';
import { Sketch, type SketchRow, type Stroke } from './sketch.js';

const MAX_PROCESSES = 64;
const MAX_SPANS = 100_000;
const MAX_BYTES = 5_000_000;
/** The share of the spans that goes to the calls around findings, and the most calls on each side of one. */
const NEIGHBOURS_SHARE = 0.1;
const MAX_NEIGHBOURS = 200;

/** Such a cause is what its call submitted, and so is shown on the stream. */
const rolesOfWork: readonly RelatedRole[] = ['waited-for', 'candidate'];

export interface Timeline {
  /** `TimelineData` as JSON, gzipped, in base64. */
  readonly encoded: string;
  readonly processesShown: number;
  readonly processesLeftOut: number;
  /** The ids of the highlights that have a place on it. */
  readonly located: ReadonlySet<string>;
}

interface Member {
  readonly side: Side;
  readonly process: ProcessTrace;
  readonly offset: number;
  /** The calls that highlights point at, by index, the most important first. */
  readonly anchors: readonly number[];
}

interface Drawn extends Member {
  readonly rows: ProcessRows;
  /** By call index. */
  readonly spots: Record<'call' | 'submission', Map<number, Omit<Spot, 'process'>>>;
}

export function makeTimeline(
  sides: readonly Side[],
  wanted: readonly Wanted[],
  onProgress?: (fraction: number) => void,
): Timeline {
  const members = sides.flatMap((side) => membersOf(side, wanted, MAX_PROCESSES / sides.length));
  const withCalls = sides.flatMap(({ processes }) => processes.filter(hasCalls)).length;
  // Only names that are long and never alike make a second round necessary.
  for (let maxSpans = MAX_SPANS; ; maxSpans /= 4) {
    const drawn = drawAll(members, maxSpans, onProgress);
    const highlights = wanted.map((each) => locate(each, drawn)).filter(({ markers }) => markers.length > 0);
    const data: TimelineData = { processes: drawn.map(({ rows }) => rows), highlights };
    const encoded = gzipSync(JSON.stringify(data)).toString('base64');
    if (encoded.length > MAX_BYTES && maxSpans > MAX_SPANS / 64) continue;
    const located = new Set(highlights.map(({ id }) => id));
    return { encoded, processesShown: members.length, processesLeftOut: withCalls - members.length, located };
  }
}

function hasCalls(process: ProcessTrace): boolean {
  return process.threads.length > 0;
}

/** Where there are too many processes, those of the gravest findings are shown. */
function membersOf(side: Side, wanted: readonly Wanted[], limit: number): Member[] {
  const pointsOf = (marks: Wanted['marks']): Point[] => marks.flatMap((mark) => [mark, ...mark.causes]);
  const own = wanted.map(({ marks }) => marks.filter((mark) => mark.side === side));
  const points = pointsOf([...own.flatMap((marks) => marks.slice(0, 1)), ...own.flatMap((marks) => marks.slice(1))]);
  const candidates = new Map(side.processes.filter(hasCalls).map((process) => [process.info.id, process]));
  const ids = new Set([
    ...points.map(({ process }) => process).filter((id) => candidates.has(id)),
    ...candidates.keys(),
  ]);
  const chosen = new Set([...ids].slice(0, limit));
  const processes = [...candidates.values()].filter(({ info }) => chosen.has(info.id));
  return Array.from(offsetsOf(processes), ([process, offset]) => {
    const anchors = points.filter((point) => point.process === process.info.id).map(({ index }) => index);
    return { side, process, offset, anchors };
  });
}

/** Small processes go first, and leave to the others what they do not need of their share. */
function drawAll(members: readonly Member[], maxSpans: number, onProgress?: (fraction: number) => void): Drawn[] {
  const drawn = new Map<Member, Drawn>();
  let left = maxSpans;
  for (const member of members.toSorted((a, b) => a.process.size - b.process.size)) {
    const share = Math.max(left / (members.length - drawn.size), maxSpans / members.length);
    const result = draw(member, share, (fraction) => onProgress?.((drawn.size + fraction) / members.length));
    left -= result.rows.rows.reduce((sum, { spans }) => sum + spans.length, 0);
    drawn.set(member, result);
  }
  return members.flatMap((member) => drawn.get(member) ?? []);
}

function draw(member: Member, maxStrokes: number, onProgress: (fraction: number) => void): Drawn {
  const { side, process, offset } = member;
  const kept = withNeighbours(member.anchors, maxStrokes * NEIGHBOURS_SHARE);
  const pinned: [SketchRow, Stroke][] = [];
  const isPinned = pinning(kept, () => pinned.length < maxStrokes / 2);
  const sketch = new Sketch({ maxStrokes, isPinned, onPinned: (row, stroke) => pinned.push([row, stroke]) });
  const walk = new Walk(side.trace, process, (topic) => sketch.lane(topic));
  const end = offset + walk.run(onProgress);

  const rows = inOrder(sketch.rows);
  const spots: Drawn['spots'] = { call: new Map(), submission: new Map() };
  for (const [row, { subject, start, end }] of pinned) {
    const spot = { row: rows.indexOf(row), start: offset + start, end: offset + end };
    if (subject.kind === 'call') spots.call.set(subject.call.index, spot);
    if (subject.kind === 'submission') spots.submission.set(outermost(subject.work.call).index, spot);
  }
  const writer = new RowWriter(new SpanWords(walk.describer, side.sources), offset);
  const lostFrom = process.losses
    .filter(({ kind }) => kind !== 'head')
    .reduce((time, { from }) => Math.min(time, offset + from), Infinity);
  const times = { start: offset, end, grain: sketch.grain, ...(lostFrom < Infinity && { lostFrom }) };
  return { ...member, spots, rows: { title: titleOf(member), ...times, rows: rows.map((row) => writer.row(row)) } };
}

/** Pins the kept calls with what they submit and, while there is room, all else that ends among them. */
function pinning(kept: ReadonlySet<number>, hasRoom: () => boolean): (subject: Subject) => boolean {
  let isAmongKept = false;
  return (subject) => {
    const call = callOf(subject);
    if (call) isAmongKept = kept.has(outermost(call).index);
    const isEssential = subject.kind === 'submission' || (subject.kind === 'call' && !subject.call.parent);
    return isAmongKept && (isEssential || hasRoom());
  };
}

/** The anchors, and around the first of them as many calls as the budget allows. */
function withNeighbours(anchors: readonly number[], budget: number): Set<number> {
  const kept = new Set(anchors);
  let left = budget;
  for (const anchor of anchors) {
    const reach = Math.min(MAX_NEIGHBOURS, Math.floor(left / 20));
    const before = kept.size;
    for (let index = Math.max(0, anchor - reach); index <= anchor + reach; index++) kept.add(index);
    left -= kept.size - before;
  }
  return kept;
}

function titleOf({ side, process }: Member): string {
  const { ending, info, losses } = process;
  const parts = [basename(info.executable), formatProcess(processRefOf(process))];
  if (ending.kind !== 'exit') parts.push(describeEnding(ending));
  if (losses.length > 0) parts.push('incomplete');
  return tidy(`${side.letter ? `${side.letter}: ` : ''}${parts.filter(Boolean).join(' · ')}`);
}

function locate({ title, marks, ...rest }: Wanted, drawn: readonly Drawn[]): Highlight {
  const spotOf = ({ side, process: name, index }: Point, onStream: boolean): Spot[] => {
    const process = drawn.findIndex((each) => each.side === side && each.process.info.id === name);
    const spots = drawn[process]?.spots;
    const spot = (onStream ? spots?.submission.get(index) : undefined) ?? spots?.call.get(index);
    return spot ? [{ ...spot, process }] : [];
  };
  const markers = marks.flatMap((mark) => {
    const causes = mark.causes.flatMap((cause) =>
      spotOf(cause, rolesOfWork.includes(cause.role)).map((spot) => ({ spot, label: tidy(cause.label) })),
    );
    return spotOf(mark, false).map((spot) => ({ spot, causes }));
  });
  return { ...rest, title: tidy(title), markers };
}
