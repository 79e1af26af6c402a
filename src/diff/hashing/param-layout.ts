/** Which of a function's parameters are compared, and how. */

import { isHandleType, type Param } from '../../api/types.js';
import { hasKernelPointers } from '../../replay/model/kernel-pointers.js';
import type { FunctionInfo } from '../../trace/call.js';

/** An `object` is known by how it was made. Of other handles, only their `presence` counts. */
export type ParamForm = 'number' | 'name' | 'path' | 'pointer' | 'context' | 'object' | 'presence';

export interface ComparedParam {
  /** Equal for the same parameter of another version of the function. */
  readonly key: string;
  readonly slot: number;
  readonly param: Param;
  readonly form: ParamForm;
}

export interface ParamLayout {
  /** The inputs that are plain numbers, and the others. */
  readonly numbers: readonly ComparedParam[];
  readonly references: readonly ComparedParam[];
  readonly outputs: readonly ComparedParam[];
  readonly columns: readonly ComparedParam[];
  readonly creates: boolean;
  /** What it makes belongs to the current context. Other calls need none, so a thread may or may not happen to have one. */
  readonly createsInContext: boolean;
  /** Its items are the pointers among a kernel's parameters. */
  readonly launches: boolean;
  /** It is given no pointer or handle, so its outputs follow from what can be compared. */
  readonly plain: boolean;
}

const objectTypes = ['stream', 'event', 'array', 'mipmappedArray', 'pool', 'physical', 'graph', 'graphExec'] as const;

export type ObjectType = (typeof objectTypes)[number];

const ofContexts: readonly string[] = ['pointer', 'stream', 'event', 'module', 'array'];
const PATH = /path|file|^fname$/i;
/** These belong to the environment. */
const VERSION = /^(driver|runtime)Version$/;

/** `versions` are the functions of that name in all runs. What some of them lack is not compared. */
export function layoutOf(fn: FunctionInfo, versions: readonly FunctionInfo[]): ParamLayout {
  const params = comparedOf(fn, fn.params)
    .filter(({ key }) => versions.every((version) => version.params.some((param) => keyOf(param) === key)))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const inputs = params.filter(({ param }) => !param.out);
  const created = fn.params.filter(({ role }) => role === 'created');
  return {
    numbers: inputs.filter(({ form }) => form === 'number'),
    references: inputs.filter(({ form }) => form !== 'number'),
    outputs: params.filter(({ param }) => param.out),
    columns: comparedOf(fn, fn.items).filter(({ key }) =>
      versions.every((version) => version.items.some((column) => keyOf(column) === key)),
    ),
    creates: created.length > 0,
    createsInContext: !fn.domain.forwards && created.some(({ type }) => ofContexts.includes(type)),
    launches: hasKernelPointers(fn),
    plain: fn.params.every(({ type, out }) => out || (type !== 'pointer' && !isHandleType(type))),
  };
}

function keyOf({ name }: Param): string {
  return name.toLowerCase();
}

function comparedOf(fn: FunctionInfo, params: readonly Param[]): ComparedParam[] {
  return params.flatMap((param, slot) => {
    const form = formOf(fn, param);
    return form ? [{ key: keyOf(param), slot, param, form }] : [];
  });
}

function formOf(fn: FunctionInfo, { name, type, out, role }: Param): ParamForm | undefined {
  if (type === 'opaque' || role === 'volatile' || VERSION.test(name)) return undefined;
  if (type === 'text') return PATH.test(name) || fn.name === 'cuLinkAddData' ? 'path' : 'name';
  if (type !== 'pointer' && !isHandleType(type)) return 'number';
  // What a runtime call's pointers and handles mean shows in the driver calls beneath it.
  if (out || fn.domain.forwards) return undefined;
  if (type === 'pointer' || type === 'context') return type;
  return objectTypes.some((each) => each === type) ? 'object' : 'presence';
}
