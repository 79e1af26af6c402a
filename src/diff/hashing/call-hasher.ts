/**
 * Reduces a call to what should be the same in another run: a hash of its inputs, and one of its outcome.
 *
 * 1. Numbers count as they are, and names and paths without what a rebuild changes.
 * 2. A pointer or handle counts as its object's label: exact on a deterministic thread, and otherwise loose.
 * 3. The stream or context that the call implies counts too, and so do the rows of its list.
 * 4. Of a kernel's arguments, only pointers to what the user's own code allocated count.
 * 5. Where the number of calls varies, 3 and 4 are left out, labels are loose, and outputs count only if the call was given
 *    no pointer or handle.
 */
import type { Param } from '../../api/types.js';
import { allEqual, groupBy, obtain } from '../../base/collections.js';
import type { Allocation, ModelView, Resource, Step } from '../../replay/model/view.js';
import { PER_THREAD_STREAM } from '../../replay/model/view.js';
import { type Call, type FunctionInfo, NO_RESULT } from '../../trace/call.js';
import { hashText, mix, mixNumber } from '../hash.js';
import type { ComparePolicy, Plan } from '../match/plan.js';
import type { CallSite } from '../survey/call-site.js';
import { stableName, stablePath } from '../survey/names.js';
import type { Survey } from '../survey/survey.js';
import { InputHashCache } from './input-hash-cache.js';
import { type ObjectLabel, ObjectLabels } from './object-labels.js';
import { type ComparedParam, layoutOf, type ObjectType, type ParamLayout } from './param-layout.js';

/** One thing that a call was given or gave back. */
export interface HashedField {
  readonly key: string;
  readonly name: string;
  readonly out: boolean;
  readonly hash: number;
  /** Where its value is among the call's arguments and items; undefined for one that the call implies. */
  readonly slot?: number;
  readonly param?: Param;
  readonly object?: Resource;
}

/** The low bits of an outcome. Every CUresult fits. */
const RESULT_BITS = 12;
const RESULT_MASK = (1 << RESULT_BITS) - 1;
const POINTER_BYTES = 8;
/** The hashes of a null, and of anything that is neither null nor known. */
const [NULL, UNKNOWN] = [0, 1];
/** The attributes PCI_BUS_ID, PCI_DEVICE_ID, PCI_DOMAIN_ID, MULTI_GPU_BOARD_GROUP_ID, NUMA_ID and HOST_NUMA_ID. */
const TOPOLOGY_ATTRIBUTES = new Set([33, 34, 50, 85, 131, 134]);
const DEVICE_ATTRIBUTE = new Set(['cuDeviceGetAttribute', 'cudaDeviceGetAttribute']);

/** A code that is too large for its bits wraps around, but never to those of success or of no result. */
function packResult(result: number): number {
  return result === NO_RESULT ? RESULT_MASK : 1 + ((result - 1) % (RESULT_MASK - 1));
}

/** The result within an outcome. */
export function resultIn(outcome: number): number {
  const result = outcome & RESULT_MASK;
  return result === RESULT_MASK ? NO_RESULT : result;
}

export class CallHasher {
  /** By call site id. */
  readonly policies: readonly (ComparePolicy | undefined)[];
  private readonly objects: ObjectLabels;
  /** By function id. */
  private readonly layouts: (ParamLayout | undefined)[] = [];
  /** By group id. */
  private readonly caches: readonly InputHashCache[];
  /** The one that is being filled. */
  private cache = new InputHashCache();
  private readonly texts = new Map<number, number>();
  private readonly userAllocates: boolean;
  /** Functions whose size of memory only some runs recorded, as format 1 has none for imported memory. */
  private readonly partlySized: ReadonlySet<string>;
  /** While `fieldsOf` runs. */
  private fields: HashedField[] | undefined = undefined;

  constructor(
    private readonly plan: Plan,
    private readonly survey: Survey,
    private readonly model: ModelView,
  ) {
    this.policies = plan.policiesIn(survey);
    this.caches = plan.policies.map(() => new InputHashCache());
    this.objects = new ObjectLabels(survey, model.memory, (call) => this.policyOf(survey.callSiteOf(call)));
    this.partlySized = partlySizedIn(plan);
    this.userAllocates =
      survey.steps !== undefined ||
      survey.callSites.some(
        ({ fn, caller }) => !caller.byLibrary && fn.params.some(({ type, out }) => out && type === 'pointer'),
      );
  }

  policyOf(callSite: CallSite | undefined): ComparePolicy | undefined {
    return callSite && this.policies[callSite.id];
  }

  /** Must see every call that has a policy, as it is entered. */
  follow(call: Call, policy: ComparePolicy): void {
    this.objects.thread = policy.matchedThread.id;
    if (policy.numbered && this.layoutOf(call.fn).creates) this.objects.count(call, policy);
  }

  /** Only as the call is entered. */
  inputsOf(step: Step, policy: ComparePolicy): number {
    const cache = this.caches[policy.group.id] ?? this.cache;
    if (!this.fields && cache.isValidFor(step)) return cache.hash;
    this.cache = cache;
    cache.reset(step);
    cache.hash = this.hashInputs(step, policy);
    return cache.hash;
  }

  /** The same without some fields, which takes much longer. */
  inputsWithout(keys: ReadonlySet<string>, step: Step, policy: ComparePolicy): number {
    const fields = this.fieldsOf(step, policy).filter(({ key, out }) => !out && !keys.has(key));
    return fields.reduce((all, { hash }) => mix(all, hash), 0);
  }

  private hashInputs({ call, stream, context }: Step, { matchedThread, variance }: ComparePolicy): number {
    const { numbers, references, columns, createsInContext, launches } = this.layoutOf(call.fn);
    const exact = matchedThread.deterministic && !variance;
    let hash = 0;
    for (const { slot } of numbers) hash = mixNumber(hash, call.args[slot] ?? 0);
    for (const reference of references) hash = mix(hash, this.hashAt(call, reference, reference.slot, exact));
    if (variance) return hash;
    if (stream) hash = mix(hash, this.hashImplied('stream', stream, exact));
    else if (createsInContext && context) hash = mix(hash, this.hashImplied('context', context, exact));
    if (call.items.length === 0) return hash;
    const items = launches ? this.hashKernelArguments(call, exact) : this.hashRows(call, columns, exact);
    return items === 0 ? hash : mix(hash, items);
  }

  /** The result, and in the higher bits a hash of the outputs. */
  outcomeOf(call: Call, { variance }: ComparePolicy): number {
    if (call.result !== 0) return call.result === NO_RESULT && this.isEndedByExit(call) ? 0 : packResult(call.result);
    const { outputs, plain } = this.layoutOf(call.fn);
    if (outputs.length === 0 || (variance && !plain)) return 0;
    if (DEVICE_ATTRIBUTE.has(call.fn.name) && TOPOLOGY_ATTRIBUTES.has(call.args[1] ?? 0)) return 0;
    let hash = 0;
    for (const output of outputs) hash = mix(hash, this.hashAt(call, output, output.slot, false));
    return hash << RESULT_BITS;
  }

  /** What went into both hashes, for saying what differs. */
  fieldsOf(step: Step, policy: ComparePolicy): HashedField[] {
    const fields: HashedField[] = [];
    this.fields = fields;
    for (const number of this.layoutOf(step.call.fn).numbers) this.hashAt(step.call, number, number.slot, false);
    this.inputsOf(step, policy);
    this.outcomeOf(step.call, policy);
    this.fields = undefined;
    return fields.sort((a, b) => (a.slot ?? -1) - (b.slot ?? -1));
  }

  /** A process that exits ends whatever calls its other threads are in. */
  private isEndedByExit({ thread }: Call): boolean {
    const { ending, info } = this.survey.process;
    return (ending.kind === 'exit' || ending.kind === 'exec') && thread.tid !== info.pid;
  }

  private layoutOf(fn: FunctionInfo): ParamLayout {
    return this.layouts[fn.id] ?? this.layOut(fn);
  }

  private layOut(fn: FunctionInfo): ParamLayout {
    const all = this.plan.surveys.flatMap(({ process }) => process.functions);
    const layout = layoutOf(
      fn,
      all.filter(({ name }) => name === fn.name),
    );
    this.layouts[fn.id] = layout;
    return layout;
  }

  private hashAt(call: Call, compared: ComparedParam, slot: number, exact: boolean): number {
    const value = (slot < call.args.length ? call.args[slot] : call.items[slot - call.args.length]) ?? 0;
    const isReference = namesObject(value, compared);
    const object = isReference ? this.objectAt(value, compared) : undefined;
    if (isReference) this.cache.dependOn(object);
    let hash = NULL;
    if (object)
      hash = hashLabel(this.objects.labelOf(object), exact, compared.form === 'pointer' ? value - object.handle : 0);
    else if (value !== 0) hash = this.hashValue(value, compared);
    const { key, param } = compared;
    this.fields?.push({ key, name: param.name, out: param.out, hash, slot, param, object });
    return hash;
  }

  private objectAt(value: number, { form, param }: ComparedParam): Resource | undefined {
    const { memory, contexts, handles } = this.model;
    if (form === 'pointer') return this.unlessPartlySized(unlessUnpinned(memory.at(value), value), value);
    return form === 'context' ? contexts.get(value) : handles[param.type as ObjectType].get(value);
  }

  /** A run that lacks the size can place no pointer but the first. */
  private unlessPartlySized(allocation: Allocation | undefined, address: number): Allocation | undefined {
    const isInside = allocation?.created && allocation.handle !== address;
    return isInside && this.partlySized.has(allocation.created.fn.name) ? undefined : allocation;
  }

  private hashValue(value: number, { form, param }: ComparedParam): number {
    if (form === 'number') return mixNumber(UNKNOWN, value);
    // The default streams are known by the stream that the call implies.
    if (form !== 'name' && form !== 'path')
      return param.type === 'stream' && value <= PER_THREAD_STREAM ? NULL : UNKNOWN;
    return obtain(this.texts, value, () => {
      const text = this.survey.process.text(value) ?? '';
      return hashText(form === 'path' ? stablePath(text) : stableName(text));
    });
  }

  private hashImplied(name: string, object: Resource, exact: boolean): number {
    const hash = hashLabel(this.objects.labelOf(object), exact, 0);
    this.fields?.push({ key: `(${name})`, name, out: false, hash, object });
    return hash;
  }

  private hashRows(call: Call, columns: readonly ComparedParam[], exact: boolean): number {
    const [first, width] = [call.args.length, call.fn.items.length];
    let hash = 0;
    for (let row = 0; width > 0 && row + width <= call.items.length; row += width) {
      for (const column of columns) hash = mix(hash, this.hashAt(call, column, first + row + column.slot, exact));
    }
    return hash;
  }

  /** Only parameters that are pointers and no more: structures have stale bytes in their padding. */
  private hashKernelArguments({ items, kernel, args, fn }: Call, exact: boolean): number {
    if (!this.userAllocates || !kernel) return 0;
    const { paramOffsets, paramSizes } = kernel;
    let hash = 0;
    for (let at = 0, position = 0; at + 1 < items.length; at += 2) {
      const offset = items[at] ?? 0;
      const address = items[at + 1] ?? 0;
      while (position + 1 < paramOffsets.length && (paramOffsets[position] ?? 0) < offset) position++;
      if (paramOffsets[position] !== offset || paramSizes[position] !== POINTER_BYTES) continue;
      const object = this.unlessPartlySized(this.model.memory.liveAt(address), address);
      this.cache.dependOn(object);
      const label = object && this.objects.labelOf(object);
      if (!object || !label?.own) continue;
      const own = hashLabel(label, exact, address - object.handle);
      hash = mix(mix(hash, position), own);
      if (!this.fields) continue;
      const [name, slot] = [`kernel argument ${position + 1}`, args.length + at + 1];
      this.fields.push({ key: name, name, out: false, hash: own, slot, param: fn.items[1], object });
    }
    return hash;
  }
}

function partlySizedIn({ surveys }: Plan): Set<string> {
  const versions = groupBy(
    surveys.flatMap(({ process }) => process.functions),
    ({ name }) => name,
  );
  const givesSize = ({ params }: FunctionInfo) => params.some(({ type, out }) => out && type === 'size');
  return new Set(versions.filter((own) => !allEqual(own.map(givesSize))).map(([{ name }]) => name));
}

function namesObject(value: number, { form, param }: ComparedParam): boolean {
  if (form === 'object' && param.type === 'stream') return value > PER_THREAD_STREAM;
  return value !== 0 && (form === 'pointer' || form === 'context' || form === 'object');
}

function hashLabel(label: ObjectLabel, exact: boolean, offset: number): number {
  if (!exact) return label.loose;
  return label.own && offset !== 0 ? mixNumber(label.exact, offset) : label.exact;
}

/** Once host memory is unpinned, whether malloc hands it out again is chance. */
function unlessUnpinned(allocation: Allocation | undefined, address: number): Allocation | undefined {
  return allocation?.ending && allocation.onHost && allocation.handle !== address ? undefined : allocation;
}
