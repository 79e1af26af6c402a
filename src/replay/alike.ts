/** Lets one unfinished process stand for the ranks that differ from it only in their times. */
import { groupBy } from '../base/collections.js';
import { lineKeyOf } from './describe.js';
import type { ProcessStatus } from './report-types.js';

function likenessOf({ process, ending, odd, threads }: ProcessStatus): string {
  // A watchdog or a proxy is caught at any of its lines, and says nothing of where the rank stands.
  const telling = threads.filter(({ state, seenAt }) => state !== 'outside' || seenAt);
  const places = (telling.length > 0 ? telling : threads).map(
    ({ state, call, seenAt }) => `${state} ${lineKeyOf((seenAt ?? call).location)}`,
  );
  return process.rank === null ? process.id : [ending, odd, ...places.sort()].join('\n');
}

export function withoutAlike(processes: readonly ProcessStatus[]): ProcessStatus[] {
  return groupBy(processes, likenessOf).map(([first, ...rest]) => {
    if (rest.length === 0) return first;
    const others = rest.flatMap(({ process, alikeRanks = [] }) => [process.rank ?? [], alikeRanks].flat());
    return { ...first, alikeRanks: [...(first.alikeRanks ?? []), ...others] };
  });
}
