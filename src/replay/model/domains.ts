/** Which model follows each domain. A domain that is not listed is shown and compared, but not modelled. */
import type { ReadonlyDeep } from '../../base/readonly-deep.js';
import type { FunctionInfo } from '../../trace/call.js';
import { AllocatorInterpreter, isAllocatorCall } from './allocator/interpreter.js';
import type { DomainModel } from './domain-model.js';
import { semanticsOf } from './driver/index.js';
import { DriverInterpreter } from './driver/interpreter.js';
import { NcclInterpreter } from './nccl/interpreter.js';
import { isAbsorbed } from './runtime/absorbed.js';
import type { Step } from './step.js';

/** By `Domain.name`. */
export const domainModels = new Map<string, DomainModel>([
  ['driver', { interpret: (model) => new DriverInterpreter(model), knows: (fn) => semanticsOf(fn) !== undefined }],
  ['nccl', { interpret: (model) => new NcclInterpreter(model), knows: () => true }],
  // The driver calls beneath a runtime call say what it did.
  ['runtime', { knows: () => true, absorbs: isAbsorbed }],
  // A crash changes nothing in CUDA.
  ['host', { knows: () => true }],
  ['allocator', { interpret: (model) => new AllocatorInterpreter(model), knows: isAllocatorCall }],
]);

export function isModelled(fn: FunctionInfo): boolean {
  return domainModels.get(fn.domain.name)?.knows(fn) ?? false;
}

export function isHiddenFromProgram(step: ReadonlyDeep<Step>): boolean {
  return [...domainModels.values()].some(({ absorbs }) => absorbs?.(step));
}
