import { formatNs } from '../../base/units.js';
import { hasDumpedFault, isAbortedByDump } from '../../symbols/gpu-dump/find.js';
import type { Call } from '../../trace/call.js';
import { inputOf } from '../../trace/params.js';
import { waitKindOf } from '../model/blocking.js';
import type { Step } from '../model/view.js';
import { collectiveMismatch } from './collective-mismatch.js';
import { reconciled } from './collectives/reconcile.js';
import { watchCrashes } from './crashes/crash.js';
import { memoryOf } from './crashes/crash-memory.js';
import { memoryStory } from './crashes/crash-words.js';
import { watchDump } from './faults/dump-match.js';
import { dumpedKernels, dumpRemark } from './faults/dumped-hang.js';
import { watchProgress } from './faults/progress.js';
import { stuckKernels } from './faults/stuck.js';
import { joinRanks, type RankAtEnd } from './ranks/join.js';
import { absentThreads, watchStanding } from './ranks/standing.js';
import type { Checker, Draft, Rule } from './rule.js';
import { endlessPoll, isCrash, processAtEnd, watchLastCalls } from './stalls/hangs.js';
import type { Stall } from './stalls/stall.js';
import { stallLinks, waitedFor, workLinks, worksName } from './stalls/stall-rule.js';
import { CUT_SHORT_NOTE_NS, CUT_SHORT_WARNING_NS, STUCK_NS } from './stalls/thresholds.js';
import { watchWaits } from './stalls/waits.js';
import { actor, capitalised, creation, destruction, link, threadName } from './words.js';

const loopHint = 'Look for a kernel that loops for ever, or that waits for a peer or for a kernel that cannot start.';

const waitingHint = `The work that it waits for had not finished. ${loopHint}`;

const callbackHint =
  "The host function never returned, so its stream cannot go on. Look for a lock that it needs and that this thread holds, such as an interpreter's; release that around this call.";

const idleHint =
  'The model knows of nothing that it waits for. If it was there for long, look at the other threads and at the kernel log (dmesg).';

/** Reports a call that was under way when the trace ends. `waiting` follows the word "waiting". */
function reportStuck(
  checker: Checker,
  call: Call,
  state: string,
  waiting?: string,
  links?: Pick<Draft, 'related' | 'candidates' | 'candidateCount' | 'sites'>,
  hint = waiting ? waitingHint : idleHint,
): void {
  const { ending } = checker.process;
  const age = ending.time - call.start;
  const isRunning = ending.kind === 'running';
  if (isRunning && age < STUCK_NS) return;
  // Raw files show a killed process alive only until its last record.
  const span = age >= 1e6 ? ` for ${formatNs(age)}` : '';
  const end = ending.kind === 'abrupt' && !ending.signal ? 'ended' : 'was killed';
  const clause = isRunning ? `has been ${state}${span}` : `had been ${state}${span} when the process ${end}`;
  checker.report({
    call,
    severity: isRunning ? 'warning' : 'error',
    message: `${capitalised(actor(checker, call))} ${clause}${waiting ? `, waiting ${waiting}` : ''}.`,
    hint: `${dumpRemark(checker)} ${hint.trimStart()}`.trimStart(),
    related: links?.related,
    candidates: links?.candidates,
    candidateCount: links?.candidateCount,
    sites: [...(links?.sites ?? []), ...absentThreads(checker, call)],
  });
}

/**
 * A scheduler ends a hung job with SIGTERM, and a handler or a watching thread then exits in good order. It ends a
 * healthy job in the same way, so only the length of the wait tells them apart.
 */
function reportCutShort(checker: Checker, call: Call, until: number, stall: Stall | undefined): void {
  const { ending } = checker.process;
  const age = until - call.start;
  if (age < CUT_SHORT_NOTE_NS || checker.isExplained(call)) return;
  const failed = ending.kind !== 'exit' || ending.code !== 0;
  checker.report({
    call,
    severity: failed && age >= CUT_SHORT_WARNING_NS ? 'warning' : 'note',
    message: `${capitalised(actor(checker, call))} had not returned after ${formatNs(age)}${stall ? `, waiting ${waitedFor(checker, stall)},` : ''} when the program gave up on it.`,
    hint: `If the job was ended for making no progress, this is where it hung. ${stall ? waitingHint : idleHint}`,
    related: stall && stallLinks(checker, stall),
  });
}

export const unfinishedCall: Rule<RankAtEnd> = {
  id: 'unfinished-call',
  severity: 'error',
  summary: 'The process crashed, was killed or is stuck inside a call that no other rule explains',
  needs: 'untilEnd',
  watch(checker) {
    const [waits, threads] = [checker.shared(watchWaits), checker.shared(watchLastCalls)];
    checker.shared(watchProgress);
    checker.shared(watchDump);
    const crashes = checker.shared(watchCrashes);
    const standing = watchStanding(checker);

    function reportCrash(signal: string | undefined): void {
      const { crash } = crashes;
      const [thread, memory] = [crash?.call.thread, crash && memoryOf(checker, crash)];
      const story = crash && memory ? `: ${memoryStory(crash, memory)}` : '';
      const unreturned = [...threads.byThread.values()]
        .map(({ last }) => last)
        .filter(({ returned, call }) => !returned && (!thread || call.thread === thread));
      if (unreturned.some(({ call }) => checker.isExplained(call))) return;
      // A thread that was merely waiting for the GPU is a bystander, if any other was in a call too.
      const active = unreturned.filter((step) => !waits.open.has(step));
      for (const { call } of active.length > 0 ? active : unreturned) {
        checker.report({
          call,
          message: `The process crashed with ${signal} inside ${actor(checker, call)}${story}.`,
          related: memory && [destruction(memory.allocation), creation(memory.allocation)],
          hint: "Check the call's host pointers and sizes: the driver uses them unchecked. If they are right, suspect another thread, or an earlier write that corrupted the heap.",
        });
      }
    }

    /** The call that submitted a host function which has begun on another thread and has not ended. */
    function stuckCallback({ thread, stream }: Step): Call | undefined {
      const holdsUp = ({ fn, args }: Call): boolean =>
        !stream || stream.kind === 'legacy' || args[inputOf(fn, 'stream')] === stream.handle;
      return [...checker.model.contexts.threads.values()].find(
        (other) => other !== thread && other.callback && holdsUp(other.callback),
      )?.callback;
    }

    function reportHang(): void {
      for (const latest of threads.byThread.values()) {
        const { last } = latest;
        const poll = endlessPoll(checker, latest);
        const stall = waits.open.get(last);
        const works = poll?.works ?? [];
        const callback = poll || waitKindOf(last, last.firstLaunch) || stall ? stuckCallback(last) : undefined;
        if (!poll && (last.returned || checker.isExplained(last.call))) continue;
        const [call, state] = poll ? [poll.call, 'polling'] : [last.call, 'stuck'];
        const mayWait = poll || waitKindOf(last, last.firstLaunch) || last.work || (stall && !stall.blocker);
        const waiter = (poll && latest.firstPoll) ?? last;
        const kernels =
          mayWait && (dumpedKernels(checker, waiter) ?? stuckKernels(checker, waiter, Boolean(poll ?? stall)));
        if (callback) {
          const related = [
            link('waited-for', `the host function was submitted here, by ${threadName(callback)}`, callback),
          ];
          reportStuck(checker, call, state, 'for a host function that never returned', { related }, callbackHint);
        } else if (kernels)
          reportStuck(checker, call, state, kernels.waiting, kernels, `${kernels.remark} ${loopHint}`);
        else if (poll)
          reportStuck(checker, call, state, `for ${worksName(checker, works)}`, { related: workLinks(checker, works) });
        else if (stall)
          reportStuck(checker, call, state, waitedFor(checker, stall), { related: stallLinks(checker, stall) });
        else reportStuck(checker, call, 'running');
      }
    }

    waits.onLeft((stall, time) => reportCutShort(checker, stall.step.call, time, stall));

    function reportMainThread(): void {
      const { info, ending } = checker.process;
      const last = [...threads.byThread].find(([thread]) => thread.info.tid === info.pid)?.[1].last;
      if (last && !last.returned) reportCutShort(checker, last.call, ending.time, waits.open.get(last));
    }

    function reportEnd(): void {
      const { ending } = checker.process;
      if (ending.kind === 'abrupt' && isCrash(ending) && !isAbortedByDump(checker.process)) {
        reportCrash(ending.signal);
        // A watchdog thread ends a hang with an abort.
        if (crashes.crash?.call.fn.name === 'SIGABRT') reportMainThread();
      } else if (ending.kind !== 'exit' && ending.kind !== 'exec') reportHang();
      else reportMainThread();
    }

    return {
      finished() {
        const { ending } = checker.process;
        // The driver aborts a process once it has dumped a fault, in whichever calls its threads are.
        if (!hasDumpedFault(checker.process)) reportEnd();
        const lastCalls = Array.from(threads.byThread.values(), ({ last }) => last.call.start);
        checker.publish(
          { ...processAtEnd(checker), standing: standing() },
          lastCalls.reduce((a, b) => Math.min(a, b), ending.time),
        );
      },
    };
  },
  join: (processes, _, factsOf) => joinRanks(processes, reconciled(factsOf(collectiveMismatch))),
};
