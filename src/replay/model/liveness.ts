/** Preconditions on whether what a call needs is still there. */

import type { Call } from '../../trace/call.js';
import { CONTEXT_IS_DESTROYED, DEVICE_UNAVAILABLE } from './codes.js';
import type { Model } from './model.js';
import type { Context, Device, Resource } from './state/resources.js';
import type { Step } from './step.js';

/**
 * How far two threads' times may be out of order. A processor can read its counter early: 110 ns was seen in recordings
 * made without a fence, as those of format 1 were.
 */
export const CLOCK_ERROR_NS = 500;
const EARLY_LIMIT = 16;

/** Whether another thread's call may not have returned when this one was entered. */
export function overlaps(other: Call | undefined, call: Call): boolean {
  return other !== undefined && other.thread !== call.thread && other.end + CLOCK_ERROR_NS > call.start;
}

/** The resource took a handle or an address whose earlier holder had not been seen to end. */
export function noteEarly({ early }: Model, resource: Resource): void {
  if (early.push(resource) > EARLY_LIMIT) early.shift();
}

/** Whether a call that ends the resource was really for that earlier holder, and only seems to come after. */
export function endsEarlierHolder({ early }: Model, step: Step, resource: Resource): boolean {
  const at = early.length > 0 && step.succeeded && overlaps(resource.created, step.call) ? early.indexOf(resource) : -1;
  if (at < 0) return false;
  early.splice(at, 1);
  step.contended = true;
  return true;
}

/** Whether the resource has ended. If that was in another thread's call that is still running, the order is open. */
export function isDead(step: Step, resource: Resource): boolean {
  const ender = resource.ending?.call;
  if (!ender) return false;
  if (overlaps(ender, step.call)) step.contended = true;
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

/** Whether the resource may have been used in calls that a window has left out. */
export function hasUnseenPast(
  { wholeSince }: { readonly wholeSince: number },
  { created }: { readonly created: { readonly start: number } | undefined },
): boolean {
  return (created?.start ?? 0) < wholeSince;
}
