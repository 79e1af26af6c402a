/** Initialisation, context stacks, primary and green contexts, and peer access. */
import { arg, type FunctionInfo } from '../../../trace/call.js';
import { inputOf, outputOf } from '../../../trace/params.js';
import {
  CAPTURE_UNSUPPORTED,
  CONTEXT_IS_DESTROYED,
  INVALID_CONTEXT,
  INVALID_DEVICE,
  INVALID_VALUE,
  NOT_INITIALIZED,
  PEER_ACCESS_ALREADY_ENABLED,
  PEER_ACCESS_NOT_ENABLED,
  PEER_ACCESS_UNSUPPORTED,
} from '../codes.js';
import { beginLife, dropReference } from '../lifetimes.js';
import { checkContext, checkFault, isDead } from '../liveness.js';
import type { Model } from '../model.js';
import type { Context, Device } from '../state/resources.js';
import type { Step } from '../step.js';
import { forbid } from './capture-checks.js';
import { checkCurrent } from './handles.js';
import type { Handlers, Semantics } from './semantics.js';

/** States that the ordinal must name a device. */
export function checkOrdinal(model: Model, step: Step, ordinal: number, result = INVALID_DEVICE): void {
  const count = model.process.devices.length;
  if (count === 0) step.open = true;
  else if (ordinal < 0 || ordinal >= count) {
    step.refuse(result, `there is no device ${ordinal}: the process sees ${count}`);
  }
}

function checkDevice(model: Model, step: Step, ordinal: number): Device {
  checkOrdinal(model, step, ordinal);
  return model.contexts.device(ordinal);
}

function switched(model: Model, step: Step): void {
  step.changes?.push({ kind: 'switched', context: model.contexts.get(step.thread.top?.handle ?? 0) });
}

function initialise(model: Model): Handlers {
  return {
    enter(step) {
      if (arg(step.call, 0) !== 0) step.refuse(INVALID_VALUE, 'its flags must be 0');
      if (model.phase === 'forked') step.violate({ kind: 'forked', outcome: [NOT_INITIALIZED] });
      // Whether there is a driver and a device to initialise is not a matter of state.
      else if (model.phase !== 'running') step.open = true;
      if (model.phase !== 'fresh') return;
      if (!step.failed) model.phase = 'initialising';
      else if (step.call.result === NOT_INITIALIZED) {
        // Only the child of an initialised process gets this answer, whether or not its parent is in the trace.
        model.phase = 'forked';
        step.violate({ kind: 'forked', outcome: 'open' });
      }
    },
    leave() {
      model.phase = 'running';
    },
  };
}

function create(model: Model, fn: FunctionInfo): Handlers {
  const [handle, ordinal] = [outputOf(fn, 'context'), inputOf(fn, 'device')];
  return {
    enter: (step) => checkFault(model, step, checkDevice(model, step, arg(step.call, ordinal))),
    leave(step) {
      const { call, thread } = step;
      const device = model.contexts.device(arg(call, ordinal));
      beginLife(model, step, model.contexts.add('created', arg(call, handle), device, call));
      thread.push(arg(call, handle), call);
      switched(model, step);
    },
  };
}

function destroy(model: Model): Handlers {
  return {
    enter(step) {
      const handle = arg(step.call, 0);
      const context = model.contexts.get(handle);
      step.subject = context;
      if (handle === 0) step.refuseNull(INVALID_VALUE, 'context');
      else if (!context) step.open = true;
      else if (context.kind === 'primary') {
        step.refuse(INVALID_CONTEXT, 'a primary context cannot be destroyed, only released or reset', context);
      } else if (isDead(step, context)) {
        step.violate({ kind: 'dead-context', context, named: true, outcome: [INVALID_CONTEXT, CONTEXT_IS_DESTROYED] });
      }
      if (context && step.succeeded) dropReference(model, step, context);
    },
    leave(step) {
      const { subject, thread, call } = step;
      if (call.fn.name === 'cuGreenCtxDestroy' && subject) releasePrimary(model, step, (subject as Context).device);
      if (!subject || step.context !== subject) return;
      thread.pop(call);
      switched(model, step);
    },
  };
}

/** States that the context which the step makes current must be alive. */
function checkInstalled(model: Model, step: Step, handle: number): void {
  const context = model.contexts.get(handle);
  step.subject = context;
  if (!context) step.open = true;
  else if (isDead(step, context)) {
    step.violate({
      kind: 'dead-context',
      context,
      named: true,
      outcome: context.kind === 'primary' ? 'accepts' : 'undefined',
    });
  }
}

function push(model: Model): Handlers {
  return {
    enter(step) {
      if (arg(step.call, 0) === 0) step.refuseNull(INVALID_VALUE, 'context');
      else checkInstalled(model, step, arg(step.call, 0));
    },
    leave(step) {
      step.thread.push(arg(step.call, 0), step.call);
      switched(model, step);
    },
  };
}

function set(model: Model): Handlers {
  return {
    enter(step) {
      if (arg(step.call, 0) !== 0) checkInstalled(model, step, arg(step.call, 0));
    },
    leave(step) {
      step.thread.set(arg(step.call, 0), step.call);
      if (step.thread.lastSwitch === step.call) switched(model, step);
    },
  };
}

function pop(model: Model): Handlers {
  return {
    enter(step) {
      if (!step.context) step.violate({ kind: 'empty-stack', outcome: [INVALID_CONTEXT] });
    },
    leave(step) {
      step.thread.pop(step.call);
      switched(model, step);
    },
  };
}

/** Takes a reference to the device's primary context, which begins a generation if there is no live one. */
function retainPrimary(model: Model, step: Step, device: Device, handle: number): Context {
  device.retains++;
  if (step.byRuntime) device.runtimeRetains++;
  device.remember(step.call);
  const { primary } = device;
  if (primary && !primary.ending) {
    if (handle !== 0) model.contexts.alias(handle, primary);
    return primary;
  }
  // The runtime learns the handle by a private path, and makes it current before it retains it.
  const early = model.contexts.get(handle);
  if (early?.kind === 'adopted' && !early.ending) {
    device.primary = beginLife(model, step, Object.assign(early, { kind: 'primary', device, created: step.call }));
    return early;
  }
  device.primary = beginLife(
    model,
    step,
    model.contexts.add('primary', handle || (primary?.handle ?? 0), device, step.call),
  );
  return device.primary;
}

function releasePrimary(model: Model, step: Step, device: Device | undefined): void {
  if (!device || device.retains === 0) return;
  device.retains--;
  device.runtimeRetains = Math.min(device.retains, Math.max(0, device.runtimeRetains - Number(step.byRuntime)));
  device.remember(step.call);
  if (device.retains === 0 && device.primary) dropReference(model, step, device.primary);
}

function retain(model: Model, fn: FunctionInfo): Handlers {
  const [handle, ordinal] = [outputOf(fn, 'context'), inputOf(fn, 'device')];
  return {
    enter(step) {
      const device = checkDevice(model, step, arg(step.call, ordinal));
      if (!device.primary || device.primary.ending) checkFault(model, step, device);
    },
    leave(step) {
      step.subject = retainPrimary(model, step, model.contexts.device(arg(step.call, ordinal)), arg(step.call, handle));
    },
  };
}

function release(model: Model, fn: FunctionInfo): Handlers {
  // The first version, which the runtime uses, forgives a release too many.
  const outcome = fn.symbol === fn.name ? 'accepts' : [INVALID_CONTEXT];
  return {
    enter(step) {
      const device = checkDevice(model, step, arg(step.call, 0));
      step.subject = device.primary;
      if (device.retains === 0) {
        step.violate({ kind: 'unretained', device, fromUnderRuntime: false, outcome });
      } else if (!step.byRuntime && device.retains === device.runtimeRetains) {
        step.violate({ kind: 'unretained', device, fromUnderRuntime: true, outcome: 'accepts' });
      }
      if (step.succeeded) releasePrimary(model, step, device);
    },
  };
}

function reset(model: Model): Handlers {
  return {
    enter(step) {
      const device = checkDevice(model, step, arg(step.call, 0));
      step.subject = device.primary;
      if (!step.succeeded) return;
      if (device.primary) dropReference(model, step, device.primary);
      if (!step.byRuntime) return;
      // The runtime gives up its reference with a reset, and retains again at its next call.
      device.retains -= device.runtimeRetains;
      device.runtimeRetains = 0;
    },
  };
}

/** A green context is a share of the primary one, and holds a reference to it. */
function createGreen(model: Model, fn: FunctionInfo): Handlers {
  const [handle, ordinal] = [outputOf(fn, 'greenContext'), inputOf(fn, 'device')];
  return {
    leave(step) {
      const device = model.contexts.device(arg(step.call, ordinal));
      const primary = retainPrimary(model, step, device, 0);
      const green = model.contexts.add('green', arg(step.call, handle), device, step.call);
      green.root = primary;
      primary.greens.add(green);
      beginLife(model, step, green);
    },
  };
}

function fromGreen(model: Model, fn: FunctionInfo): Handlers {
  const [handle, green] = [outputOf(fn, 'context'), inputOf(fn, 'greenContext')];
  return {
    enter: (step) => void namedContext(model, step, green),
    leave(step) {
      const context = model.contexts.get(arg(step.call, green));
      if (context) model.contexts.alias(arg(step.call, handle), context);
    },
  };
}

/** The live context that a parameter names, or the current one where it is null or the function lacks it. */
export function namedContext(model: Model, step: Step, slot: number): Context | undefined {
  const handle = arg(step.call, slot);
  if (handle === 0) return checkCurrent(model, step) ? step.context : undefined;
  const context = model.contexts.get(handle);
  if (!context) step.open = true;
  return context && checkContext(step, context, true) ? context : undefined;
}

function synchronise(model: Model, fn: FunctionInfo): Handlers {
  const slot = inputOf(fn, 'context');
  return {
    enter(step) {
      const context = namedContext(model, step, slot);
      if (!context) return;
      checkFault(model, step, context.device);
      step.awaited = model.order.endsOf(context);
      if (model.captures.active.size === 0) return;
      for (const capture of model.captures.within(context)) {
        forbid(model, step, capture, CAPTURE_UNSUPPORTED, 'waits for a context in which a stream is being captured');
      }
    },
  };
}

function peerAccess(model: Model, fn: FunctionInfo): Handlers {
  const enables = fn.name === 'cuCtxEnablePeerAccess';
  return {
    enter(step) {
      const peer = namedContext(model, step, 0);
      const enabled = peer !== undefined && step.context?.root.peers.has(peer.root);
      if (enables && enabled) step.refuse(PEER_ACCESS_ALREADY_ENABLED, 'access to that context is already enabled');
      else if (!enables && peer && !enabled)
        step.refuse(PEER_ACCESS_NOT_ENABLED, 'access to that context is not enabled');
      else if (enables && peer?.device && peer.device === step.context?.device)
        step.refuse(PEER_ACCESS_UNSUPPORTED, 'the two contexts are on the same device');
      // Whether two devices can reach each other is a matter of hardware.
      else if (enables) step.open = true;
    },
    leave({ call, context }) {
      const peer = model.contexts.get(arg(call, 0))?.root;
      if (peer && enables) context?.root.peers.set(peer, call);
      else if (peer) context?.root.peers.delete(peer);
    },
  };
}

export const contextCalls: readonly Semantics[] = [
  { functions: ['cuInit'], needs: 'nothing', survivesFault: true, bind: initialise },
  {
    functions: ['cuCtxCreate', 'cuGLCtxCreate', 'cuVDPAUCtxCreate'],
    needs: 'driver',
    survivesFault: true,
    bind: create,
  },
  {
    functions: ['cuCtxDestroy', 'cuCtxDetach', 'cuGreenCtxDestroy'],
    needs: 'driver',
    survivesFault: true,
    bind: destroy,
  },
  { functions: ['cuCtxPushCurrent'], needs: 'driver', survivesFault: true, bind: push },
  { functions: ['cuCtxSetCurrent'], needs: 'driver', survivesFault: true, bind: set },
  { functions: ['cuCtxPopCurrent'], needs: 'driver', survivesFault: true, bind: pop },
  { functions: ['cuDevicePrimaryCtxRetain'], needs: 'driver', survivesFault: true, bind: retain },
  { functions: ['cuDevicePrimaryCtxRelease'], needs: 'driver', survivesFault: true, bind: release },
  { functions: ['cuDevicePrimaryCtxReset'], needs: 'driver', survivesFault: true, bind: reset },
  { functions: ['cuDevicePrimaryCtxSetFlags'], needs: 'driver', survivesFault: true, open: true },
  { functions: ['cuGreenCtxCreate'], needs: 'driver', open: true, bind: createGreen },
  { functions: ['cuCtxFromGreenCtx'], needs: 'driver', bind: fromGreen },
  { functions: ['cuCtxSynchronize'], needs: 'driver', survivesFault: true, bind: synchronise },
  { functions: ['cuCtxDisablePeerAccess', 'cuCtxEnablePeerAccess'], needs: 'context', unsafe: true, bind: peerAccess },
  { functions: ['cuCtxSetCacheConfig', 'cuCtxSetLimit'], needs: 'context', unsafe: true, open: true },
  {
    functions: ['cuCtxResetPersistingL2Cache', 'cuCtxSetFlags', 'cuCtxSetSharedMemConfig'],
    needs: 'context',
    open: true,
  },
];
