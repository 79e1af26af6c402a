/** What a stream capture forbids, and which refusals break it. */
import { CAPTURE_IMPLICIT, CAPTURE_INVALIDATED, CAPTURE_UNSUPPORTED, INVALID_VALUE } from '../codes.js';
import type { Model } from '../model.js';
import { predictedResults } from '../prediction.js';
import type { Capture } from '../state/captures.js';
import type { Stream } from '../state/resources.js';
import type { Step } from '../step.js';

function isBlocking(stream: Stream): boolean {
  return stream.kind !== 'nonBlocking';
}

/** States that the step is not allowed during the capture, and invalidates that if the driver agreed. */
export function forbid({ captures }: Model, step: Step, capture: Capture, result: number, why: string): void {
  const outcome = capture.brokenBy ? [result, CAPTURE_INVALIDATED] : [result];
  step.violate({ kind: 'breaks-capture', capture, why, outcome });
  if (step.failed && outcome.includes(step.call.result)) captures.invalidate(capture, step.call);
}

export function checkUnsafe(model: Model, step: Step): void {
  for (const capture of model.captures.restricting(step.thread)) {
    const whose = capture.thread === step.thread ? 'this thread' : `thread ${capture.thread.info.id}, in global mode,`;
    forbid(model, step, capture, CAPTURE_UNSUPPORTED, `is not allowed while ${whose} is capturing a graph`);
  }
}

export function checkUncapturable(model: Model, step: Step): void {
  const capture = model.captures.of(step.stream);
  if (capture) forbid(model, step, capture, CAPTURE_UNSUPPORTED, 'cannot be captured');
}

/** Checks a call that puts something into its stream. */
export function checkSubmission(model: Model, step: Step, stream: Stream): void {
  const own = model.captures.of(stream);
  if (own?.brokenBy) step.violate({ kind: 'capture-broken', capture: own, outcome: [CAPTURE_INVALIDATED] });
  if (!stream.isImplicit) return;
  for (const capture of model.captures.within(stream.context, isBlocking)) {
    const why = 'uses the legacy default stream, which would have to wait for a stream that is being captured';
    forbid(model, step, capture, CAPTURE_IMPLICIT, why);
  }
}

/** A refusal that the model did not foresee has broken a capture all the same. */
export function followRefusal(model: Model, step: Step): void {
  if (step.call.fn.traits.query || predictedResults(step).includes(step.call.result)) return;
  for (const capture of refusing(model, step)) model.captures.invalidate(capture, step.call);
}

/** A launch or a wait with a bad argument breaks the capture that it was meant for. A copy does not. */
export function followBadArgument({ captures }: Model, { call, stream }: Step): void {
  const capture = captures.of(stream);
  if (capture && call.result === INVALID_VALUE) captures.invalidate(capture, call);
}

function refusing({ captures }: Model, { call, stream, thread, context }: Step): Capture[] {
  if (call.result === CAPTURE_IMPLICIT) return context ? captures.within(context, isBlocking) : [];
  const own = captures.of(stream);
  if (own) return [own];
  return call.result === CAPTURE_UNSUPPORTED && !stream ? captures.restricting(thread) : [];
}
