/**
 * Finds the errors and warnings that one side has and the other does not. A finding of a side's first run is reported if:
 *
 * 1. Its call does not lie past the end of the other side's trace, nor only before the steps that were compared.
 * 2. Every run of its own side has one like it, and no run of the other side has. Findings are alike if they have the same
 *    rule and function; they pair up by fingerprint first, and then in order.
 * 3. For a stall, which varies from run to run: it is well above the threshold, and the other side lost little time in the
 *    same calls. All stall rules count as one.
 */
import { groupBy, sum } from '../../base/collections.js';
import { formatMs } from '../../base/units.js';
import type { Finding } from '../../replay/report-types.js';
import { DEFAULT_STALL_THRESHOLD_MS } from '../../replay/rules/stalls/thresholds.js';
import type { KeyedDifference } from '../changes.js';
import type { ProcessDiff } from '../process-diff.js';
import { type Both, opposite, type Side, sides } from '../sides.js';
import { lineOf } from '../survey/callers.js';

/** A stall counts from these multiples of the threshold, and of what the other side lost. Chosen, not measured. */
const STALL_MARGIN = 2;
const STALL_FACTOR = 10;

/** Takes the findings of each run of each side. */
export function findingDifferences(
  runs: Both<readonly (readonly Finding[])[]>,
  diffs: readonly ProcessDiff[],
  thresholdMs = DEFAULT_STALL_THRESHOLD_MS,
): KeyedDifference[] {
  return sides.toReversed().flatMap((side) => {
    const [first = [], ...repeats] = runs[side];
    const lackedByRepeats = repeats.map((run) => lackedBy(run, first));
    const lackedByOthers = runs[opposite(side)].map((run) => lackedBy(run, first));
    return first
      .filter((finding) => finding.severity !== 'note' && !isUnreached(finding, diffs) && !isTooEarly(finding, diffs))
      .filter((finding) => !isStall(finding) || isClearStall(finding, side, diffs, thresholdMs))
      .filter((finding) => lackedByOthers.every((lacked) => lacked.has(finding)))
      .filter((finding) => !lackedByRepeats.some((lacked) => lacked.has(finding)))
      .map((finding) => differenceOf(finding, side));
  });
}

function isUnreached({ call }: Finding, diffs: readonly ProcessDiff[]): boolean {
  return diffs.some(
    ({ unreachedFrom }) => call.index >= (unreachedFrom.get(call.process.id) ?? Number.POSITIVE_INFINITY),
  );
}

/** Only the first occurrences are listed, so one with more may go on into the steps. */
function isTooEarly({ occurrences, count, call, severity }: Finding, diffs: readonly ProcessDiff[]): boolean {
  const fromOf = (id: string) => diffs.flatMap(({ steps }) => steps?.firstIndexes.get(id) ?? [])[0] ?? 0;
  // Where no steps could be compared, an error is still worth knowing of.
  if (severity === 'error' && !Number.isFinite(fromOf(call.process.id))) return false;
  if (count > occurrences.length && Number.isFinite(fromOf(call.process.id))) return false;
  return call.index < fromOf(call.process.id) && occurrences.every(({ process, index }) => index < fromOf(process));
}

/** The other side's calls may have been nearly as slow, and yet too quick to be judged stalls. */
function isClearStall(
  { call, stalledMs = 0 }: Finding,
  side: Side,
  diffs: readonly ProcessDiff[],
  thresholdMs: number,
): boolean {
  const key = `${call.via ?? call.function} ${lineOf(call.location)}`;
  const gains = diffs.flatMap(({ gained }) => gained[side].get(key) ?? []);
  const gainedMs = gains.length > 0 ? sum(gains, Number) / 1e6 : stalledMs;
  return stalledMs >= STALL_MARGIN * thresholdMs && gainedMs >= (1 - 1 / STALL_FACTOR) * stalledMs;
}

function isStall({ severity, stalledMs }: Finding): boolean {
  return stalledMs !== undefined && severity !== 'error';
}

/** Which rule explains a stall can be a matter of microseconds. */
function kindOf(finding: Finding): string {
  return `${isStall(finding) ? 'stall' : finding.rule} ${finding.call.via ?? finding.call.function}`;
}

/** Those of `findings` that `run` has nothing like. A renamed file or function changes a fingerprint, and no more. */
function lackedBy(run: readonly Finding[], findings: readonly Finding[]): Set<Finding> {
  const ours = new Set(findings);
  const lacked = groupBy([...findings, ...run], kindOf).flatMap((alike) => {
    const [own, other] = [alike.filter((one) => ours.has(one)), alike.filter((one) => !ours.has(one))];
    const sameFingerprint = (finding: Finding) => other.find(({ fingerprint }) => fingerprint === finding.fingerprint);
    const spare = other.filter((one) => !own.some((finding) => sameFingerprint(finding) === one));
    if (!isStall(alike[0])) return own.filter((finding) => !sameFingerprint(finding)).slice(spare.length);
    const lostMs = (finding: Finding) => sum([...spare, sameFingerprint(finding)], (one) => one?.stalledMs ?? 0);
    return own.filter((finding) => STALL_FACTOR * lostMs(finding) < (finding.stalledMs ?? 0));
  });
  return new Set(lacked);
}

function differenceOf(finding: Finding, side: Side): KeyedDifference {
  const { rule, severity, call, count, ranks, stalledMs, fingerprint } = finding;
  const cost = stalledMs ? ` (${formatMs(stalledMs)} in all)` : '';
  return {
    key: `${side} ${fingerprint}`,
    kind: 'finding',
    function: call.function,
    message: `${severity} ${rule} is ${side === 'b' ? 'new in' : 'gone from'} B${cost}: ${finding.message}`,
    count,
    rule,
    severity,
    ...(ranks && { ranks }),
    a: null,
    b: null,
    [side]: call,
  };
}
