import { check } from '../../dist/replay/check.js';
import { isStickyFault } from '../../dist/replay/model/codes.js';
import { kernelsOf } from '../../dist/replay/rules/faults/candidates.js';
import { watchProgress } from '../../dist/replay/rules/faults/progress.js';

/**
 * The index of each launch that the marks leave at the process's fault, or at its end if a dump aborted it. A finding
 * shows only one from each place.
 */
export async function candidatesAt(process) {
  let indexes;
  function watch(checker) {
    const progress = checker.shared(watchProgress);
    function finished() {
      indexes ??= kernelsOf(checker, progress.mayBeRunning()).map(({ call }) => call.index);
    }
    return { failed: ({ call }) => isStickyFault(call.result) && finished(), finished };
  }
  await check({ processes: [process] }, { rules: [{ id: 'candidates', severity: 'note', summary: '', watch }] });
  return indexes;
}
