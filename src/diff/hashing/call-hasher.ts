/** Reduces a call to what should be the same in another run: a hash of what it asked, and one of what it got. */
import type { Param } from '../../api/types.js';
import { obtain } from '../../base/collections.js';
import { PER_THREAD_STREAM } from '../../replay/model/state/resources.js';
import type { Allocation, ModelView, Resource, Step } from '../../replay/model/view.js';
import { type Call, type FunctionInfo, NO_RESULT } from '../../trace/call.js';
import { hashText, mix, mixNumber } from '../hash.js';
import type { Plan, Treatment } from '../match/plan.js';
import { stableName, stablePath } from '../survey/names.js';
import type { Source, Survey } from '../survey/survey.js';
import { InputsMemo } from './input-hash-cache.js';
import { type Label, Objects } from './object-labels.js';
import { type Compared, type Layout, layoutOf, type ObjectType } from './param-layout.js';

/** One thing that a call was given or gave back. */
export interface Field {
  readonly key: string;
  readonly name: string;
  readonly out: boolean;
  readonly hash: number;
  /** Where its value is among the call's arguments and items; undefined for one that the call implies. */
  readonly slot?: number;
  readonly param?: Param;
  readonly object?: Resource;
}

const RESULT_BITS = 12;
const RESULT_MASK = (1 << RESULT_BITS) - 1;
const POINTER_BYTES = 8;
/** The hashes of a null, and of anything that is neither null nor known. */
const [NULL, UNKNOWN] = [0, 1];
/** The attributes PCI_BUS_ID, PCI_DEVICE_ID, PCI_DOMAIN_ID, MULTI_GPU_BOARD_GROUP_ID, NUMA_ID and HOST_NUMA_ID. */
const WHERE_A_DEVICE_SITS = new Set([33, 34, 50, 85, 131, 134]);
const DEVICE_ATTRIBUTE = new Set(['cuDeviceGetAttribute', 'cudaDeviceGetAttribute']);

/** The result within an outcome. */
export function resultIn(outcome: number): number {
  const result = outcome & RESULT_MASK;
  return result === RESULT_MASK ? NO_RESULT : result;
}

export class Signer {
  /** By source id. */
  readonly treatments: readonly (Treatment | undefined)[];
  private readonly objects: Objects;
  /** By function id. */
  private readonly layouts: (Layout | undefined)[] = [];
  /** By place id. */
  private readonly memos: readonly InputsMemo[];
  /** The one that is being filled. */
  private memo = new InputsMemo();
  private readonly texts = new Map<number, number>();
  private readonly userAllocates: boolean;
  /** While `fieldsOf` runs. */
  private fields: Field[] | undefined = undefined;

  constructor(
    private readonly plan: Plan,
    private readonly survey: Survey,
    private readonly model: ModelView,
  ) {
    this.treatments = plan.treatmentsIn(survey);
    this.memos = plan.treatments.map(() => new InputsMemo());
    this.objects = new Objects((call) => this.treatmentOf(survey.sourceOf(call)));
    this.userAllocates = survey.sources.some(
      ({ fn, caller }) => !caller.byLibrary && fn.params.some(({ type, out }) => out && type === 'pointer'),
    );
  }

  treatmentOf(source: Source | undefined): Treatment | undefined {
    return source && this.treatments[source.id];
  }

  /** Must see every call that has a treatment, as it is entered. */
  follow(call: Call, treatment: Treatment): void {
    if (treatment.numbered && this.layoutOf(call.fn).creates) this.objects.count(call, treatment);
  }

  /** Only as the call is entered. */
  inputsOf(step: Step, treatment: Treatment): number {
    const memo = this.memos[treatment.place.id] ?? this.memo;
    if (!this.fields && memo.holdsFor(step)) return memo.hash;
    this.memo = memo;
    memo.reset(step);
    memo.hash = this.hashInputs(step, treatment);
    return memo.hash;
  }

  private hashInputs({ call, stream, context }: Step, { strand, slack }: Treatment): number {
    const { numbers, references, columns, createsInContext, launches } = this.layoutOf(call.fn);
    const exact = strand.orderly && !slack;
    let hash = 0;
    for (const { slot } of numbers) hash = mixNumber(hash, call.args[slot] ?? 0);
    for (const reference of references) hash = mix(hash, this.hashAt(call, reference, reference.slot, exact));
    if (slack) return hash;
    if (stream) hash = mix(hash, this.hashImplied('stream', stream, exact));
    else if (createsInContext && context) hash = mix(hash, this.hashImplied('context', context, exact));
    if (call.items.length === 0) return hash;
    const items = launches ? this.hashKernelArguments(call, exact) : this.hashRows(call, columns, exact);
    return items === 0 ? hash : mix(hash, items);
  }

  /** The result, and in the higher bits a hash of the outputs. */
  outcomeOf(call: Call, { slack }: Treatment): number {
    if (call.result !== 0) return call.result === NO_RESULT && this.isTakenAlong(call) ? 0 : call.result & RESULT_MASK;
    const { outputs, plain } = this.layoutOf(call.fn);
    if (outputs.length === 0 || (slack && !plain)) return 0;
    if (DEVICE_ATTRIBUTE.has(call.fn.name) && WHERE_A_DEVICE_SITS.has(call.args[1] ?? 0)) return 0;
    let hash = 0;
    for (const output of outputs) hash = mix(hash, this.hashAt(call, output, output.slot, false));
    return hash << RESULT_BITS;
  }

  /** What went into both hashes, for saying what differs. */
  fieldsOf(step: Step, treatment: Treatment): Field[] {
    const fields: Field[] = [];
    this.fields = fields;
    for (const number of this.layoutOf(step.call.fn).numbers) this.hashAt(step.call, number, number.slot, false);
    this.inputsOf(step, treatment);
    this.outcomeOf(step.call, treatment);
    this.fields = undefined;
    return fields.sort((a, b) => (a.slot ?? -1) - (b.slot ?? -1));
  }

  /** A process that exits ends whatever calls its other threads are in. */
  private isTakenAlong({ thread }: Call): boolean {
    const { ending, info } = this.survey.process;
    return (ending.kind === 'exit' || ending.kind === 'exec') && thread.tid !== info.pid;
  }

  private layoutOf(fn: FunctionInfo): Layout {
    return this.layouts[fn.id] ?? this.layOut(fn);
  }

  private layOut(fn: FunctionInfo): Layout {
    const all = this.plan.surveys.flatMap(({ process }) => process.functions);
    const layout = layoutOf(
      fn,
      all.filter(({ name }) => name === fn.name),
    );
    this.layouts[fn.id] = layout;
    return layout;
  }

  private hashAt(call: Call, compared: Compared, slot: number, exact: boolean): number {
    const value = (slot < call.args.length ? call.args[slot] : call.items[slot - call.args.length]) ?? 0;
    const isReference = namesObject(value, compared);
    const object = isReference ? this.objectAt(value, compared) : undefined;
    if (isReference) this.memo.restOn(object);
    let hash = NULL;
    if (object)
      hash = hashLabel(this.objects.labelOf(object), exact, compared.form === 'pointer' ? value - object.handle : 0);
    else if (value !== 0) hash = this.hashValue(value, compared);
    const { key, param } = compared;
    this.fields?.push({ key, name: param.name, out: param.out, hash, slot, param, object });
    return hash;
  }

  private objectAt(value: number, { form, param }: Compared): Resource | undefined {
    const { memory, contexts, handles } = this.model;
    if (form === 'pointer') return whileItsOwn(memory.at(value), value);
    return form === 'context' ? contexts.get(value) : handles[param.type as ObjectType].get(value);
  }

  private hashValue(value: number, { form, param }: Compared): number {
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

  private hashRows(call: Call, columns: readonly Compared[], exact: boolean): number {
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
      const object = this.model.memory.liveAt(address);
      this.memo.restOn(object);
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

function namesObject(value: number, { form, param }: Compared): boolean {
  if (form === 'object' && param.type === 'stream') return value > PER_THREAD_STREAM;
  return value !== 0 && (form === 'pointer' || form === 'context' || form === 'object');
}

function hashLabel(label: Label, exact: boolean, offset: number): number {
  if (!exact) return label.loose;
  return label.own && offset !== 0 ? mixNumber(label.exact, offset) : label.exact;
}

/** Once host memory is unpinned, whether malloc hands it out again is chance. */
function whileItsOwn(allocation: Allocation | undefined, address: number): Allocation | undefined {
  return allocation?.ending && allocation.onHost && allocation.handle !== address ? undefined : allocation;
}
