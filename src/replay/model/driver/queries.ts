/** Calls that only ask. Most are logged only when they fail, or with --all-calls. */
import { arg, type FunctionInfo, slotOf } from '../../../trace/call.js';
import { inputOf, outputOf } from '../../../trace/params.js';
import { INVALID_CONTEXT, INVALID_VALUE, NOT_FOUND } from '../codes.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import { checkOrdinal } from './contexts.js';
import type { Handlers, Semantics } from './semantics.js';

/** These answer from the current context's handle, even if it is dead. */
function aboutCurrent(_: Model, fn: FunctionInfo): Handlers {
  const named = inputOf(fn, 'context');
  return {
    enter(step) {
      if (arg(step.call, named) !== 0) step.open = true;
      else if (!step.context) step.violate({ kind: 'no-context', outcome: [INVALID_CONTEXT] });
    },
  };
}

/** The runtime asks this to learn whether the current context is alive. */
function aboutLife(model: Model): Handlers {
  return {
    enter(step) {
      const handle = arg(step.call, 0);
      const context = handle === 0 ? step.context : model.contexts.get(handle);
      if (context && isDead(step, context)) {
        step.violate({ kind: 'dead-context', context, named: context !== step.context, outcome: [INVALID_CONTEXT] });
      } else if (!context && handle === 0) step.violate({ kind: 'no-context', outcome: [INVALID_CONTEXT] });
      else if (!context || context.kind === 'adopted') step.open = true;
    },
  };
}

function aboutDevice(model: Model, fn: FunctionInfo): Handlers {
  const slot = inputOf(fn, 'device');
  return { enter: (step) => checkOrdinal(model, step, arg(step.call, slot)) };
}

function aboutPointer(model: Model, fn: FunctionInfo): Handlers {
  const slot = inputOf(fn, 'pointer');
  const result = fn.name === 'cuMemGetAddressRange' ? NOT_FOUND : INVALID_VALUE;
  const alias = outputOf(fn, 'pointer');
  const wantsHost = fn.name === 'cuMemHostGetDevicePointer' || fn.name === 'cuMemHostGetFlags';
  return {
    enter(step) {
      const allocation = model.memory.liveAt(arg(step.call, slot));
      const reserved = model.memory.reservations.at(arg(step.call, slot));
      // Imported memory reaches an unknown distance past its first address.
      const afterImport = model.memory.below(arg(step.call, slot))?.uncertain;
      if (allocation?.uncertain || reserved || (!allocation && afterImport)) step.open = true;
      else if (!allocation) step.refuse(result, 'CUDA does not know the address');
      else if (wantsHost && !allocation.onHost) step.open = true;
    },
    leave({ call }) {
      // Write-combined and some registered memory has a second address, for the device.
      const [address, other] = [arg(call, slot), arg(call, alias)];
      const allocation = wantsHost && other !== 0 ? model.memory.liveAt(address) : undefined;
      if (allocation) model.memory.forgetDead(other, other + allocation.end - address);
    },
  };
}

function aboutParameter(_: Model, fn: FunctionInfo): Handlers {
  const slot = slotOf(fn, 'paramIndex');
  // Programs count a kernel's parameters by asking until this fails; only the first can be taken for granted.
  return {
    enter(step) {
      if (arg(step.call, slot) > 0) step.open = true;
    },
  };
}

export const queryCalls: readonly Semantics[] = [
  { functions: ['cuDriverGetVersion'], needs: 'nothing', survivesFault: true },
  {
    functions: ['cuGetErrorName', 'cuGetErrorString', 'cuGetExportTable', 'cuGetProcAddress'],
    needs: 'nothing',
    survivesFault: true,
    open: true,
  },
  { functions: ['cuModuleGetLoadingMode'], needs: 'nothing', survivesFault: true, open: true },
  {
    functions: ['cuCtxGetCurrent', 'cuDeviceGetCount', 'cuPointerGetAttributes'],
    needs: 'driver',
    survivesFault: true,
  },
  {
    functions: ['cuDeviceGetName', 'cuDeviceGetUuid', 'cuDevicePrimaryCtxGetState', 'cuDeviceTotalMem'],
    needs: 'driver',
    bind: aboutDevice,
    survivesFault: true,
  },
  { functions: ['cuCtxGetApiVersion'], needs: 'driver', survivesFault: true, bind: aboutLife },
  { functions: ['cuCtxGetDevice'], needs: 'driver', survivesFault: true, bind: aboutCurrent },
  {
    functions: ['cuCtxGetCacheConfig', 'cuCtxGetFlags', 'cuCtxGetStreamPriorityRange', 'cuMemGetInfo'],
    needs: 'context',
  },
  { functions: ['cuCtxGetLimit'], needs: 'context', open: true },
  { functions: ['cuMemGetAddressRange', 'cuMemHostGetDevicePointer'], needs: 'context', bind: aboutPointer },
  {
    functions: ['cuMemHostGetFlags', 'cuPointerGetAttribute'],
    needs: 'driver',
    bind: aboutPointer,
  },
  { functions: ['cuStreamGetFlags'], needs: 'stream', uncapturable: true },
  { functions: ['cuStreamGetCtx', 'cuStreamGetDevice', 'cuStreamGetId', 'cuStreamGetPriority'], needs: 'stream' },
  { functions: ['cuFuncGetName', 'cuFuncGetParamCount', 'cuKernelGetName', 'cuKernelGetParamCount'], needs: 'driver' },
  { functions: ['cuFuncGetParamInfo', 'cuKernelGetParamInfo'], needs: 'driver', bind: aboutParameter },
];
