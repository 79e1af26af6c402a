/** A fault on the device for which the driver took a core dump. */
import { gpuDumpOf } from '../../../symbols/gpu-dump/find.js';
import type { Call } from '../../../trace/call.js';
import { deviceAssertion } from '../../../trace/properties.js';
import { ASSERT, ILLEGAL_ADDRESS } from '../../model/codes.js';
import type { Checker, Draft } from '../rule.js';
import { watchLastCalls } from '../stalls/hangs.js';
import { actor, capitalised } from '../words.js';
import { kernelsOf } from './candidates.js';
import { watchDump } from './dump-match.js';
import { deedOf, dumpAdvice, gridName, resultOfGrid, siteOf } from './dump-words.js';
import { type Fault, faultDraft } from './fault-draft.js';
import { watchProgress } from './progress.js';
import { unmappedTransfers } from './unmapped-transfer.js';

/** For a fault that `call` reports, or else that ended the process. Undefined unless the dump shows a kernel at fault. */
export function dumpedFault(
  checker: Checker,
  call: Call,
  words: Pick<Fault, 'opening' | 'closing'>,
): Draft | undefined {
  const matcher = checker.shared(watchDump);
  const [grid, ...others] = matcher.grids.filter(({ exception }) => exception !== 0);
  if (!grid) return undefined;
  const candidates = matcher.launchesOf(grid);
  const subject = candidates.length > 0 ? 'It' : `${capitalised(gridName(grid))}, whose launch is not in the trace,`;
  const details = [
    `${subject} ${deedOf(grid)}.`,
    ...others.slice(0, 1).map((other) => `At the same time, ${gridName(other)} ${deedOf(other)}.`),
  ];
  const draft = faultDraft(checker, {
    call,
    ...words,
    candidates,
    result: resultOfGrid(grid),
    said: [],
    device: checker.model.contexts.of(call)?.device?.ordinal,
    details: details.join(' '),
    advice: dumpAdvice(checker, [grid]),
    isDumped: true,
  });
  // As a consequence of a mere warning about the kernel, this would be lost: no call has failed that could confirm it.
  return { ...draft, about: [], sites: [...(draft.sites ?? []), ...siteOf(checker, grid, 'the kernel faulted here')] };
}

/** Where the program was when the driver aborted it. The driver's own threads make calls too, without a context. */
function lastCall(checker: Checker): Call | undefined {
  const steps = Array.from(checker.shared(watchLastCalls).byThread.values(), ({ last }) => last);
  const own = steps.filter(({ context }) => context).sort((a, b) => b.call.start - a.call.start);
  return (own.find(({ returned }) => !returned) ?? own[0] ?? steps[0])?.call;
}

/** For a process that took a dump for a fault, and in which no call reported that. */
export function unreportedFault(checker: Checker): Draft | undefined {
  const call = lastCall(checker);
  if (!call) return undefined;
  const when = `${Number.isFinite(call.end) ? 'after' : 'during'} ${actor(checker, call)}`;
  const closing = `The driver stopped the process for a GPU dump ${when}.`;
  const draft = dumpedFault(checker, call, { closing });
  if (draft) return draft;
  const problem = gpuDumpOf(checker.process)?.problem ?? 'the dump shows no kernel at fault';
  const works = checker.shared(watchProgress).mayBeRunning();
  const guess = faultDraft(checker, {
    call,
    closing,
    candidates: [...kernelsOf(checker, works), ...unmappedTransfers(checker, works)],
    result: deviceAssertion(checker.process) ? ASSERT : ILLEGAL_ADDRESS,
    said: [],
    device: checker.model.contexts.of(call)?.device?.ordinal,
    details: `${capitalised(problem)}.`,
    advice: 'compute-sanitizer finds the line inside the kernel.',
    isDumped: true,
  });
  return { ...guess, about: [] };
}
