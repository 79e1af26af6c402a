/** How every output says that a trace holds only the end of its run. */
import { counted, formatNs } from '../base/units.js';
import { windowAmong } from '../replay/check.js';
import type { WindowSpan } from '../replay/report-types.js';
import type { ProcessTrace } from '../trace/process.js';

/** What is said of a call from outside the window. */
export const KEPT_NOTE = 'kept from outside the window';

/** As in "the last 10 min 0 s, from 5 h 50 min to 6 h 0 min into the run". */
export function formatWindow({ fromNs, toNs, gapNs }: WindowSpan): string {
  const but = gapNs ? `, but for ${formatNs(gapNs)} within it` : '';
  return `the last ${formatNs(toNs - fromNs)}, from ${formatNs(fromNs)} to ${formatNs(toNs)} into the run${but}`;
}

export function windowSpanOf(process: ProcessTrace): WindowSpan | undefined {
  return windowAmong([process]).window;
}

/** Undefined for a process of which nothing was cut off. */
export function describeWindow({ window }: ProcessTrace): string | undefined {
  if (!window) return undefined;
  const { from, to, gap, callsLeftOut } = window;
  const but = gap ? `, but for ${formatNs(gap.to - gap.from)} from ${formatNs(gap.from)}` : '';
  return `${formatWindow({ fromNs: from, toNs: to })}${but}; ${counted(callsLeftOut, 'call')} left out`;
}
