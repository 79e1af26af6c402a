/** Where to zoom, so that calls stay in view. Most of a run's time can be empty. */
import type { Marker, TimelineRow, TimelineSpan } from './data.js';
import type { PlacedRow } from './layout.js';
import type { PickedSpan } from './state.js';
import { distance, firstEndingAfter, type Interval, nearest } from './viewport.js';

/** A call that stands alone is shown with this many times its length on each side. */
const LONE_MARGIN = 2;

/** Rows of what the program did, as opposed to states that last through the empty stretches too. */
export function holdsCalls({ kind }: TimelineRow): boolean {
  return kind === 'calls' || kind === 'polls' || kind === 'submissions';
}

export function middleOf({ start, end }: Interval): number {
  return (start + end) / 2;
}

export function unionOf(intervals: readonly Interval[]): Interval {
  return intervals.reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
}

/** From the earliest cause to the end of the call. */
export function extentOf({ ref, causes }: Marker): Interval {
  return unionOf([ref, ...causes.map((cause) => cause.ref)]);
}

export function surroundings({ start, end }: Interval): Interval {
  const margin = (end - start) * LONE_MARGIN;
  return { start: start - margin, end: end + margin };
}

/** A submission is an instant, so the call that made it is framed instead. */
export function frameOf({ span, placed: { process, row } }: PickedSpan): Interval {
  if (span.end > span.start) return span;
  const rows = process.rows.filter(({ kind }) => kind === 'calls');
  const calls = nearestSpans(rows, span.start);
  const own = row.kind === 'submissions' ? calls.find(({ call }) => call === span.call) : undefined;
  return surroundings(unionOf([span, own ?? calls[0] ?? span]));
}

/** The time nearest to this one at which some call is under way. */
export function nearestCallTime(placedRows: readonly PlacedRow[], time: number): number {
  const [span] = nearestSpans(rowsOfCalls(placedRows), time);
  return span ? Math.max(span.start, Math.min(span.end, time)) : time;
}

/** The start of the median call in view: the middle of the calls, not of the time. */
export function medianCallTime(placedRows: readonly PlacedRow[], view: Interval): number {
  const starts = rowsOfCalls(placedRows)
    .flatMap(({ spans }) => spans.slice(firstEndingAfter(spans, view.start), firstEndingAfter(spans, view.end) + 1))
    .map(({ start }) => start)
    .filter((start) => distance(view, start) === 0)
    .sort((a, b) => a - b);
  return starts[starts.length >> 1] ?? nearestCallTime(placedRows, middleOf(view));
}

function rowsOfCalls(placedRows: readonly PlacedRow[]): TimelineRow[] {
  return placedRows.map(({ row }) => row).filter(holdsCalls);
}

/** One of each row, the nearest first. */
function nearestSpans(rows: readonly TimelineRow[], time: number): TimelineSpan[] {
  return rows
    .flatMap(({ spans }) => spans[nearest(spans, time)] ?? [])
    .sort((a, b) => distance(a, time) - distance(b, time));
}
