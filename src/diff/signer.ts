/** Reduces a call to what should be the same in another run: a hash of what it asked, and one of what it got. */
import { isHandleType, type Param } from '../api/types.js';
import { PER_THREAD_STREAM } from '../replay/model/contexts.js';
import type { Allocation } from '../replay/model/memory.js';
import type { Model } from '../replay/model/model.js';
import type { Resource } from '../replay/model/resource.js';
import type { Step } from '../replay/model/step.js';
import { type Call, type FunctionInfo, NO_RESULT } from '../trace/call.js';
import { obtain } from './collections.js';
import { hashText, mix, mixNumber } from './hash.js';
import { stableName, stablePath } from './names.js';
import { Objects } from './objects.js';
import type { Plan, Treatment } from './plan.js';
import type { Source, Survey } from './survey.js';

/** One thing that a call was given or gave back. */
export interface Field {
  /** Equal for the same parameter of another version of the function. */
  readonly key: string;
  readonly name: string;
  readonly out: boolean;
  readonly hash: number;
  /** Where its value is among the call's arguments and items; undefined for one that the call implies. */
  readonly slot?: number;
  readonly param?: Param;
  readonly object?: Resource;
}

type Form = 'number' | 'name' | 'path' | 'pointer' | 'context' | 'object' | 'presence';

interface Compared {
  readonly key: string;
  readonly slot: number;
  readonly param: Param;
  readonly form: Form;
}

interface Layout {
  readonly inputs: readonly Compared[];
  readonly outputs: readonly Compared[];
  readonly columns: readonly Compared[];
  readonly creates: boolean;
  /** Its outputs depend on nothing but its inputs' values. */
  readonly plain: boolean;
}

const RESULT_BITS = 12;
const RESULT_MASK = (1 << RESULT_BITS) - 1;
const POINTER_BYTES = 8;
const NAMED_OBJECTS = ['stream', 'event', 'array', 'mipmappedArray', 'pool', 'physical', 'graph', 'graphExec'] as const;
const PATH = /path|file|^fname$/i;
/** These belong to the environment. */
const VERSION = /^(driver|runtime)Version$/;
/** The attributes PCI_BUS_ID, PCI_DEVICE_ID, PCI_DOMAIN_ID, MULTI_GPU_BOARD_GROUP_ID, NUMA_ID and HOST_NUMA_ID. */
const WHERE_A_DEVICE_SITS = new Set([33, 34, 50, 85, 131, 134]);
const DEVICE_ATTRIBUTE = /^cu(da)?DeviceGetAttribute$/;

/** The result within an outcome. */
export function resultIn(outcome: number): number {
  const result = outcome & RESULT_MASK;
  return result === RESULT_MASK ? NO_RESULT : result;
}

export class Signer {
  /** By source id. */
  readonly treatments: readonly (Treatment | undefined)[];
  private readonly objects: Objects;
  private readonly layouts: (Layout | undefined)[] = [];
  private readonly texts = new Map<number, number>();
  private readonly userAllocates: boolean;
  /** While `fieldsOf` runs. */
  private fields: Field[] | undefined = undefined;
  /** The object that the latest value stood for. */
  private object: Resource | undefined = undefined;

  constructor(
    private readonly plan: Plan,
    private readonly survey: Survey,
    private readonly model: Model,
  ) {
    this.treatments = plan.treatmentsIn(survey);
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
  inputsOf(step: Step, { strand, slack }: Treatment): number {
    const { call, stream, context } = step;
    const { inputs, columns, creates } = this.layoutOf(call.fn);
    const exact = strand.orderly && !slack;
    let hash = 0;
    for (const input of inputs) hash = mix(hash, this.hashAt(call, input, input.slot, exact));
    if (slack) return hash;
    if (stream) hash = mix(hash, this.implied('stream', stream, exact));
    else if (creates && context && belongsToContext(call.fn)) hash = mix(hash, this.implied('context', context, exact));
    if (call.items.length === 0) return hash;
    return mix(hash, isLaunch(call.fn) ? this.hashPointers(call, exact) : this.hashRows(call, columns, exact));
  }

  /** The result, and in the higher bits a hash of the outputs. */
  outcomeOf(call: Call, { slack }: Treatment): number {
    const { outputs, plain } = this.layoutOf(call.fn);
    // A process that exits takes along whatever its other threads were in.
    const { kind } = this.survey.process.ending;
    if (call.result === NO_RESULT && (kind === 'exit' || kind === 'exec')) return 0;
    if (call.result !== 0 || outputs.length === 0 || (slack && !plain)) return call.result & RESULT_MASK;
    if (plain && DEVICE_ATTRIBUTE.test(call.fn.name) && WHERE_A_DEVICE_SITS.has(call.args[1] ?? 0)) return 0;
    let hash = 0;
    for (const output of outputs) hash = mix(hash, this.hashAt(call, output, output.slot, false));
    return hash << RESULT_BITS;
  }

  /** What went into both hashes, for saying what differs. */
  fieldsOf(step: Step, treatment: Treatment): Field[] {
    const fields: Field[] = [];
    this.fields = fields;
    this.inputsOf(step, treatment);
    this.outcomeOf(step.call, treatment);
    this.fields = undefined;
    return fields;
  }

  private layoutOf(fn: FunctionInfo): Layout {
    const known = this.layouts[fn.id];
    if (known) return known;
    const versions = this.plan.surveys.flatMap(({ process }) =>
      process.functions.filter(({ name }) => name === fn.name),
    );
    const inAll = ({ key }: Compared) => versions.every(({ params }) => params.some((param) => keyOf(param) === key));
    const params = comparedOf(fn, fn.params)
      .filter(inAll)
      .sort((a, b) => (a.key < b.key ? -1 : 1));
    const layout: Layout = {
      inputs: params.filter(({ param }) => !param.out),
      outputs: params.filter(({ param }) => param.out),
      columns: comparedOf(fn, fn.items),
      creates: fn.params.some(({ role }) => role === 'created'),
      plain: fn.params.every(({ type, out }) => out || (type !== 'pointer' && !isHandleType(type))),
    };
    this.layouts[fn.id] = layout;
    return layout;
  }

  private hashAt(call: Call, { key, param, form }: Compared, slot: number, exact: boolean): number {
    const value = (slot < call.args.length ? call.args[slot] : call.items[slot - call.args.length]) ?? 0;
    this.object = undefined;
    const hash = value === 0 ? 0 : this.hashValue(value, form, param, exact);
    this.fields?.push({ key, name: param.name, out: param.out, hash, slot, param, object: this.object });
    return hash;
  }

  private hashValue(value: number, form: Form, { type }: Param, exact: boolean): number {
    const { memory, contexts, handles } = this.model;
    switch (form) {
      case 'number':
        return mixNumber(1, value);
      case 'presence':
        return 1;
      case 'pointer':
        return this.hashPointer(value, memory.at(value), exact);
      case 'context':
        return this.hashObject(contexts.get(value), exact);
      case 'object':
        // The default streams are known by the stream that the call implies.
        if (type === 'stream' && value <= PER_THREAD_STREAM) return 0;
        return this.hashObject(handles[type as (typeof NAMED_OBJECTS)[number]].get(value), exact);
      default:
        return obtain(this.texts, value, () => {
          const text = this.survey.process.text(value) ?? '';
          return hashText(form === 'path' ? stablePath(text) : stableName(text));
        });
    }
  }

  private hashObject(resource: Resource | undefined, exact: boolean): number {
    if (!resource) return 1;
    this.object = resource;
    const label = this.objects.labelOf(resource);
    return exact ? label.exact : label.loose;
  }

  private hashPointer(address: number, allocation: Allocation | undefined, exact: boolean): number {
    // Once host memory is unpinned, whether malloc hands it out again is chance.
    if (!allocation || (allocation.onHost && allocation.ending && allocation.handle !== address)) return 1;
    const hash = this.hashObject(allocation, exact);
    return exact && this.objects.labelOf(allocation).own ? mixNumber(hash, address - allocation.handle) : hash;
  }

  private implied(name: string, object: Resource, exact: boolean): number {
    const hash = this.hashObject(object, exact);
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
  private hashPointers({ items, kernel, args, fn }: Call, exact: boolean): number {
    if (!this.userAllocates || !kernel) return 0;
    let hash = 0;
    for (let at = 0; at + 1 < items.length; at += 2) {
      const position = kernel.paramOffsets.indexOf(items[at] ?? 0);
      const address = items[at + 1] ?? 0;
      const allocation = kernel.paramSizes[position] === POINTER_BYTES ? this.model.memory.liveAt(address) : undefined;
      if (!allocation || !this.objects.labelOf(allocation).own) continue;
      const own = this.hashPointer(address, allocation, exact);
      hash = mix(mix(hash, position), own);
      if (!this.fields) continue;
      const [name, slot] = [`kernel argument ${position + 1}`, args.length + at + 1];
      this.fields.push({ key: name, name, out: false, hash: own, slot, param: fn.items[1], object: allocation });
    }
    return hash;
  }
}

function isLaunch({ items }: FunctionInfo): boolean {
  return items[0]?.name === 'offset' && items[1]?.name === 'pointer';
}

/** What else calls make needs no current context, so that a thread may or may not happen to have one. */
function belongsToContext({ domain, params }: FunctionInfo): boolean {
  const types: readonly string[] = ['pointer', 'stream', 'event', 'module', 'array'];
  return domain === 'driver' && params.some(({ role, type }) => role === 'created' && types.includes(type));
}

function keyOf({ name }: Param): string {
  return name.toLowerCase();
}

function comparedOf(fn: FunctionInfo, params: readonly Param[]): Compared[] {
  return params.flatMap((param, slot) => {
    const form = formOf(fn, param);
    return form ? [{ key: keyOf(param), slot, param, form }] : [];
  });
}

function formOf(fn: FunctionInfo, { name, type, out, role }: Param): Form | undefined {
  if (type === 'opaque' || role === 'volatile' || VERSION.test(name)) return undefined;
  if (type === 'text') return PATH.test(name) || fn.name === 'cuLinkAddData' ? 'path' : 'name';
  if (type !== 'pointer' && !isHandleType(type)) return 'number';
  // What a runtime call's pointers and handles mean shows in the driver calls beneath it.
  if (out || fn.domain === 'runtime') return undefined;
  if (type === 'pointer' || type === 'context') return type;
  return (NAMED_OBJECTS as readonly string[]).includes(type) ? 'object' : 'presence';
}
