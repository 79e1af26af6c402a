/** Events: recording them, and waiting for them on a stream or on the host. */
import { arg, type Call, type FunctionInfo } from '../../../trace/call.js';
import { inputOf, outputOf } from '../../../trace/params.js';
import {
  CAPTURE_IMPLICIT,
  CAPTURE_ISOLATION,
  CAPTURE_MERGE,
  CAPTURE_UNSUPPORTED,
  CAPTURED_EVENT,
  ILLEGAL_STATE,
  INVALID_HANDLE,
  INVALID_VALUE,
} from '../codes.js';
import { addHandle } from '../lifetimes.js';
import { hasUnseenPast } from '../liveness.js';
import type { Model } from '../model.js';
import { Event } from '../state/events.js';
import type { Point, Stream } from '../state/resources.js';
import type { Step } from '../step.js';
import { submit } from '../work.js';
import { followBadArgument, forbid } from './capture-checks.js';
import { namedContext } from './contexts.js';
import { checkSameContext } from './handles.js';
import type { Handlers, Semantics } from './semantics.js';

const DISABLE_TIMING = 2;
const INTERPROCESS = 4;
const ALL_FLAGS = 7;
/** On a record or a wait during capture: make an event node rather than an edge. */
const EXTERNAL = 1;

/** The live event that a parameter names. */
function eventAt(model: Model, step: Step, slot: number): Event | undefined {
  const handle = arg(step.call, slot);
  if (handle === 0) step.refuseNull(INVALID_HANDLE, 'event');
  const event = model.handles.event.get(handle);
  return event?.ending ? undefined : event;
}

/** Its latest record may be among the calls that a window has left out. Those of a capture under way are all kept. */
function lacksRecord(model: Model, event: Event): boolean {
  if (event.captured?.capture.ended === false || event.recordedUnseen) return false;
  return hasUnseenPast(model, { created: event.record ?? event.created });
}

function checkExternal(model: Model, step: Step, stream: Stream, flags: number): void {
  if (flags & EXTERNAL && !model.captures.of(stream))
    step.refuse(ILLEGAL_STATE, 'the external flag is valid only during a capture');
}

function create(model: Model, fn: FunctionInfo): Handlers {
  const [handle, slot] = [outputOf(fn, 'event'), inputOf(fn, 'flags')];
  return {
    enter(step) {
      const flags = arg(step.call, slot);
      if (flags > ALL_FLAGS) step.refuse(INVALID_VALUE, 'its flags are not those of an event');
      else if (flags & INTERPROCESS && !(flags & DISABLE_TIMING)) {
        step.refuse(INVALID_VALUE, 'an interprocess event must have timing disabled');
      }
    },
    leave(step) {
      const { call, context } = step;
      const event = new Event(arg(call, handle), call, context, !(arg(call, slot) & DISABLE_TIMING));
      event.recordedUnseen = (arg(call, slot) & INTERPROCESS) !== 0;
      addHandle(model, step, event);
    },
  };
}

/** Makes the event stand for the stream's work so far. */
export function recordEvent({ captures, order }: Model, call: Call, event: Event, stream: Stream): void {
  const capture = captures.of(stream);
  event.record = call;
  event.point = capture ? undefined : order.mark(stream);
  event.captured = capture?.mark(stream);
}

/** Whether a launch whose attributes the trace lacks may have made the event's latest record. */
function mayBeFromLaunch({ unreadLaunch }: Model, { timed, record, created }: Event): boolean {
  return unreadLaunch !== undefined && !timed && unreadLaunch.call.start > ((record ?? created)?.start ?? 0);
}

/** An event that is waited for during a capture, and has no other record that could count, is taken to be that launch's. */
function assumeLaunchRecord(model: Model, event: Event): void {
  const launch = model.unreadLaunch;
  if (!launch || !model.captures.of(launch.stream) || (event.record && !event.captured?.capture.ended)) return;
  recordEvent(model, launch.call, event, launch.stream);
}

function record(model: Model, fn: FunctionInfo): Handlers {
  const [slot, flags] = [inputOf(fn, 'event'), inputOf(fn, 'flags')];
  return {
    enter(step) {
      const { stream, call } = step;
      const event = eventAt(model, step, slot);
      if (!event || !stream || stream.ending) return;
      checkSameContext(step, event, stream);
      checkExternal(model, step, stream, arg(call, flags));
      if (step.failed) return;
      recordEvent(model, call, event, stream);
      if (!event.captured || !(arg(call, flags) & EXTERNAL)) return;
      event.captured = undefined;
      event.recordedUnseen = true;
      submit(model, step, 'other', []);
    },
  };
}

/** Waiting for an event of a capture brings the stream into it. */
function waitInCapture(model: Model, step: Step, stream: Stream, event: Event): void {
  const { captures } = model;
  const { captured } = event;
  const own = captures.of(stream);
  if (!captured) {
    if (own && event.record)
      forbid(model, step, own, CAPTURE_ISOLATION, 'waits for an event recorded outside the capture');
  } else if (captured.capture.ended) {
    step.refuse(INVALID_VALUE, 'the event was last recorded in a capture that has ended', event);
  } else if (own && own !== captured.capture) {
    for (const capture of [own, captured.capture])
      forbid(model, step, capture, CAPTURE_MERGE, 'would merge two captures');
  } else if (stream.isImplicit) {
    forbid(model, step, captured.capture, CAPTURE_IMPLICIT, 'would bring the legacy default stream into the capture');
  } else if (captured.capture.brokenBy) step.open = true;
  if (captured && step.succeeded && !captured.capture.ended) captures.join(stream, captured, step.call);
}

function wait(model: Model, fn: FunctionInfo): Handlers {
  const [slot, flags] = [inputOf(fn, 'event'), inputOf(fn, 'flags')];
  return {
    enter(step) {
      const { stream } = step;
      const event = eventAt(model, step, slot);
      if (!event || !stream || stream.ending) return;
      checkExternal(model, step, stream, arg(step.call, flags));
      followBadArgument(model, step);
      const fromLaunch = mayBeFromLaunch(model, event);
      if (fromLaunch && !event.recordedUnseen) assumeLaunchRecord(model, event);
      // Whether a graph's event record node has run is not followed.
      if (event.recordedUnseen && !event.point && event.record?.fn.name === 'cuEventRecordWithFlags') step.open = true;
      if (model.captures.of(stream) && arg(step.call, flags) & EXTERNAL) {
        if (event.captured)
          step.refuse(INVALID_VALUE, 'an event that was recorded in a capture is not external', event);
        submit(model, step, 'other', []);
      } else if (model.captures.of(stream) || event.captured) waitInCapture(model, step, stream, event);
      else if (!step.failed) {
        if (event.point) model.order.wait(stream, event.point);
        if (event.recordedUnseen || fromLaunch) submit(model, step, 'other', [], true);
      }
    },
  };
}

/** What the host learns when it finds the event complete. */
function checkObserved(model: Model, step: Step, event: Event): Point[] {
  if (lacksRecord(model, event)) {
    step.open = true;
    return [];
  }
  const capture = event.captured?.capture;
  if (capture && !capture.ended) forbid(model, step, capture, CAPTURED_EVENT, 'asks for an event of the capture');
  else if (capture) step.refuse(INVALID_VALUE, 'the event was last recorded in a capture', event);
  if (step.succeeded && mayBeFromLaunch(model, event)) model.order.doubtAll();
  // A graph may have recorded it, and nothing that this may have proved must look unordered.
  if (event.recordedUnseen && !event.point) return model.order.busyStreams().map((stream) => model.order.end(stream));
  return event.point ? [event.point] : [];
}

function synchronise(model: Model): Handlers {
  return {
    enter(step) {
      const event = eventAt(model, step, 0);
      if (event) step.awaited = checkObserved(model, step, event);
    },
  };
}

function elapsed(model: Model, fn: FunctionInfo): Handlers {
  const slots = [inputOf(fn, 'event'), inputOf(fn, 'event', 1)];
  return {
    enter(step) {
      const events = slots.flatMap((slot) => eventAt(model, step, slot) ?? []);
      for (const event of events) {
        if (event.timed === false) step.refuse(INVALID_HANDLE, 'an event was created with timing disabled', event);
        else if (event.recordedUnseen || lacksRecord(model, event)) step.open = true;
        else if (!event.record) step.refuse(INVALID_HANDLE, 'an event was never recorded', event);
      }
      const [start, end] = events;
      if (start && end) checkSameContext(step, start, end);
      // Unlike a wait or a query, this leaves the capture intact.
      const captured = events.find((event) => event.captured?.capture.ended === false);
      if (captured) step.refuse(CAPTURED_EVENT, 'an event belongs to a capture', captured);
      else step.awaited = events.flatMap((event) => checkObserved(model, step, event));
    },
  };
}

/** An event that stands for all of a context's work so far, or that all of its later work waits for. */
function contextWide(model: Model, fn: FunctionInfo, waits: boolean): Handlers {
  const [slot, context] = [inputOf(fn, 'event'), Math.max(inputOf(fn, 'context'), inputOf(fn, 'greenContext'))];
  return {
    enter(step) {
      const [named, event] = [namedContext(model, step, context), eventAt(model, step, slot)];
      if (!named || !event) return;
      if (waits) {
        const points = checkObserved(model, step, event);
        if (!step.failed) for (const point of points) model.order.waitAll(named, point);
      } else {
        checkSameContext(step, event, named.legacy);
        if (!step.failed)
          Object.assign(event, { record: step.call, point: model.order.markAll(named), captured: undefined });
      }
      for (const capture of model.captures.within(named)) {
        forbid(model, step, capture, CAPTURE_UNSUPPORTED, 'involves a context in which a stream is being captured');
      }
    },
  };
}

export const eventCalls: readonly Semantics[] = [
  { functions: ['cuEventCreate'], needs: 'context', bind: create },
  {
    functions: ['cuEventDestroy'],
    needs: 'driver',
    bind: (model) => ({ enter: (step) => void eventAt(model, step, 0) }),
  },
  { functions: ['cuEventRecord', 'cuEventRecordWithFlags'], needs: 'stream', submits: true, bind: record },
  { functions: ['cuStreamWaitEvent'], needs: 'stream', submits: true, bind: wait },
  { functions: ['cuEventQuery', 'cuEventSynchronize'], needs: 'driver', unsafe: true, bind: synchronise },
  { functions: ['cuEventElapsedTime'], needs: 'driver', bind: elapsed },
  {
    functions: ['cuCtxRecordEvent', 'cuGreenCtxRecordEvent'],
    needs: 'driver',
    bind: (model, fn) => contextWide(model, fn, false),
  },
  {
    functions: ['cuCtxWaitEvent', 'cuGreenCtxWaitEvent'],
    needs: 'driver',
    bind: (model, fn) => contextWide(model, fn, true),
  },
  { functions: ['cuIpcGetEventHandle', 'cuIpcOpenEventHandle'], needs: 'driver', open: true },
];
