/** Takes calls and marks through the model: the checks that all functions share, then each function's own semantics. */
import { arg, type Call, type FunctionInfo, IN_CALLBACK, type Mark } from '../../trace/call.js';
import { semanticsOf } from './calls/index.js';
import { DEINITIALIZED, isCaptureError, isStickyFault, NOT_INITIALIZED } from './codes.js';
import type { ThreadState } from './contexts.js';
import { checkCurrent, checkHandle, followOutput, type HandleParam, handleParams, resolveStream } from './handles.js';
import { Allocation } from './memory.js';
import type { Model } from './model.js';
import type { Resource } from './resource.js';
import { type Handlers, inputOf, type Semantics } from './semantics.js';
import { Step } from './step.js';

/** A function's semantics with its parameters looked up. All of these have one shape, which keeps the hot path quick. */
interface Bound extends Required<Omit<Semantics, 'functions' | 'bind'>> {
  readonly enter: Handlers['enter'];
  readonly leave: Handlers['leave'];
  readonly inputs: readonly HandleParam[];
  readonly destroyed: readonly HandleParam[];
  readonly outputs: readonly HandleParam[];
  readonly streamSlot: number;
}

export class Machine {
  private readonly bound: (Bound | undefined)[] = [];

  constructor(
    readonly model: Model,
    private readonly keepsJournal: boolean,
  ) {}

  enter(call: Call): Step {
    const { model } = this;
    const thread = model.contexts.thread(call.thread);
    const step = new Step(call, thread, model.contexts.current(thread, call));
    if (this.keepsJournal) step.changes = [];
    // The model runs on driver calls: those beneath a runtime call say what it did.
    if (call.fn.domain.forwards) {
      step.open = true;
      return step;
    }
    const bound = this.bound[call.fn.id] ?? this.bind(call.fn);
    if (bound.open) step.open = true;
    if (model.phase !== 'running' && bound.needs !== 'nothing' && !this.checkPhase(step)) return step;
    if (call.flags & IN_CALLBACK) step.violate({ kind: 'in-callback', outcome: 'undefined' });
    this.checkShared(step, bound);
    bound.enter?.(step);
    if (
      model.fault &&
      !bound.survivesFault &&
      (bound.needs !== 'driver' || (bound.mindsCurrent && step.context) || step.subject?.context)
    ) {
      model.checkFault(step, (step.subject?.context ?? step.home)?.device);
    }
    if (bound.destroyed.length > 0 && step.succeeded) this.releaseInputs(step, bound);
    return step;
  }

  leave(step: Step): void {
    const { model } = this;
    const { call } = step;
    if (call.fn.domain.forwards) return;
    const { lastEnder, captures } = model;
    if ((lastEnder && lastEnder.end > call.start) || overlaps(captures.lastChange, call)) this.checkOverlaps(step);
    if (!step.succeeded) {
      this.followFailure(step);
      return;
    }
    const bound = this.bound[call.fn.id] as Bound;
    bound.leave?.(step);
    for (const output of bound.outputs) followOutput(model, step, output);
    if (step.awaited) model.complete(step.awaited, step.changes);
    if (step.work) model.order.shed(step.work);
  }

  /** Returns the state of the mark's thread. */
  mark(mark: Mark): ThreadState {
    const { contexts, order } = this.model;
    const thread = contexts.thread(mark.thread);
    if (mark.kind === 'threadExit') {
      for (const stream of thread.perThreadStreams.values()) order.retire(stream);
      contexts.exitThread(thread);
    } else if (mark.kind === 'callbackEnter') this.runHostFunction(thread, mark.hostFunction);
    else if (mark.kind === 'callbackLeave') thread.callback = undefined;
    return thread;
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
    if (bound.uncapturable) model.captures.checkUncapturable(step);
    if (bound.submits && step.stream) model.captures.checkSubmission(step, step.stream);
    if (bound.unsafe && !step.stream?.capture) model.captures.checkUnsafe(step);
  }

  private releaseInputs(step: Step, bound: Bound): void {
    for (const { table, slot } of bound.destroyed) {
      const resource = table.get(arg(step.call, slot));
      if (resource) this.model.release(step, resource);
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

  private followFailure(step: Step): void {
    const { model } = this;
    const { call } = step;
    if (isStickyFault(call.result)) {
      const device = (step.subject?.context ?? step.home)?.device;
      if (device) device.fault ??= call;
      model.fault ??= call;
    } else if (isCaptureError(call.result)) model.captures.followRefusal(step);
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
    // Where several streams hold the same function, any of them may be the one, and none must be accused of a race.
    const streams = new Set<Resource>();
    for (const work of waiting.slice(0, 64)) {
      if (streams.has(work.stream) || work.sequence <= work.stream.completed) continue;
      order.complete(work);
      streams.add(work.stream);
    }
    thread.callback = waiting.shift()?.call;
    if (waiting.length === 0) hostFunctions.delete(address);
  }
}

function overlaps(other: Call | undefined, call: Call): boolean {
  return other !== undefined && other.thread !== call.thread && other.end > call.start;
}

function endedDuring(resource: Resource | undefined, call: Call): boolean {
  return overlaps(resource?.ending?.call, call);
}
