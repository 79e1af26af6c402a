import { traitsOf } from '../../api/traits.js';
import { formatBytes } from '../../base/units.js';
import { arg, type Call, outermost } from '../../trace/call.js';
import { inputOf } from '../../trace/params.js';
import { runsPython } from '../../trace/properties.js';
import { DEINITIALIZED, OUT_OF_MEMORY, PEER_ACCESS_ALREADY_ENABLED } from '../model/codes.js';
import type { Resource, Step, ThreadState, Violation } from '../model/view.js';
import { isInLibrary } from './libraries.js';
import type { Checker, Draft, Rule } from './rule.js';
import { actor, addressIn, capitalised, creation, resultWords } from './words.js';

const HELD_LIMIT = 100;

function cudaResultOf({ fn, result }: Call): number | undefined {
  return fn.domain.cudaResults ? result : undefined;
}

function reasonOf(call: Call, violation: Violation): string | undefined {
  if (violation.kind === 'invalid') return violation.why;
  if (violation.kind === 'null-argument') return `the ${violation.what} is null`;
  if (violation.kind === 'not-initialised') return 'cuInit has not been called';
  if (violation.kind === 'no-context') return 'the thread has no current context';
  if (violation.kind !== 'unknown-pointer') return undefined;
  const side = violation.use === 'read' ? 'source' : 'destination';
  return `its ${side}, ${addressIn(call, violation.address)}, should be device memory and is in no allocation`;
}

function hintFor(step: Step, reason: string | undefined): string {
  if (step.violations.some(({ kind }) => kind === 'unknown-pointer')) {
    return 'Check the order of the pointers and the direction of the copy; cudaMemcpyDefault infers the direction.';
  }
  return reason
    ? 'Correct that, and check the result of the call.'
    : "Compare the call's arguments with its documentation: `cutrace show` lists them.";
}

/** The object whose state made the driver refuse the call. */
function refusedOver({ violations }: Step): Resource | undefined {
  return violations.flatMap((violation) => (violation.kind === 'invalid' && violation.resource) || [])[0];
}

/** Whether the process exited, and is not known to have failed. */
function endedWell({ process: { ending } }: Checker): boolean {
  return ending.kind === 'exit' && !ending.code;
}

/** A library looks for what it may do without, and a Python framework raises an exception where it cannot cope. */
function isLibrarysOwn(checker: Checker, { call, violations }: Step): boolean {
  const { process } = checker;
  if (violations.length > 0 || !endedWell(checker) || !isInLibrary(checker, call)) return false;
  return (
    call.fn.traits.query === true ||
    (runsPython(process) && process.ending.kind === 'exit' && process.ending.code === 0)
  );
}

function describeFailure(checker: Checker, step: Step): Draft {
  const { call, violations } = step;
  const reason = violations.map((violation) => reasonOf(call, violation)).find(Boolean);
  const name = checker.describer.nameOf(call);
  const asked = traitsOf(name);
  // A static runtime also looks things up on its own account, and copes where they are missing.
  const isRuntimes = step.byRuntime && !call.parent && call.fn.traits.query && (call.fn.traits.probe || !asked.query);
  const asks = asked.probe || isRuntimes;
  const harmless = asks || isLibrarysOwn(checker, step) || cudaResultOf(call) === PEER_ACCESS_ALREADY_ENABLED;
  return {
    call,
    severity: harmless ? 'note' : 'warning',
    message: `${capitalised(actor(checker, call))} fails with ${resultWords(call)}${reason ? `: ${reason}` : ''}.`,
    hint: harmless
      ? 'Programs often make this call only to see whether it fails. If so, nothing is wrong.'
      : hintFor(step, reason),
    related: [creation(refusedOver(step))],
  };
}

function describeShortage(checker: Checker, { call }: Step): Draft {
  const { device, pool, mapped, managed } = checker.model.memory.bytes;
  const size = call.fn.traits.allocates ? arg(call, inputOf(call.fn, 'size')) : 0;
  return {
    call,
    message: `${capitalised(actor(checker, call))} runs out of memory${size ? ` asking for ${formatBytes(size)}` : ''}, with ${formatBytes(device + pool + mapped + managed)} of device memory already allocated.`,
    hint: '`cutrace stats` shows memory over time. If the size is absurd, look for a negative or overflowed count.',
  };
}

/** Whether the call is given a null pointer or handle, as a failed allocation or creation leaves behind. */
function isGivenNull({ violations }: Step): boolean {
  return violations.some((violation) => violation.kind === 'null-argument');
}

/** Whether a failure is news to the user: not an echo of an earlier one, and not one that the runtime speaks for. */
function isNews({ call, violations }: Step): boolean {
  if (cudaResultOf(call) === DEINITIALIZED || call.fn.traits.lastError) return false;
  return !call.parent || (outermost(call).result !== 0 && (violations.length > 0 || !call.fn.traits.query));
}

export const apiError: Rule = {
  id: 'api-error',
  severity: 'warning',
  summary:
    'A call fails, and no other rule explains it (a note for a query, or for a refused allocation that the program copes with)',
  watch(checker) {
    /** Failed allocations, held back until it is known whether their thread goes on to a successful one. */
    const held = new Map<ThreadState, Draft[]>();
    /** The latest that was followed only by another line's success. Its null pointer may yet be used. */
    const passedOver = new Map<ThreadState, Draft>();

    /** How much work had been submitted at the latest of them, and whether any other call has failed since. */
    let sequenceAtShortage = 0;
    let failedSince = false;

    function excuse(draft: Draft | undefined, evidence = 'A later allocation on this thread succeeded'): void {
      const hint = `${evidence}, so the program seems to have coped.`;
      if (draft) checker.report({ ...draft, severity: 'note', hint });
    }

    function allocated({ thread, call }: Step): void {
      for (const draft of held.get(thread) ?? []) {
        const isRetry = draft.call.site === call.site;
        excuse(isRetry ? draft : passedOver.get(thread));
        if (!isRetry) passedOver.set(thread, draft);
      }
      held.delete(thread);
    }

    function blameAllocations(thread: ThreadState): void {
      const suspect = passedOver.get(thread);
      if (suspect && !held.has(thread)) checker.report(suspect);
      else excuse(suspect);
      for (const draft of held.get(thread) ?? []) checker.report(draft);
      held.delete(thread);
      passedOver.delete(thread);
    }

    function isConsequence(step: Step): boolean {
      const { call, thread } = step;
      if (checker.fold(refusedOver(step), call)) return true;
      if (!isGivenNull(step)) return false;
      blameAllocations(thread);
      return checker.fold(call.thread, call);
    }

    return {
      allDomains: true,
      functions: ({ traits }) => traits.allocates === true,
      returned(step) {
        if (step.succeeded && held.size > 0) allocated(step);
      },
      failed(step) {
        const { call, thread, violations } = step;
        if (!isNews(step) || held.get(thread)?.some((draft) => outermost(draft.call) === call)) return;
        if (isConsequence(step)) return;
        const waiting = held.get(thread) ?? [];
        const isShortage = cudaResultOf(call) === OUT_OF_MEMORY;
        const draft = (isShortage ? describeShortage : describeFailure)(checker, step);
        const mayRetry = isShortage || (call.fn.traits.allocates && violations.length === 0);
        failedSince = !mayRetry && (failedSince || draft.severity !== 'note');
        if (mayRetry) sequenceAtShortage = checker.model.order.sequence;
        if (mayRetry && waiting.length < HELD_LIMIT) held.set(thread, [...waiting, draft]);
        else checker.report(draft);
      },
      finished() {
        for (const draft of passedOver.values()) excuse(draft);
        const { order, fault } = checker.model;
        const workedOn = order.sequence > sequenceAtShortage && !failedSince && !fault && endedWell(checker);
        for (const draft of [...held.values()].flat()) {
          if (workedOn) excuse(draft, 'More work followed, and a normal exit');
          else checker.report(draft);
        }
      },
    };
  },
};
