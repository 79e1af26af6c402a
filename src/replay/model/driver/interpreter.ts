/**
 * Takes the driver's calls through the model.
 *
 * On entry, in order: the driver's phase; the handles, the context and the stream that the function's row names; open
 * captures; the function's own preconditions; a sticky fault. Then what the call releases and submits takes effect.
 * On return, what it acquires and what it has waited for take effect. Releasing early and acquiring late means that
 * calls which overlap on two threads never both hold one address. Where another thread ended something that the call
 * used meanwhile, the step is `contended`: nothing is predicted, and a success is not blamed.
 */
import { arg, type Call, type FunctionInfo, IN_CALLBACK, type Mark } from '../../../trace/call.js';
import { inputOf } from '../../../trace/params.js';
import { DEINITIALIZED, isCaptureError, isStickyFault, NOT_INITIALIZED } from '../codes.js';
import type { DomainInterpreter } from '../domain-model.js';
import { dropReference } from '../lifetimes.js';
import { CLOCK_ERROR_NS, checkFault, endsEarlierHolder, overlaps } from '../liveness.js';
import type { Model, TrackedType } from '../model.js';
import { Allocation } from '../state/memory.js';
import { isDone } from '../state/order.js';
import type { Resource } from '../state/resources.js';
import type { ThreadState } from '../state/threads.js';
import type { Step } from '../step.js';
import { complete } from '../work.js';
import { checkSubmission, checkUncapturable, checkUnsafe, followRefusal } from './capture-checks.js';
import { checkCurrent, checkHandle, followOutput, type HandleParam, handleParams, resolveStream } from './handles.js';
import { semanticsOf } from './index.js';
import type { Handlers, Semantics } from './semantics.js';

/** A function's semantics with its parameters looked up. All of these have one shape, which keeps the hot path quick. */
interface Bound extends Required<Omit<Semantics, 'functions' | 'bind'>> {
  readonly enter: Handlers['enter'];
  readonly leave: Handlers['leave'];
  readonly inputs: readonly HandleParam[];
  readonly destroyed: readonly HandleParam[];
  readonly outputs: readonly HandleParam[];
  readonly streamSlot: number;
}

export class DriverInterpreter implements DomainInterpreter {
  private readonly bound: (Bound | undefined)[] = [];

  constructor(private readonly model: Model) {}

  enter(step: Step): void {
    const { model } = this;
    const { call } = step;
    const bound = this.bound[call.fn.id] ?? this.bind(call.fn);
    if (bound.open) step.open = true;
    if (model.phase !== 'running' && bound.needs !== 'nothing' && !this.checkPhase(step)) return;
    if (call.flags & IN_CALLBACK) step.violate({ kind: 'in-callback', outcome: 'undefined' });
    this.checkShared(step, bound);
    bound.enter?.(step);
    if (
      model.fault &&
      !bound.survivesFault &&
      (bound.needs !== 'driver' || (bound.mindsCurrent && step.context) || step.subject?.context)
    ) {
      checkFault(model, step, (step.subject?.context ?? step.home)?.device);
    }
    if (bound.destroyed.length > 0 && step.succeeded) this.releaseInputs(step, bound);
  }

  leave(step: Step): void {
    const { model } = this;
    const { call } = step;
    const { lastEnder, captures } = model;
    if ((lastEnder && lastEnder.end + CLOCK_ERROR_NS > call.start) || overlaps(captures.lastChange, call))
      this.checkOverlaps(step);
    if (step.violations.length > 0 && step.succeeded) this.checkSuccessors(step);
    if (!step.succeeded) {
      this.followFailure(step);
      return;
    }
    const bound = this.bound[call.fn.id] as Bound;
    bound.leave?.(step);
    for (const output of bound.outputs) followOutput(model, step, output);
    if (step.awaited) complete(model, step.awaited, step.changes);
    if (step.work) model.order.shed(step.work);
  }

  mark(mark: Mark, thread: ThreadState): void {
    if (mark.kind === 'threadExit')
      for (const stream of thread.perThreadStreams.values()) this.model.order.retire(stream);
    else if (mark.kind === 'callbackEnter') this.runHostFunction(thread, mark.hostFunction);
    else if (mark.kind === 'callbackLeave') thread.callback = undefined;
  }

  private bind(fn: FunctionInfo): Bound {
    const semantics = semanticsOf(fn);
    const handlers = semantics?.bind?.(this.model, fn);
    const inputs = handleParams(this.model, fn, false);
    const bound: Bound = {
      needs: semantics?.needs ?? 'driver',
      submits: semantics?.submits ?? false,
      unsafe: semantics?.unsafe ?? false,
      uncapturable: semantics?.uncapturable ?? false,
      mindsCurrent: semantics?.mindsCurrent ?? false,
      survivesFault: semantics ? (semantics.survivesFault ?? false) : true,
      open: semantics ? (semantics.open ?? false) : true,
      enter: handlers?.enter,
      leave: handlers?.leave,
      inputs,
      destroyed: inputs.filter(({ role }) => role === 'destroyed'),
      outputs: handleParams(this.model, fn, true),
      streamSlot: inputOf(fn, 'stream'),
    };
    this.bound[fn.id] = bound;
    return bound;
  }

  /** For a driver that is not known to be running. Returns whether the rest of the model applies to the call. */
  private checkPhase(step: Step): boolean {
    const { model } = this;
    if (model.phase === 'forked') step.violate({ kind: 'forked', outcome: [NOT_INITIALIZED] });
    else if (model.phase === 'shut-down') step.violate({ kind: 'shut-down', outcome: [DEINITIALIZED] });
    else if (model.phase === 'initialising') step.open = true;
    else step.violate({ kind: 'not-initialised', outcome: [NOT_INITIALIZED] });
    if (step.succeeded && model.phase === 'fresh') model.phase = 'running';
    return step.succeeded || model.phase === 'initialising';
  }

  private checkShared(step: Step, bound: Bound): void {
    const { model } = this;
    for (const input of bound.inputs) {
      const resource = checkHandle(model, step, input);
      if (!input.isStream || input.role === 'destroyed') step.subject ??= resource;
    }
    if (bound.needs === 'context') checkCurrent(model, step);
    else if (bound.needs === 'stream') step.stream = resolveStream(model, step, arg(step.call, bound.streamSlot));
    if (bound.mindsCurrent && step.context?.ending && step.violations.length === 0) checkCurrent(model, step);
    if (model.captures.active.size === 0) return;
    if (bound.uncapturable) checkUncapturable(model, step);
    if (bound.submits && step.stream) checkSubmission(model, step, step.stream);
    if (bound.unsafe && !model.captures.of(step.stream)) checkUnsafe(model, step);
  }

  private releaseInputs(step: Step, bound: Bound): void {
    for (const { table, slot } of bound.destroyed) {
      const resource = table.get(arg(step.call, slot));
      if (resource && !endsEarlierHolder(this.model, step, resource)) dropReference(this.model, step, resource);
    }
  }

  /** Another thread may have ended what the call uses, or changed a capture, after the call was entered. */
  private checkOverlaps(step: Step): void {
    const { call, subject } = step;
    const { lastChange } = this.model.captures;
    if (overlaps(lastChange, call) || endedDuring(step.context, call) || endedDuring(step.stream, call)) {
      step.contended = true;
    }
    if (!subject || !endedDuring(subject, call)) return;
    step.contended = true;
    if (!step.failed || step.violations.length > 0) return;
    if (subject instanceof Allocation) {
      const use = step.transfer ? 'other' : 'free';
      step.violate({ kind: 'dead-memory', allocation: subject, address: subject.handle, use, outcome: 'open' });
    } else step.violate({ kind: 'dead-handle', resource: subject, outcome: 'open' });
  }

  /** What seemed dead on entry may be what another thread had only just been given. */
  private checkSuccessors(step: Step): void {
    const { memory, handles } = this.model;
    for (const violation of step.violations) {
      const successor =
        violation.kind === 'dead-memory'
          ? memory.at(violation.address)
          : violation.kind === 'dead-handle'
            ? handles[violation.resource.type as TrackedType].get(violation.resource.handle)
            : undefined;
      const made = successor?.created;
      if (made && overlaps(made, step.call) && made.end < step.call.start + CLOCK_ERROR_NS) step.contended = true;
    }
  }

  private followFailure(step: Step): void {
    const { model } = this;
    const { call } = step;
    if (isStickyFault(call.result)) {
      const device = (step.subject?.context ?? step.home)?.device;
      if (device) device.fault ??= call;
      model.fault ??= call;
    } else if (isCaptureError(call.result)) followRefusal(model, step);
    else if (call.result === DEINITIALIZED && model.phase !== 'shut-down') {
      // The driver shuts down in an exit handler, which no trace shows: this result is the first sign.
      model.phase = 'shut-down';
      step.contended = true;
      step.violate({ kind: 'shut-down', outcome: [DEINITIALIZED] });
    }
  }

  /** A host function that runs proves that its stream has got that far. */
  private runHostFunction(thread: ThreadState, address: number): void {
    const { hostFunctions, order } = this.model;
    const waiting = hostFunctions.get(address) ?? [];
    // One that was not enqueued is a graph's node, which may come after any of that graph's work.
    if (waiting.length === 0) order.doubtAll();
    // Where several streams hold the same function, any of them may be the one, and none must be accused of a race.
    const streams = new Set<Resource>();
    for (const work of waiting.slice(0, 64)) {
      if (streams.has(work.stream) || isDone(work)) continue;
      order.complete(work);
      streams.add(work.stream);
    }
    thread.callback = waiting.shift()?.call;
    if (waiting.length === 0) hostFunctions.delete(address);
  }
}

function endedDuring(resource: Resource | undefined, call: Call): boolean {
  return overlaps(resource?.ending?.call, call);
}
