/** Streams, and the things other than transfers, kernels and events that go into them. */
import { arg, type FunctionInfo, slotOf } from '../../../trace/call.js';
import { inputOf, outputOf } from '../../../trace/params.js';
import { CAPTURE_UNSUPPORTED, INVALID_HANDLE, INVALID_VALUE } from '../codes.js';
import { addHandle } from '../lifetimes.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import { PER_THREAD_STREAM, Stream } from '../state/resources.js';
import { submit } from '../work.js';
import { checkUncapturable, forbid } from './capture-checks.js';
import { namedContext } from './contexts.js';
import { deadOutcome } from './regions.js';
import type { Handlers, Semantics } from './semantics.js';

const NON_BLOCKING = 1;
/** Enqueued host functions that are remembered for one address. */
const HOST_FUNCTION_LIMIT = 4096;

function create(model: Model, fn: FunctionInfo): Handlers {
  const [handle, flags, green] = [outputOf(fn, 'stream'), inputOf(fn, 'flags'), inputOf(fn, 'greenContext')];
  return {
    enter(step) {
      if (arg(step.call, flags) > NON_BLOCKING) step.refuse(INVALID_VALUE, 'its flags are not those of a stream');
      else if (green >= 0 && arg(step.call, flags) === 0)
        step.refuse(INVALID_VALUE, "a green context's stream must be non-blocking");
      if (green >= 0) namedContext(model, step, green);
    },
    leave(step) {
      const { call } = step;
      const context = green < 0 ? step.context : model.contexts.get(arg(call, green));
      const kind = arg(call, flags) & NON_BLOCKING ? 'nonBlocking' : 'blocking';
      if (context) addHandle(model, step, new Stream(arg(call, handle), call, context, kind));
    },
  };
}

function destroy(): Handlers {
  return {
    enter(step) {
      if (arg(step.call, 0) <= PER_THREAD_STREAM) step.refuse(INVALID_HANDLE, 'a default stream cannot be destroyed');
    },
  };
}

/** A query that succeeds proves as much as a wait. */
function synchronise(model: Model): Handlers {
  return {
    enter(step) {
      const { stream } = step;
      if (!stream || stream.ending) return;
      const capture = model.captures.of(stream);
      if (capture) {
        forbid(model, step, capture, CAPTURE_UNSUPPORTED, 'asks for the work of a stream that is being captured');
      } else step.awaited = [model.order.end(stream)];
    },
  };
}

function hostFunction(model: Model, fn: FunctionInfo): Handlers {
  const [slot, flags] = [slotOf(fn, 'fn', 'callback'), inputOf(fn, 'flags')];
  return {
    enter(step) {
      const address = arg(step.call, slot);
      const capture = model.captures.of(step.stream);
      if (address === 0) step.refuseNull(INVALID_VALUE, 'function');
      else if (arg(step.call, flags) !== 0) step.refuse(INVALID_VALUE, 'its flags must be 0');
      if (capture && fn.name === 'cuStreamAddCallback') {
        if (model.quirks.captureSurvivesCallback) step.refuse(CAPTURE_UNSUPPORTED, 'a callback cannot be captured');
        else checkUncapturable(model, step);
      }
      submit(model, step, 'host', []);
      if (!step.work) return;
      const waiting = model.hostFunctions.get(address) ?? [];
      if (waiting.push(step.work) > HOST_FUNCTION_LIMIT) waiting.splice(0, HOST_FUNCTION_LIMIT / 2);
      model.hostFunctions.set(address, waiting);
    },
  };
}

/** Work of which the model knows only whether it waits for something that cannot be placed, or signals something. */
function opaqueWork({ waits = false, signals = false }): (model: Model, fn: FunctionInfo) => Handlers {
  return (model, fn) => {
    const slot = slotOf(fn, 'addr');
    const column = fn.items.findIndex(({ name }) => name === 'address');
    const use = waits ? (signals ? 'other' : 'read') : 'write';
    return {
      enter(step) {
        const { call } = step;
        const listed = call.items.filter((_, at) => at % fn.items.length === column);
        for (const address of slot >= 0 ? [arg(call, slot)] : listed) {
          const allocation = model.memory.at(address);
          if (!allocation || allocation.kind === 'registered' || !isDead(step, allocation)) continue;
          const outcome = use === 'write' ? deadOutcome(allocation) : 'undefined';
          step.violate({ kind: 'dead-memory', allocation, address, use, outcome });
        }
        submit(model, step, 'other', [], waits);
        if (signals && step.work) model.order.signal(step.work, 'flagged');
      },
    };
  };
}

const opaque = { needs: 'stream', submits: true, open: true } as const;

export const streamCalls: readonly Semantics[] = [
  { functions: ['cuStreamCreate', 'cuStreamCreateWithPriority'], needs: 'context', bind: create },
  { functions: ['cuGreenCtxStreamCreate'], needs: 'driver', bind: create },
  { functions: ['cuStreamDestroy'], needs: 'driver', bind: destroy },
  {
    functions: ['cuStreamQuery', 'cuStreamSynchronize'],
    needs: 'stream',
    submits: true,
    unsafe: true,
    bind: synchronise,
  },
  { functions: ['cuLaunchHostFunc', 'cuStreamAddCallback'], needs: 'stream', submits: true, bind: hostFunction },
  {
    functions: ['cuStreamWaitValue32', 'cuStreamWaitValue64', 'cuWaitExternalSemaphoresAsync'],
    ...opaque,
    bind: opaqueWork({ waits: true }),
  },
  {
    functions: ['cuStreamWriteValue32', 'cuStreamWriteValue64', 'cuSignalExternalSemaphoresAsync'],
    ...opaque,
    bind: opaqueWork({ signals: true }),
  },
  { functions: ['cuStreamBatchMemOp'], ...opaque, bind: opaqueWork({ waits: true, signals: true }) },
  { functions: ['cuMemBatchDecompressAsync'], ...opaque, bind: opaqueWork({}) },
  { functions: ['cuStreamCopyAttributes', 'cuStreamSetAttribute'], needs: 'stream', open: true },
];
