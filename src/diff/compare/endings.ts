/** How processes end, and what an early end explains. */
import { processRefOf } from '../../replay/describe.js';
import type { Ending } from '../../trace/process.js';
import { type Change, type KeyedDifference, sideOf } from '../changes.js';
import { type Both, both, opposite, type Side } from '../sides.js';
import type { Survey } from '../survey/survey.js';

/** Equal for processes that ended in the same way. */
export function endingKey(ending: Ending): string {
  return (ending.kind === 'abrupt' && ending.signal) || ending.kind;
}

export function endingText(ending: Ending): string {
  if (ending.kind === 'abrupt') return ending.signal ? `is killed by ${ending.signal}` : 'ends without a normal exit';
  return { exit: 'exits', exec: 'runs another program', running: 'is still running', timeout: 'hangs' }[ending.kind];
}

/** Whether calls that the other run makes may be missing from this one only because its trace stops. */
function isCutShort(surveys: Both<Survey>, side: Side): boolean {
  const { process, hasUnfinishedCall } = surveys[side];
  const { ending } = process;
  if (ending.kind !== 'abrupt') return ending.kind === 'running' || ending.kind === 'timeout';
  // An exit that bypasses libc looks abrupt too.
  return hasUnfinishedCall || ending.signal !== undefined || surveys[opposite(side)].process.ending.kind !== 'abrupt';
}

/** Whether the change is only that the other run's trace stops, or has lost the calls. */
export function isUnreached(change: Change, surveys: Both<Survey>): boolean {
  // Compared steps are whole.
  if (change.type !== 'extra' || surveys.a.steps) return false;
  const lacking = opposite(sideOf(change));
  const { losses } = surveys[lacking].process;
  if (losses.some(({ from }) => from === 0)) return true;
  return change.atEnd !== false && (losses.length > 0 || isCutShort(surveys, lacking));
}

/** Undefined where the runs ended alike, as far as their traces tell. `unreached` is what either did not get to. */
export function endingDifference(surveys: Both<Survey>, unreached: readonly Change[]): KeyedDifference | undefined {
  const { a, b } = both((side) => surveys[side].process);
  if ([a, b].some(({ losses, ending }) => losses.length > 0 || ending.kind === 'running')) return undefined;
  const [first, second] = [a.ending, b.ending];
  // A signal is named only where `record` was the parent.
  const bothAbrupt = first.kind === 'abrupt' && second.kind === 'abrupt';
  const alike = bothAbrupt && !(first.signal && second.signal) ? true : endingKey(first) === endingKey(second);
  const further = unreached[0] && sideOf(unreached[0]).toUpperCase();
  if (alike && !further) return undefined;
  const message = alike
    ? `the process ${endingText(second)} in both runs, but gets further in ${further}`
    : `the process ${endingText(first)} in A, but ${endingText(second)} in B`;
  const { rank } = processRefOf(b);
  return {
    key: ['ending', alike ? further : endingKey(first), endingKey(second)].join(' '),
    kind: 'result',
    function: '',
    message,
    count: 1,
    ...(rank !== null && { ranks: [rank] }),
    a: null,
    b: null,
  };
}
