/**
 * The trace does not show what a program does with the last error. A fetch that follows a launch is taken to check it.
 * One that follows any other call may only clear the error, and counts if the process then fails without another launch.
 */
import { type Call, outermost } from '../../trace/call.js';
import { parameterOf } from '../model/kernel-pointers.js';
import type { ThreadState } from '../model/view.js';
import { endedWell } from './failed-allocations.js';
import { parameterKind } from './faults/parameter-kinds.js';
import { isInLibrary } from './libraries.js';
import type { Checker, Draft, Rule } from './rule.js';
import { actor, link, nameOf, resultWords } from './words.js';

/** A thread's error that nothing has fetched yet. */
interface Unfetched {
  readonly failure: Call;
  /** The latest call that has succeeded since. A wait does not take the place of a launch. */
  success?: Call;
  /** A kernel has since been given a pointer to no memory, as a failed allocation leaves behind. */
  usedNull?: boolean;
}

function lacksPointer(launch: Call): boolean {
  const { kernel, items } = launch;
  const filled = new Set(items.flatMap((_, index) => (index % 2 === 0 ? parameterOf(launch, index) : [])));
  return kernel?.paramSizes.some((_, at) => !filled.has(at) && parameterKind(kernel, at) === 'pointer') ?? false;
}

function isLaunch({ fn }: Call): boolean {
  return fn.traits.category === 'launch';
}

function describe(checker: Checker, call: Call, { failure, usedNull }: Unfetched, success: Call): Draft {
  const isLibrarys = isInLibrary(checker, call) && isInLibrary(checker, failure) && endedWell(checker);
  const failed = nameOf(checker, failure);
  return {
    call,
    severity: isLibrarys ? 'note' : 'warning',
    message: `${nameOf(checker, call)} returns ${resultWords(call)}, which an earlier ${failed} left behind: ${actor(checker, success)} succeeded in between.`,
    hint: `Call cudaGetLastError() where the failure of ${failed} is handled, to clear it. If nothing handles it, check that call's result.`,
    related: [
      link('earlier', `${failed} failed here, and nothing fetched its error`, failure),
      link('earlier', `${actor(checker, success)} succeeded here`, success),
    ],
    // The program's end is then put down to this, and not to a shortage that it had got over.
    about: usedNull || isLibrarys ? [] : [failure],
  };
}

export const staleError: Rule = {
  id: 'stale-error',
  severity: 'warning',
  summary: "A shared runtime's last error is fetched after a later call that succeeded",
  needs: 'sinceCause',
  watch(checker) {
    const unfetched = new Map<ThreadState, Unfetched>();
    const perhapsCleared = new Map<ThreadState, Draft>();

    function fetched(call: Call, thread: ThreadState): void {
      const error = unfetched.get(thread);
      unfetched.delete(thread);
      if (!error?.success || error.failure.result !== call.result || checker.model.fault) return;
      const draft = describe(checker, call, error, error.success);
      if (isLaunch(error.success)) checker.report(draft);
      else if (!endedWell(checker)) perhapsCleared.set(thread, draft);
    }

    return {
      functions: (fn) => fn.domain.forwards === true || fn.traits.category === 'launch',
      returned({ call, thread, failed, succeeded }) {
        if (succeeded && unfetched.size === 0 && perhapsCleared.size === 0) return;
        if (!outermost(call).fn.domain.forwards) return;
        if (call.fn.traits.lastError) return fetched(call, thread);
        if (failed && !call.parent) unfetched.set(thread, { failure: call });
        if (!succeeded) return;
        if (isLaunch(call)) perhapsCleared.delete(thread);
        const error = unfetched.get(thread);
        if (!error) return;
        error.usedNull ||= lacksPointer(call);
        const { category, query, setsThreadState } = call.fn.traits;
        if (query || setsThreadState) return;
        if (isLaunch(call)) {
          // The driver's call returns first, and names the kernel.
          if (error.success?.parent !== call) error.success = call;
        } else if (!call.parent && !(error.success && category === 'wait')) {
          error.success = call;
        }
      },
      finished() {
        for (const draft of perhapsCleared.values()) checker.report(draft);
      },
    };
  },
};
