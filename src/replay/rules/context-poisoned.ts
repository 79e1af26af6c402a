import { hasDumpedFault } from '../../symbols/gpu-dump/find.js';
import { launchesBlock } from '../../trace/properties.js';
import { isStickyFault } from '../model/codes.js';
import type { Step } from '../model/view.js';
import { kernelsOf } from './faults/candidates.js';
import { watchDump } from './faults/dump-match.js';
import { dumpedFault, unreportedFault } from './faults/dumped-fault.js';
import { faultDraft } from './faults/fault-draft.js';
import { outsideFault } from './faults/outside.js';
import { watchProgress } from './faults/progress.js';
import { unmappedTransfers } from './faults/unmapped-transfer.js';
import type { Rule } from './rule.js';
import { watchLastCalls } from './stalls/hangs.js';
import { actor, capitalised, resultWords } from './words.js';

const AFTERMATH =
  'later call in the process fails the same way, and neither a reset nor a new context clears the fault.';
const SANITIZER = 'compute-sanitizer finds the line inside the kernel.';

export const contextPoisoned: Rule = {
  id: 'context-poisoned',
  severity: 'error',
  summary: 'A fault on the device has made every later call fail',
  watch(checker) {
    const progress = checker.shared(watchProgress);
    checker.shared(watchDump);
    checker.shared(watchLastCalls);
    function judge(step: Step): void {
      const { call } = step;
      const first = checker.model.fault;
      if (!first || checker.fold(first, call)) return;
      // A fault spoils the whole process, so the device that reports it need not be the one that had it.
      const works = progress.mayBeRunning().filter((work) => work.call.start < call.end);
      const candidates = [...kernelsOf(checker, works), ...unmappedTransfers(checker, works)];
      const opening = `${capitalised(actor(checker, call))} reports ${resultWords(call)}`;
      const known = dumpedFault(checker, call, { opening }) ?? outsideFault(call, opening, first.result, candidates);
      if (known) {
        checker.report({ ...known, about: [first] });
        return;
      }
      if (candidates.length === 0 && call.kernel && launchesBlock(checker.process)) {
        const [message, hint] = [`${opening}: its own kernel faulted.`, `Every ${AFTERMATH} ${SANITIZER}`];
        checker.report({ call, message, hint, candidateCount: 1, about: [first] });
        return;
      }
      const draft = faultDraft(checker, {
        call,
        opening,
        candidates,
        result: first.result,
        said: checker.describer.describeOutermost(call).driverLog ?? [],
        device: (step.subject?.context ?? step.home)?.device?.ordinal,
        advice: `${SANITIZER} This call is only the messenger: every ${AFTERMATH}`,
      });
      checker.report({ ...draft, about: [first, ...(draft.about ?? [])] });
    }
    return {
      violated(step, violation) {
        if (step.failed && (violation.kind === 'poisoned' || isStickyFault(step.call.result))) judge(step);
      },
      failed(step) {
        if (isStickyFault(step.call.result)) judge(step);
      },
      finished() {
        const draft = !checker.model.fault && hasDumpedFault(checker.process) && unreportedFault(checker);
        if (draft) checker.report(draft);
      },
    };
  },
};
