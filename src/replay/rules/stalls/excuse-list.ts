/** The slow calls that were excused, for `check --verbose`. */
import { obtain } from '../../../base/collections.js';
import type { Call } from '../../../trace/call.js';
import type { ExcusedCalls } from '../../report-types.js';
import type { Rule } from '../rule.js';
import { DEFAULT_STALL_THRESHOLD_MS, WORST_STALL_SHARE } from './thresholds.js';
import { watchWaits } from './waits.js';

/** Of one process. */
const MOST_LISTED = 100;

interface Total {
  readonly first: Call;
  readonly reason: string;
  count: number;
  totalMs: number;
}

/** Has a stall rule also yield `CheckResult.excused`: by site and reason, the calls that are long enough to warn of. */
export function withExcuseList(rule: Omit<Rule, 'abridge'>): Rule<ExcusedCalls> {
  return {
    ...rule,
    watch(checker) {
      const watcher = rule.watch(checker);
      const { listExcuses, stallThresholdMs = DEFAULT_STALL_THRESHOLD_MS } = checker.settings;
      if (!listExcuses) return watcher;
      const totals = new Map<string, Total>();
      checker.shared(watchWaits).onExcuse((call, reason) => {
        const ms = checker.describer.durationOf(call) / 1e6;
        if (ms < stallThresholdMs * WORST_STALL_SHARE) return;
        const key = `${call.site} ${call.fn.id} ${reason}`;
        const total = obtain(totals, key, () => ({ first: call, reason, count: 0, totalMs: 0 }));
        total.count++;
        total.totalMs += ms;
      });
      return {
        ...watcher,
        finished() {
          watcher.finished?.();
          const longest = [...totals.values()].sort((a, b) => b.totalMs - a.totalMs).slice(0, MOST_LISTED);
          for (const { first, ...total } of longest) {
            checker.publish({ ...total, call: checker.describer.describeOutermost(first) });
          }
        },
      };
    },
    // A digest holds them whether or not they will be asked for.
    join: (excused, { listExcuses }) =>
      listExcuses ? { excused: excused.toSorted((a, b) => b.totalMs - a.totalMs) } : {},
  };
}
