/** What the model does with any function's handles, from their types and roles in the call table. */
import { isHandleType, type Param } from '../../../api/types.js';
import { arg, type FunctionInfo } from '../../../trace/call.js';
import { INVALID_CONTEXT, INVALID_HANDLE } from '../codes.js';
import { adopt } from '../lifetimes.js';
import { checkContext, isDead } from '../liveness.js';
import type { Model, TrackedType } from '../model.js';
import type { HandleTable } from '../state/handle-table.js';
import { Context, LEGACY_STREAM, PER_THREAD_STREAM, type Resource, Stream } from '../state/resources.js';
import type { Step } from '../step.js';

export interface HandleParam {
  readonly slot: number;
  readonly type: TrackedType;
  readonly isStream: boolean;
  readonly table: HandleTable;
  readonly role: Param['role'];
}

export function handleParams(model: Model, fn: FunctionInfo, out: boolean): HandleParam[] {
  return fn.params.flatMap(({ type, role, out: isOut }, slot) => {
    if (isOut !== out || !isHandleType(type) || type === 'communicator') return [];
    // A node lives and dies with its graph in too many ways to follow, and stays a valid name in its executables.
    if (type === 'context' || type === 'greenContext' || type === 'handle' || type === 'graphNode') return [];
    return [{ slot, type, isStream: type === 'stream', table: model.handles[type], role }];
  });
}

/** States that the handle must be alive. One that the model has never seen is adopted if the driver accepts it. */
export function checkHandle(
  model: Model,
  step: Step,
  { slot, type, isStream, table, role }: HandleParam,
): Resource | undefined {
  const handle = arg(step.call, slot);
  if (handle === 0 || (isStream && handle <= PER_THREAD_STREAM)) return undefined;
  const resource = table.get(handle);
  if (resource && !isDead(step, resource)) return resource;
  if (!resource || (step.succeeded && !step.contended && mayBeBack(model, resource))) {
    step.open = true;
    return step.succeeded ? adopt(model, step, type, handle, undefined) : undefined;
  }
  const ender = resource.ending?.of;
  if (isStream && ender instanceof Context && ender.kind === 'green')
    checkDetached(model, step, resource, role === 'destroyed');
  else step.violate({ kind: 'dead-handle', resource, outcome: 'undefined' });
  return resource;
}

/** Whether a dead handle can have been handed out again unseen: by a call that is only counted, or as a conditional's body. */
function mayBeBack({ unnamedGraphs }: Model, { type, ending }: Resource): boolean {
  return type === 'function' || (type === 'graph' && (unnamedGraphs?.end ?? 0) > (ending?.call.start ?? 0));
}

/** A stream outlasts its green context as a handle, which newer drivers expect the program to destroy. */
function checkDetached({ quirks }: Model, step: Step, stream: Resource, destroys: boolean): void {
  const result = quirks.detachedStream?.[destroys ? 'destroy' : 'use'];
  if (result !== 0) step.violate({ kind: 'dead-handle', resource: stream, outcome: result ? [result] : 'open' });
  if (destroys && step.succeeded) stream.ending = { call: step.call, of: stream };
}

/** Follows a handle that a successful call returned, unless the function's own semantics already did. */
export function followOutput(model: Model, step: Step, { slot, type, isStream, table, role }: HandleParam): void {
  const handle = arg(step.call, slot);
  if (handle === 0 || (isStream && handle <= PER_THREAD_STREAM)) return;
  const known = table.get(handle);
  if (known && (known === step.subject || (role !== 'created' && !known.ending))) return;
  adopt(model, step, type, handle, role === 'created' ? step.call : undefined);
}

/** States that the step needs a live current context. Returns whether it has one. */
export function checkCurrent(_model: Model, step: Step): boolean {
  if (step.context) return checkContext(step, step.context, false);
  step.violate({ kind: 'no-context', outcome: [INVALID_CONTEXT] });
  return false;
}

/** The stream that a handle means for this call. Handles 0 to 2 name streams of the current context. */
export function resolveStream(model: Model, step: Step, handle: number): Stream | undefined {
  if (handle > PER_THREAD_STREAM) return model.handles.stream.get(handle);
  const { context, thread, call } = step;
  if (!checkCurrent(model, step) || !context) return undefined;
  if (handle === LEGACY_STREAM || (handle === 0 && !call.fn.perThreadStream)) return context.legacy;
  if (context.kind === 'green') {
    step.refuse(INVALID_HANDLE, 'a green context has no per-thread default stream');
    return undefined;
  }
  let stream = thread.perThreadStreams.get(context);
  if (!stream) {
    stream = new Stream(PER_THREAD_STREAM, undefined, context, 'perThread');
    thread.perThreadStreams.set(context, stream);
  }
  return stream;
}

/** States that a resource must belong to the same context as the stream or event beside it. */
export function checkSameContext(step: Step, resource: Resource, beside: Resource): void {
  const [own, other] = [resource.context, beside.context];
  if (!own || !other || own.root === other.root || resource.ending || beside.ending) return;
  const guessed = beside instanceof Stream && beside.isAdopted;
  if (guessed || own.kind === 'adopted' || other.kind === 'adopted') step.open = true;
  else step.violate({ kind: 'wrong-context', resource, beside, outcome: [INVALID_HANDLE] });
}
