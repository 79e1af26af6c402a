/** Preconditions on whether what a call needs is still there. */
import { CONTEXT_IS_DESTROYED, DEVICE_UNAVAILABLE } from './codes.js';
import type { Model } from './model.js';
import type { Context, Device, Resource } from './state/resources.js';
import type { Step } from './step.js';

/** Whether the resource has ended. If that was in another thread's call that is still running, the order is open. */
export function isDead(step: Step, resource: Resource): boolean {
  const ender = resource.ending?.call;
  if (!ender) return false;
  if (ender.end > step.call.start && ender.thread !== step.call.thread) step.contended = true;
  return true;
}

/** States that the step needs this context, or names it. Returns whether it is alive. */
export function checkContext(step: Step, context: Context, named: boolean): boolean {
  if (!isDead(step, context)) return true;
  // The handle of a primary context stays valid memory; that of any other has been freed.
  const outcome = named && context.kind !== 'primary' ? 'undefined' : [CONTEXT_IS_DESTROYED];
  step.violate({ kind: 'dead-context', context, named, outcome });
  return false;
}

export function checkFault(model: Model, step: Step, device: Device | undefined): void {
  if (!model.fault) return;
  const fault = device?.fault;
  if (fault) step.violate({ kind: 'poisoned', fault, outcome: [fault.result, DEVICE_UNAVAILABLE] });
  else step.open = true;
}
