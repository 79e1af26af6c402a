import { CONTEXT_IS_DESTROYED, DEINITIALIZED, INVALID_CONTEXT, NOT_INITIALIZED } from '../codes.js';
import type { Step } from '../view.js';

const retried = [NOT_INITIALIZED, INVALID_CONTEXT, CONTEXT_IS_DESTROYED];

/** Whether the runtime dealt with a driver call's trouble itself, so that the program never saw it. */
export function isAbsorbed(step: Step): boolean {
  const { call } = step;
  if (!call.fn.domain.cudaResults) return false;
  // Every copy of the runtime tidies up at exit, even in a forked child or after the driver has gone.
  if (!call.parent && [NOT_INITIALIZED, DEINITIALIZED].includes(call.result) && call.fn.traits.teardown)
    return step.byRuntime;
  if (!step.byRuntime) return false;
  if (step.failed && step.call.parent?.result === 0) return true;
  // The runtime initialises lazily: it tries the call, and on these failures binds the primary context and tries again.
  if (step.failed && !retried.includes(call.result)) return false;
  return step.violations.some((violation) =>
    violation.kind === 'dead-context'
      ? violation.context.kind === 'primary' && step.returned
      : step.failed && (violation.kind === 'no-context' || violation.kind === 'not-initialised'),
  );
}
