/** Prefetches, advice, discards and attachments: the memory must be alive, but they neither read nor write it. */
import { arg, type FunctionInfo, slotOf } from '../../../trace/call.js';
import { inputOf } from '../../../trace/params.js';
import { INVALID_DEVICE, INVALID_VALUE, NOT_SUPPORTED } from '../codes.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import type { Step } from '../step.js';
import { submit } from '../work.js';
import { checkOrdinal } from './contexts.js';
import { DEVICE, HOST, HOST_NUMA_CURRENT } from './locations.js';
import { isOnHost, isOrdinaryAgain } from './regions.js';
import type { Handlers, Semantics } from './semantics.js';

/** CU_DEVICE_CPU. */
const CPU = -1;
/** By CUmem_advise, whether the advice is about a place. */
const namesPlace: readonly (boolean | undefined)[] = [undefined, false, false, true, false, true, true];

/** States that the memory must be alive and managed. Returns whether all of the range is known to be. */
function checkManaged(model: Model, step: Step, address: number, bytes: number, isPlain: boolean): boolean {
  const allocation = model.memory.at(address);
  if (!allocation || allocation.onHost) return false;
  const { actsAs, uncertain, end } = allocation;
  if (isDead(step, allocation)) {
    if (!isOrdinaryAgain(model, step, allocation, address))
      step.violate({ kind: 'dead-memory', allocation, address, use: 'other', outcome: 'open' });
    return false;
  }
  if (actsAs !== 'managed' && actsAs !== 'global' && actsAs !== 'foreign' && !isOnHost(actsAs)) {
    const outcome = isPlain && !uncertain ? [INVALID_VALUE] : 'open';
    step.violate({ kind: 'invalid', why: 'the memory is not managed', resource: allocation, outcome });
  }
  if (actsAs === 'managed' && allocation.kind === 'pool' && step.call.fn.name === 'cuMemAdvise')
    step.refuse(NOT_SUPPORTED, "a managed pool's memory takes no advice", allocation);
  return actsAs === 'managed' && !uncertain && bytes > 0 && address + bytes <= end;
}

/** For a prefetch or advice. The older forms take an ordinal, and the newer a location. */
function placeCheck(model: Model, fn: FunctionInfo): (step: Step) => void {
  const [ordinal, type, id] = [inputOf(fn, 'device'), slotOf(fn, 'location.type'), slotOf(fn, 'location.id')];
  const [advice, flags] = [slotOf(fn, 'advice'), inputOf(fn, 'flags')];
  return (step) => {
    const { call } = step;
    const matters = advice < 0 || namesPlace[arg(call, advice)];
    if (matters === undefined) step.refuse(INVALID_VALUE, 'the advice is not one that CUDA knows');
    if (arg(call, flags) !== 0) step.refuse(INVALID_VALUE, 'its flags must be 0');
    if (type < 0) {
      if (matters && arg(call, ordinal) !== CPU) checkOrdinal(model, step, arg(call, ordinal));
    } else if (arg(call, type) < DEVICE || arg(call, type) > HOST_NUMA_CURRENT) {
      step.refuse(INVALID_VALUE, 'the location is neither a device nor the host');
    } else if (matters && arg(call, type) === DEVICE) {
      checkOrdinal(model, step, arg(call, id), advice < 0 ? INVALID_DEVICE : INVALID_VALUE);
    } else if (arg(call, type) > HOST) step.open = true; // The host's NUMA nodes are not recorded.
  };
}

function hint(model: Model, fn: FunctionInfo): Handlers {
  const [address, size, submits] = [inputOf(fn, 'pointer'), inputOf(fn, 'size'), inputOf(fn, 'stream') >= 0];
  // Batches, discards and attachments have further conditions.
  const isPlain = fn.name === 'cuMemPrefetchAsync' || fn.name === 'cuMemAdvise';
  const checkPlace = placeCheck(model, fn);
  return {
    enter(step) {
      const { call } = step;
      const ranges = address < 0 ? call.items : [arg(call, address), arg(call, size)];
      for (let at = 0; at < ranges.length; at += 2) {
        if (!checkManaged(model, step, ranges[at] ?? 0, ranges[at + 1] ?? 0, isPlain)) step.open = true;
      }
      if (isPlain) checkPlace(step);
      const migrates = model.process.devices.every(({ attributes }) => attributes.get('CONCURRENT_MANAGED_ACCESS'));
      if (!isPlain || !migrates) step.open = true;
      if (submits) submit(model, step, 'other', []);
    },
  };
}

const streamed = { needs: 'stream', submits: true, uncapturable: true, bind: hint } as const;

export const hintCalls: readonly Semantics[] = [
  {
    functions: [
      'cuMemDiscardAndPrefetchBatchAsync',
      'cuMemDiscardBatchAsync',
      'cuMemPrefetchAsync',
      'cuMemPrefetchBatchAsync',
    ],
    ...streamed,
  },
  { functions: ['cuStreamAttachMemAsync'], ...streamed, unsafe: true },
  { functions: ['cuMemAdvise'], needs: 'context', unsafe: true, bind: hint },
];
