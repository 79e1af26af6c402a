import { launchesBlock } from '../../trace/properties.js';
import { ILLEGAL_ADDRESS, isStickyFault } from '../model/codes.js';
import { isTrusted } from '../model/kernel-pointers.js';
import type { Allocation, Step, Work } from '../model/view.js';
import type { Checker, Rule } from './rule.js';
import { timingOf } from './stalls/timing-source.js';
import type { WorkTiming } from './stalls/work-timing.js';
import { actor, capitalised, creation, inApiOf, link, ofDevice, resultWords, threadName, workName } from './words.js';

/**
 * The launches that nothing had shown to be complete: the latest from each place on each device, newest first. A fault
 * spoils the whole process, so the device that reports it need not be the one that had it.
 */
function suspects(timing: WorkTiming, step: Step): Work[] {
  const pending = timing
    .unfinished()
    .filter(({ kind, call }) => (kind === 'kernel' || kind === 'graph') && call.start < step.call.end);
  return [
    ...new Map(
      pending.map((work) => [`${work.call.site} ${work.call.kernel?.id} ${work.stream.context.device?.ordinal}`, work]),
    ).values(),
  ].sort((a, b) => b.sequence - a.sequence);
}

/** Plain memory of another device that the kernel was given, and to which its context was not seen to enable access. */
function unreachableFrom({ model }: Checker, { call, stream }: Work): Allocation | undefined {
  const { device, peers } = stream.context.root;
  for (let index = 0; index + 1 < call.items.length; index += 2) {
    const allocation = model.memory.liveAt(call.items[index + 1] as number);
    const home = allocation?.kind === 'device' && isTrusted(call, index) ? allocation.context : undefined;
    if (device && home?.device && home.device !== device && !peers.has(home)) return allocation;
  }
  return undefined;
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
      const spansDevices = works.some(
        ({ stream }) => stream.context.device !== (step.subject?.context ?? step.home)?.device,
      );
      const nameOf = (work: Work): string => workName(checker, work) + (spansDevices ? ofDevice(work.stream) : '');
      const stray = call.result === ILLEGAL_ADDRESS ? works.find((work) => unreachableFrom(checker, work)) : undefined;
      const memory = stray && unreachableFrom(checker, stray);
      const peerHint = stray
        ? `${capitalised(workName(checker, stray))}${ofDevice(stray.stream)} was given memory of device ${memory?.context?.device?.ordinal} without peer access: call ${inApiOf(stray.call, 'cudaDeviceEnablePeerAccess', 'cuCtxEnablePeerAccess')} first, or copy the data over. `
        : '';
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} reports ${resultWords(call)}, a fault on the device that ${culprit} caused; every later call in the process fails the same way.`,
        hint: `${peerHint}${isOwn ? 'Neither' : 'This call is only the messenger, and neither'} a reset nor a new context clears the fault. ${
          isOwn || works.length === 1 ? '' : 'Record again with CUDA_LAUNCH_BLOCKING=1 to single out the launch. '
        }compute-sanitizer finds the line inside the kernel.`,
        related: [
          ...works.map((work) =>
            link('candidate', `${nameOf(work)} was launched here, by ${threadName(work.call)}`, work.call),
          ),
          creation(memory, "the other device's memory was "),
        ],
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
