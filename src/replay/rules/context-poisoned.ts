import { launchesBlock } from '../../trace/properties.js';
import { isStickyFault } from '../model/codes.js';
import type { Work } from '../model/order.js';
import type { Step } from '../model/step.js';
import type { Rule, Scene } from './rule.js';
import { actor, capitalised, link, resultWords, threadName, workName } from './words.js';

/** The launches on the faulted device that nothing had shown to be complete: the latest from each place, newest first. */
function suspects({ model }: Scene, step: Step): Work[] {
  const device = (step.subject?.context ?? step.home)?.device;
  const pending = model.order
    .busyStreams()
    .filter((stream) => !device || stream.context.device === device)
    .flatMap((stream) => stream.pending)
    .filter(({ kind, call }) => (kind === 'kernel' || kind === 'graph') && call.start < step.call.end)
    .sort((a, b) => a.sequence - b.sequence);
  return [...new Map(pending.map((work) => [`${work.call.site} ${work.call.kernel?.id}`, work])).values()].sort(
    (a, b) => b.sequence - a.sequence,
  );
}

function culpritAmong(scene: Scene, [first, ...others]: readonly Work[]): string {
  if (!first) return 'earlier work';
  return others.length === 0 ? workName(scene, first) : `one of ${others.length + 1} launches that were still running`;
}

export const contextPoisoned: Rule = {
  id: 'context-poisoned',
  severity: 'error',
  summary: 'A fault on the device has made every later call fail',
  watch(scene) {
    function judge(step: Step): void {
      const { call } = step;
      const first = scene.model.fault;
      if (!first || scene.fold(first, call)) return;
      const works = suspects(scene, step);
      const isOwn = works.length === 0 && call.kernel !== undefined && launchesBlock(scene.process);
      const culprit = isOwn ? 'its own kernel' : culpritAmong(scene, works);
      scene.report({
        call,
        message: `${capitalised(actor(scene, call))} reports ${resultWords(call)}, a fault on the device that ${culprit} caused; every later call in the process fails the same way.`,
        hint: `${isOwn ? 'Neither' : 'This call is only the messenger, and neither'} a reset nor a new context clears the fault. ${
          isOwn || works.length === 1 ? '' : 'Record again with CUDA_LAUNCH_BLOCKING=1 to single out the launch. '
        }compute-sanitizer finds the line inside the kernel.`,
        related: works.map((work) =>
          link('candidate', `${workName(scene, work)} was launched here, by ${threadName(work.call)}`, work.call),
        ),
        about: [first, ...works.filter((work) => scene.isBlamed(work))],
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
