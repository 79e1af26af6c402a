/** The kernels that a hung call's streams are stuck in, as far as marks tell. */
import { isNamedIn, vendorKernels } from '../../../api/kernel-names.js';
import { formatNs } from '../../../base/units.js';
import type { Step, Work } from '../../model/view.js';
import type { Checker, Draft } from '../rule.js';
import { STUCK_NS } from '../stalls/thresholds.js';
import { timingOf } from '../stalls/timing-source.js';
import { link, streamName } from '../words.js';
import { byPlace, type Candidate, candidateName, isInGraph, kernelsOf, located, origin } from './candidates.js';
import { watchProgress } from './progress.js';
import { writtenLaunchSite } from './written-launch.js';

export interface StuckKernels extends Pick<Draft, 'candidates' | 'candidateCount' | 'related' | 'sites'> {
  /** Follows the word "waiting". */
  readonly waiting: string;
  /** A sentence on what the marks show. */
  readonly remark: string;
}

/** A kernel that waits for a peer, and the user's own, hang far more often than a vendor's arithmetic. */
function isLikely({ call }: Candidate): boolean {
  return !isNamedIn(vendorKernels, call.kernel?.name ?? '');
}

function mayHoldUp({ kind }: Work): boolean {
  return kind === 'host' || kind === 'other';
}

/**
 * For a call that is under way when the trace ends. Unless it `isKnownToWait`, only a mark that its stream has failed to
 * reach shows that it does. Undefined where marks add nothing, or something other than a kernel may hold the stream.
 */
export function stuckKernels(checker: Checker, { awaited }: Step, isKnownToWait: boolean): StuckKernels | undefined {
  const progress = checker.shared(watchProgress);
  if (progress.isPartial && isKnownToWait)
    return { waiting: 'for work that may be older than the window', remark: 'A longer --keep would show its launch.' };
  const works = progress.mayBeRunning(timingOf(checker).unfinished(awaited));
  const stops = works.flatMap((work) => progress.stopOf(work) ?? []);
  const stoodNs = checker.process.ending.time - stops.reduce((latest, { since }) => Math.max(latest, since), 0);
  const isShown = stops.some(({ next }) => isKnownToWait || next !== undefined) && stoodNs >= STUCK_NS;
  const kernels = isShown && !works.some(mayHoldUp) ? kernelsOf(checker, works) : [];
  const weight = (kernel: Candidate): number =>
    2 * Number(progress.holdsUpMark(kernel.work)) + Number(isLikely(kernel));
  const places = byPlace(kernels.toSorted((a, b) => weight(b) - weight(a)));
  const [first, second] = places.map(([kernel]) => kernel);
  if (!first) return undefined;
  const name = located(checker, first);
  const guess = second && weight(first) > weight(second) ? `, most likely ${name}` : '';
  return {
    waiting: `for ${second ? `one of ${kernels.length} launches${guess}` : name}`,
    remark: `Its stream had passed no mark for ${formatNs(stoodNs)}.`,
    candidateCount: kernels.length,
    candidates: places.map((place) => ({
      role: second ? 'candidate' : 'waited-for',
      label: `${candidateName(place[0])} ${origin(place)}, on ${streamName(place[0].work.stream)}`,
      call: place[0].call,
    })),
    related: [link('earlier', 'the graph was launched here', isInGraph(first) ? first.work.call : undefined)],
    sites: writtenLaunchSite(checker, first.call),
  };
}
