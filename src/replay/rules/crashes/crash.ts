/** The crash that the recorder noted, if there is one, and what led up to it. */
import { MemoryAccess } from '../../../api/calls/host.js';
import { arg, type Call, slotOf } from '../../../trace/call.js';
import type { Step } from '../../model/view.js';
import type { Checker, Watcher } from '../rule.js';

/** Between a failure and the abort that it causes, a program may tidy up with about this many calls. Chosen. */
const CALLS_OF_A_REACTION = 16;

export interface Crash {
  readonly call: Call;
  /** The address at which an instruction faulted, where that is known. */
  readonly address: number | undefined;
  readonly access: number;
  readonly isOverflow: boolean;
  /** For SIGILL and SIGFPE, the si_code. */
  readonly code: number;
  /** What libc said before it aborted. */
  readonly message: string | undefined;
  /** The mangled type of the C++ exception in flight. */
  readonly exception: string | undefined;
  /** A pointer into CUDA's memory that libc's allocator seems to have been given. */
  readonly freed: number | undefined;
  /** One that the allocator's caller had at hand. */
  readonly maybeFreed: number | undefined;
}

function crashOf({ process }: Checker, call: Call): Crash {
  const value = (name: string): number => arg(call, slotOf(call.fn, name));
  const access = value('access');
  return {
    call,
    address: access === MemoryAccess.none ? undefined : value('address'),
    access,
    isOverflow: value('overflow') !== 0,
    code: value('code'),
    message: process.text(value('message'))?.trim() || undefined,
    exception: process.text(value('exception')) || undefined,
    freed: value('freed') || undefined,
    maybeFreed: value('maybeFreed') || undefined,
  };
}

export interface Crashes extends Watcher {
  crash: Crash | undefined;
  /** The failed calls of the crash's thread shortly before it, the latest first. */
  readonly failures: Call[];
  /** The first call after which the driver may do anything, such as corrupt the heap. */
  corrupter: Call | undefined;
}

/** A process that lived on, as the first of a container can, did not crash. */
export function watchCrashes(checker: Checker): Crashes {
  const { ending, functions } = checker.process;
  const state: Crashes = { crash: undefined, failures: [], corrupter: undefined };
  if (ending.kind === 'exit' || ending.kind === 'exec' || !functions.some(({ traits }) => traits.crash)) return state;
  const byThread = new Map<number, { failures: Call[]; callsSince: number }>();
  return Object.assign(state, {
    allDomains: true,
    returned({ call, failed, violations }: Step) {
      const recent = byThread.get(call.thread.id);
      if (state.crash) return;
      if (call.fn.traits.crash) {
        state.crash = crashOf(checker, call);
        state.failures.push(...(recent?.failures ?? []));
      } else if (failed) {
        const failures = [call, ...(recent?.failures ?? [])].slice(0, CALLS_OF_A_REACTION);
        byThread.set(call.thread.id, { failures, callsSince: 0 });
      } else if (recent && ++recent.callsSince > CALLS_OF_A_REACTION) byThread.delete(call.thread.id);
      if (violations.some(({ outcome }) => outcome === 'undefined')) state.corrupter ??= call;
    },
  });
}
