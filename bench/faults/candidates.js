import { check } from '../../dist/replay/check.js';
import { isStickyFault } from '../../dist/replay/model/codes.js';
import { kernelsOf } from '../../dist/replay/rules/faults/candidates.js';
import { watchProgress } from '../../dist/replay/rules/faults/progress.js';

/** The index of each launch that may have caused the process's fault. A finding shows only one from each place. */
export async function candidatesAt(process) {
  let indexes;
  function watch(checker) {
    const progress = checker.shared(watchProgress);
    return {
      failed({ call }) {
        if (isStickyFault(call.result))
          indexes ??= kernelsOf(checker, progress.mayBeRunning()).map((one) => one.call.index);
      },
    };
  }
  await check({ processes: [process] }, { rules: [{ id: 'candidates', severity: 'note', summary: '', watch }] });
  return indexes ?? [];
}
