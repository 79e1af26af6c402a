/** Beginning and ending a capture. What a capture forbids is in ../capture.ts. */
import { arg, type FunctionInfo, slotOf } from '../../../trace/call.js';
import { Capture, captureModes } from '../capture.js';
import {
  CAPTURE_INVALIDATED,
  CAPTURE_UNJOINED,
  CAPTURE_UNMATCHED,
  CAPTURE_UNSUPPORTED,
  CAPTURE_WRONG_THREAD,
  ILLEGAL_STATE,
  INVALID_VALUE,
} from '../codes.js';
import { Graph } from '../graphs.js';
import type { Model } from '../model.js';
import { type Handlers, outputOf, type Semantics } from '../semantics.js';
import type { Step } from '../step.js';

function begin(model: Model, fn: FunctionInfo): Handlers {
  const slot = slotOf(fn, 'mode');
  return {
    enter(step) {
      const { stream, call, thread } = step;
      const mode = captureModes[arg(call, slot)];
      if (!stream) return;
      if (!mode) step.refuse(INVALID_VALUE, 'its mode is not a capture mode');
      else if (stream.isImplicit) step.refuse(CAPTURE_UNSUPPORTED, 'the legacy default stream cannot be captured');
      else if (stream.capture) step.refuse(ILLEGAL_STATE, 'the stream is already being captured', stream);
      if (!mode || !step.succeeded || stream.capture) return;
      const capture = new Capture(stream, mode, thread, call);
      // Capturing into an existing graph adds to nodes that the capture does not know.
      if (step.subject instanceof Graph) step.subject.uncertain = capture.edited = true;
      model.captures.begin(capture);
    },
  };
}

function checkEnd(model: Model, step: Step, capture: Capture): void {
  const { captures } = model;
  if (step.stream !== capture.origin) {
    captures.forbid(
      step,
      capture,
      CAPTURE_UNMATCHED,
      'is given a stream other than the one on which the capture began',
    );
    return;
  }
  if (capture.mode !== 'relaxed' && capture.thread !== step.thread) {
    const why = `ends a capture that thread ${capture.thread.info.id} began, which only relaxed mode allows`;
    captures.forbid(step, capture, CAPTURE_WRONG_THREAD, why);
  } else if (capture.brokenBy) step.violate({ kind: 'capture-broken', capture, outcome: [CAPTURE_INVALIDATED] });
  else if (capture.edited) step.open = true;
  else if (capture.unjoined()) {
    captures.forbid(
      step,
      capture,
      CAPTURE_UNJOINED,
      'ends the capture before a stream forked from it has been joined back',
    );
  }
  captures.end(capture, step.call);
}

function end(model: Model, fn: FunctionInfo): Handlers {
  const slot = outputOf(fn, 'graph');
  const ending = new WeakMap<Step, Capture>();
  return {
    enter(step) {
      const capture = step.stream?.capture;
      if (capture) {
        ending.set(step, capture);
        checkEnd(model, step, capture);
      } else if (step.stream) step.refuse(ILLEGAL_STATE, 'the stream is not being captured');
    },
    leave(step) {
      const capture = ending.get(step);
      if (!capture || arg(step.call, slot) === 0) return;
      const graph = new Graph('graph', arg(step.call, slot), step.call, undefined);
      graph.nodes = capture.nodes;
      graph.uncertain = capture.began.fn.name !== 'cuStreamBeginCapture';
      model.create(step, graph);
    },
  };
}

function exchangeMode(): Handlers {
  return {
    enter(step) {
      if (!captureModes[arg(step.call, 0)]) step.refuse(INVALID_VALUE, 'its mode is not a capture mode');
    },
    leave({ call, thread }) {
      thread.captureMode = captureModes[arg(call, 0)] ?? thread.captureMode;
    },
  };
}

function editDependencies(): Handlers {
  return {
    leave({ stream }) {
      if (stream?.capture) stream.capture.edited = true;
    },
  };
}

export const captureCalls: readonly Semantics[] = [
  { functions: ['cuStreamBeginCaptureToGraph', 'cuStreamBeginCapture'], needs: 'stream', bind: begin },
  { functions: ['cuStreamEndCapture'], needs: 'stream', bind: end },
  { functions: ['cuThreadExchangeStreamCaptureMode'], needs: 'driver', bind: exchangeMode },
  { functions: ['cuStreamUpdateCaptureDependencies'], needs: 'stream', open: true, bind: editDependencies },
];
