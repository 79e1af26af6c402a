import { launchesBlock } from '../../trace/properties.js';
import { isStickyFault } from '../model/codes.js';
import type { Step, Work } from '../model/view.js';
import type { Checker, Rule } from './rule.js';
import { timingOf } from './stalls/timing-source.js';
import type { WorkTiming } from './stalls/work-timing.js';
import { actor, capitalised, link, resultWords, threadName, workName } from './words.js';

/** The launches on the faulted device that nothing had shown to be complete: the latest from each place, newest first. */
function suspects(timing: WorkTiming, step: Step): Work[] {
  const device = (step.subject?.context ?? step.home)?.device;
  const pending = timing
    .unfinished()
    .filter(({ stream }) => !device || stream.context.device === device)
    .filter(({ kind, call }) => (kind === 'kernel' || kind === 'graph') && call.start < step.call.end);
  return [...new Map(pending.map((work) => [`${work.call.site} ${work.call.kernel?.id}`, work])).values()].sort(
    (a, b) => b.sequence - a.sequence,
  );
}

function culpritAmong(checker: Checker, [first, ...others]: readonly Work[]): string {
  if (!first) return 'earlier work';
  return others.length === 0
    ? workName(checker, first)
    : `one of ${others.length + 1} launches that were still running`;
}

export const contextPoisoned: Rule = {
  id: 'context-poisoned',
  severity: 'error',
  summary: 'A fault on the device has made every later call fail',
  watch(checker) {
    const timing = timingOf(checker);
    function judge(step: Step): void {
      const { call } = step;
      const first = checker.model.fault;
      if (!first || checker.fold(first, call)) return;
      const works = suspects(timing, step);
      const isOwn = works.length === 0 && call.kernel !== undefined && launchesBlock(checker.process);
      const culprit = isOwn ? 'its own kernel' : culpritAmong(checker, works);
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} reports ${resultWords(call)}, a fault on the device that ${culprit} caused; every later call in the process fails the same way.`,
        hint: `${isOwn ? 'Neither' : 'This call is only the messenger, and neither'} a reset nor a new context clears the fault. ${
          isOwn || works.length === 1 ? '' : 'Record again with CUDA_LAUNCH_BLOCKING=1 to single out the launch. '
        }compute-sanitizer finds the line inside the kernel.`,
        related: works.map((work) =>
          link('candidate', `${workName(checker, work)} was launched here, by ${threadName(work.call)}`, work.call),
        ),
        about: [first, ...works.filter((work) => checker.isBlamed(work))],
      });
    }
    return {
      violated(step, violation) {
        if (step.failed && (violation.kind === 'poisoned' || isStickyFault(step.call.result))) judge(step);
      },
      failed(step) {
        if (isStickyFault(step.call.result)) judge(step);
      },
    };
  },
};
