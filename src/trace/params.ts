/** Finding a function's parameters by what they are. */
import type { Role, ValueType } from '../api/types.js';
import type { FunctionInfo } from './call.js';

/** The place of the function's `nth` input of this type, or -1. */
export function inputOf(fn: FunctionInfo, type: ValueType, nth = 0): number {
  return fn.params.flatMap((param, slot) => (param.type === type && !param.out ? [slot] : []))[nth] ?? -1;
}

export function outputOf(fn: FunctionInfo, type: ValueType): number {
  return fn.params.findIndex((param) => param.type === type && param.out);
}

/** The place of the first parameter with this role and type, or -1. */
export function roleOf(fn: FunctionInfo, role: Role, type: ValueType): number {
  return fn.params.findIndex((param) => param.role === role && param.type === type);
}

/** The place of a parameter, or of a structure's field, with this last name; or -1. */
export function fieldOf(fn: FunctionInfo, name: string): number {
  return fn.params.findIndex((param) => param.name === name || param.name.endsWith(`.${name}`));
}
