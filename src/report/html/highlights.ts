/** Which calls the timeline points at: those of findings, of differences and of threads that are stuck. */
import type { Difference, DiffResult } from '../../diff/report-types.js';
import type { CallId, Cause } from '../../replay/causes.js';
import type { CallReport } from '../../replay/report-types.js';
import type { ProcessTrace, Trace } from '../../trace/process.js';
import { formatBrief, formatThread, type ProcessNames } from '../calls.js';
import type { Sources } from '../sources.js';
import { idOf, type LocatedResult } from '../timeline/occurrences.js';
import type { Highlight, Marker } from './page/data.js';

/** One checked trace on the page. */
export interface ReportSide extends LocatedResult {
  /** Empty on a page of one trace. */
  readonly letter: '' | 'A' | 'B';
  readonly path: string;
  readonly trace: Trace;
  /** Those for the timeline. */
  readonly processes: readonly ProcessTrace[];
  readonly names: ProcessNames;
  readonly sources: Sources;
}

export interface SideCall extends CallId {
  readonly side: ReportSide;
}

export interface HighlightRequest extends Omit<Highlight, 'markers'> {
  readonly marks: readonly (SideCall & Pick<Marker, 'ongoing'> & { readonly causes: readonly (SideCall & Cause)[] })[];
}

/** Of each kind, on each side. */
export const MAX_CARDS = 300;
/** Occurrences and their causes. Each highlight may take a quarter of what those before it have left. */
const MAX_POINTS = 12_000;

export function cardId(kind: 'finding' | 'unfinished' | 'difference', position: number, side?: ReportSide): string {
  return [side?.letter.toLowerCase(), kind, position + 1].filter(Boolean).join('-');
}

export function gravityOf({ kind }: Difference): Highlight['severity'] {
  return kind === 'result' || kind === 'finding' ? 'error' : 'warning';
}

export function highlightRequests(sides: readonly ReportSide[], diff: DiffResult | undefined): HighlightRequest[] {
  const all = [
    ...(diff ? ofDifferences(diff, sides) : []),
    ...sides.toReversed().flatMap((side) => [...ofFindings(side), ...ofUnfinished(side)]),
  ];
  let spare = MAX_POINTS;
  return all.map((request) => {
    const floor = spare * 0.75;
    const marks = request.marks.filter(({ causes }, position) => {
      const fits = position < sides.length || spare > floor;
      if (fits) spare -= 1 + causes.length;
      return fits;
    });
    return { ...request, marks };
  });
}

function ofFindings(side: ReportSide): HighlightRequest[] {
  return side.located.slice(0, MAX_CARDS).map(({ finding, occurrences }, position) => ({
    id: cardId('finding', position, side),
    title: finding.rule,
    severity: finding.severity,
    count: finding.count,
    marks: occurrences.map((each) => ({ ...each, side, causes: each.causes.map((cause) => ({ ...cause, side })) })),
  }));
}

function ofUnfinished(side: ReportSide): HighlightRequest[] {
  return (side.result.unfinished ?? []).slice(0, MAX_CARDS).map(({ threads, pendingKernels, ending }, position) => {
    const pending = pendingKernels.map((call) => ({
      ...sideCallOf(call, side),
      role: 'candidate' as const,
      label: `pending: ${formatBrief(call)}, from ${formatThread(call)}`,
    }));
    const stuckFirst = threads.toSorted((a, b) => Number(a.state === 'outside') - Number(b.state === 'outside'));
    const marks = stuckFirst.map(({ call, state }) => ({
      ...sideCallOf(call, side),
      ...(state === 'outside' ? { causes: [] } : { causes: pending, ongoing: true as const }),
    }));
    return { id: cardId('unfinished', position, side), title: ending, severity: 'warning', marks };
  });
}

function ofDifferences({ differences }: DiffResult, sides: readonly ReportSide[]): HighlightRequest[] {
  return differences.slice(0, MAX_CARDS).map((difference, position) => ({
    id: cardId('difference', position),
    title: `${difference.kind} differs`,
    severity: gravityOf(difference),
    marks: sides.toReversed().flatMap((side) => {
      const call = side.letter === 'A' ? difference.a : difference.b;
      return call ? [{ ...sideCallOf(call, side), causes: [] }] : [];
    }),
  }));
}

function sideCallOf(call: CallReport, side: ReportSide): SideCall {
  return { ...idOf({ ...call, index: call.parent ?? call.index }), side };
}
