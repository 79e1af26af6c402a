/** How processes end, and what an early end explains. */
import { processRefOf } from '../../replay/describe.js';
import type { Ending } from '../../trace/process.js';
import type { Survey } from '../survey/survey.js';
import { type Both, both, type Change, type Entry, opposite, type Side, sideOf } from './changes.js';

export function endingWords(ending: Ending): string {
  if (ending.kind === 'abrupt') return ending.signal ? `is killed by ${ending.signal}` : 'ends without a normal exit';
  return { exit: 'exits', exec: 'runs another program', running: 'is still running', timeout: 'hangs' }[ending.kind];
}

/** Whether calls that the other run makes may be missing from this one only because its trace stops. */
function isCutShort(surveys: Both<Survey>, side: Side): boolean {
  const { process, stuck } = surveys[side];
  const { ending } = process;
  if (ending.kind !== 'abrupt') return ending.kind === 'running' || ending.kind === 'timeout';
  // An exit that bypasses libc looks abrupt too.
  return stuck || ending.signal !== undefined || surveys[opposite(side)].process.ending.kind !== 'abrupt';
}

/** Whether the change is only that the other run's trace stops, or has lost the calls. */
export function isUnreached(change: Change, surveys: Both<Survey>): boolean {
  if (change.type !== 'surplus') return false;
  const lacking = opposite(sideOf(change));
  const { losses } = surveys[lacking].process;
  if (losses.some(({ from }) => from === 0)) return true;
  return change.late !== false && (losses.length > 0 || isCutShort(surveys, lacking));
}

/** Undefined where the runs ended alike, as far as their traces tell. `unreached` is what either did not get to. */
export function endingEntry(surveys: Both<Survey>, unreached: readonly Change[]): Entry | undefined {
  const { a, b } = both((side) => surveys[side].process);
  if ([a, b].some(({ losses, ending }) => losses.length > 0 || ending.kind === 'running')) return undefined;
  const [first, second] = [a.ending, b.ending];
  // A signal is named only where `record` was the parent.
  const bothAbrupt = first.kind === 'abrupt' && second.kind === 'abrupt';
  const alike = bothAbrupt && !(first.signal && second.signal) ? true : endingWords(first) === endingWords(second);
  const further = unreached[0] && sideOf(unreached[0]).toUpperCase();
  if (alike && !further) return undefined;
  const message = alike
    ? `the process ${endingWords(second)} in both runs, but gets further in ${further}`
    : `the process ${endingWords(first)} in A, but ${endingWords(second)} in B`;
  const { rank } = processRefOf(b);
  return {
    key: message,
    kind: 'result',
    function: '',
    message,
    count: 1,
    ...(rank !== null && { ranks: [rank] }),
    a: null,
    b: null,
  };
}
