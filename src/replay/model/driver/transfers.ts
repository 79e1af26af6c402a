/** Copies and memsets in all their forms, as calls and as graph nodes. */
import { arg, type Call, type FunctionInfo, slotOf } from '../../../trace/call.js';
import { fieldOf, inputOf, roleOf } from '../../../trace/params.js';
import { CAPTURE_UNSUPPORTED, INVALID_VALUE } from '../codes.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import type { Allocation, Use } from '../state/memory.js';
import type { Step, Transfer, TransferSide } from '../step.js';
import { submit } from '../work.js';
import { type Box, checkArray } from './arrays.js';
import { checkRegion, type Region, type Space } from './regions.js';
import type { Handlers, Semantics } from './semantics.js';

/** Checks a call's regions, adds them to `uses`, and says what it moves. Undefined if it moves nothing. */
export type TransferCheck = (step: Step, uses: Use[]) => Transfer | undefined;

/** By CUmemorytype. */
const memoryTypes: readonly (Space | 'array' | undefined)[] = [undefined, 'host', 'device', 'array', 'unified'];

function linear(kind: Region['kind'], space: Space, from: number, span: number): Region {
  return { kind, space, from, span, pitch: 0, width: 0 };
}

function isAsync(fn: FunctionInfo): boolean {
  return inputOf(fn, 'stream') >= 0;
}

function linearSide(
  model: Model,
  fn: FunctionInfo,
  side: 'src' | 'dst',
): (step: Step, bytes: number, uses: Use[]) => TransferSide {
  const space = fn.traits[side === 'src' ? 'from' : 'to'] ?? 'unified';
  if (space === 'array') {
    const [array, offset] = [slotOf(fn, `${side}Array`), slotOf(fn, `${side}Offset`)];
    return (step, bytes) =>
      checkArray(model, step, arg(step.call, array), { width: arg(step.call, offset) + bytes, height: 1, depth: 1 });
  }
  const kind = side === 'src' ? 'read' : 'write';
  const address = roleOf(fn, side === 'src' ? 'read' : 'written', 'pointer');
  return (step, bytes, uses) => checkRegion(model, step, linear(kind, space, arg(step.call, address), bytes), uses);
}

function linearCopy(model: Model, fn: FunctionInfo): TransferCheck {
  const [source, destination] = [linearSide(model, fn, 'src'), linearSide(model, fn, 'dst')];
  const [size, async] = [slotOf(fn, 'ByteCount'), isAsync(fn)];
  return (step, uses) => {
    const bytes = arg(step.call, size);
    return bytes === 0
      ? undefined
      : { to: destination(step, bytes, uses), from: source(step, bytes, uses), bytes, async };
  };
}

/** Rows of `width` bytes every `pitch`, in layers of `layerRows` rows. */
function pitchedRegion(
  kind: Region['kind'],
  space: Space,
  from: number,
  box: Box,
  pitch: number,
  layerRows: number,
): Region {
  const span = ((box.depth - 1) * layerRows + box.height - 1) * pitch + box.width;
  const gaps = span > box.width && pitch > box.width;
  return { kind, space, from, span, pitch: gaps ? pitch : 0, width: gaps ? box.width : 0 };
}

function boxSide(
  model: Model,
  fn: FunctionInfo,
  side: 'src' | 'dst',
): (step: Step, box: Box, uses: Use[]) => TransferSide {
  const field = (name: string): number => fieldOf(fn, side + name);
  const [type, host, device, pitch] = [field('MemoryType'), field('Host'), field('Device'), field('Pitch')];
  const [x, y, z, height, array] = [field('XInBytes'), field('Y'), field('Z'), field('Height'), field('Array')];
  const [kind, word] = side === 'src' ? (['read', 'source'] as const) : (['write', 'destination'] as const);
  return (step, box, uses) => {
    const { call } = step;
    const space = memoryTypes[arg(call, type)];
    if (space === 'array') {
      const end = {
        width: arg(call, x) + box.width,
        height: arg(call, y) + box.height,
        depth: arg(call, z) + box.depth,
      };
      return checkArray(model, step, arg(call, array), end);
    }
    const [stride, rows] = [arg(call, pitch), arg(call, height) || arg(call, y) + box.height];
    if (!space) step.refuse(INVALID_VALUE, `the ${word}'s memory type is not a CUmemorytype`);
    else if (box.height * box.depth > 1 ? stride < arg(call, x) + box.width : stride > 0 && stride < box.width) {
      step.refuse(INVALID_VALUE, `the ${word}'s pitch (${stride}) is less than the width of a row (${box.width})`);
    } else if (rows < arg(call, y) + box.height) {
      step.refuse(INVALID_VALUE, `the ${word}'s height (${rows}) is less than that of the copy (${box.height})`);
    } else {
      const from =
        arg(call, space === 'host' ? host : device) + (arg(call, z) * rows + arg(call, y)) * stride + arg(call, x);
      const before = step.violations.length;
      const place = checkRegion(model, step, pitchedRegion(kind, space, from, box, stride, rows), uses);
      // These copies may run over the end of a pool's allocation into the rest of the pool.
      if (place === 'pool') step.excuse(before, 'open');
      return place;
    }
    return 'unknown';
  };
}

/** For any function that takes a 2D or 3D copy's structure. */
export function boxCopy(model: Model, fn: FunctionInfo): TransferCheck {
  const [source, destination] = [boxSide(model, fn, 'src'), boxSide(model, fn, 'dst')];
  const [width, height, depth] = [fieldOf(fn, 'WidthInBytes'), fieldOf(fn, 'Height'), fieldOf(fn, 'Depth')];
  const async = isAsync(fn);
  return (step, uses) => {
    const { call } = step;
    const box = { width: arg(call, width), height: arg(call, height), depth: depth < 0 ? 1 : arg(call, depth) };
    const bytes = box.width * box.height * box.depth;
    return bytes === 0 ? undefined : { to: destination(step, box, uses), from: source(step, box, uses), bytes, async };
  };
}

function batchCopy(model: Model, fn: FunctionInfo): TransferCheck {
  const column = (name: string): number => fn.items.findIndex((item) => item.name === name);
  const size = column('size');
  const { batchWithoutContext } = model.quirks;
  const side = (name: 'src' | 'dst', kind: Region['kind']) => {
    const [address, span, handle] = [column(name), column(`${name}Span`), column(`${name}Array`)];
    return (step: Step, row: readonly number[], uses: Use[]): TransferSide => {
      if (row[handle]) return checkArray(model, step, row[handle]);
      const bytes = row[span] ?? row[size] ?? 0;
      // The gaps of a 3D copy are not recorded, so its span says too little for a race.
      return checkRegion(
        model,
        step,
        linear(kind, 'unified', row[address] ?? 0, bytes),
        bytes === row[size] ? uses : [],
      );
    };
  };
  const [source, destination] = [side('src', 'read'), side('dst', 'write')];
  return (step, uses) => {
    const { items } = step.call;
    if (step.stream?.kind === 'legacy') step.refuse(INVALID_VALUE, 'a batch cannot go into the legacy default stream');
    else if (model.captures.of(step.stream)) step.refuse(CAPTURE_UNSUPPORTED, 'a batch cannot be captured');
    else if (!step.context && batchWithoutContext !== 0) {
      step.violate({ kind: 'no-context', outcome: batchWithoutContext ? [batchWithoutContext] : 'open' });
    }
    let transfer: Transfer | undefined;
    for (let start = 0; start < items.length && fn.items.length > 0; start += fn.items.length) {
      const row = items.slice(start, start + fn.items.length);
      if (row[size] === 0) step.refuse(INVALID_VALUE, 'a copy in the batch is empty');
      const [to, from] = [destination(step, row, uses), source(step, row, uses)];
      const bytes = (transfer?.bytes ?? 0) + (row[size] ?? 0);
      // One pageable side makes the whole batch behave as pageable.
      const decisive = !transfer || to === 'pageable' || from === 'pageable' ? { from, to } : transfer;
      transfer = { from: decisive.from, to: decisive.to, bytes, async: true };
    }
    return transfer;
  };
}

/** Unlike a copy, a memset cannot reach the variables of another context. */
function checkVariable(step: Step, variable: Allocation | undefined): void {
  const { stream } = step;
  if (!stream || !variable?.context || variable.context === stream.context.root) return;
  step.violate({
    kind: 'invalid',
    why: 'the variable belongs to another context',
    resource: variable,
    outcome: variable.uncertain ? 'open' : [INVALID_VALUE],
  });
}

/** For the memset functions, and for any function that takes a memset node's structure. */
export function memset(model: Model, fn: FunctionInfo): TransferCheck {
  const field = (...names: string[]): number => Math.max(...names.map((name) => fieldOf(fn, name)));
  const [address, pitch] = [field('dstDevice', 'dst'), field('dstPitch', 'pitch')];
  const [count, height] =
    slotOf(fn, 'Width') >= 0 ? [field('Width'), field('Height')] : [field('N', 'width'), field('height')];
  const [element, async] = [field('elementSize'), isAsync(fn)];
  const elementSize = (call: Call): number => fn.traits.elementBytes ?? arg(call, element);
  return (step, uses) => {
    const { call } = step;
    const [from, stride, size] = [arg(call, address), arg(call, pitch), elementSize(call)];
    const box = { width: arg(call, count) * size, height: height < 0 ? 1 : arg(call, height), depth: 1 };
    const bytes = box.width * box.height;
    if (!(bytes > 0)) return undefined;
    if (size !== 1 && size !== 2 && size !== 4) step.refuse(INVALID_VALUE, 'the element size is not 1, 2 or 4');
    else if (from % size !== 0 || (box.height > 1 && stride % size !== 0)) {
      step.refuse(INVALID_VALUE, `the address or the pitch is not a multiple of the element size (${size})`);
    } else if (box.height > 1 && stride < box.width) {
      step.refuse(INVALID_VALUE, `the pitch (${stride}) is less than the width of a row (${box.width})`);
    }
    const before = step.violations.length;
    const to = checkRegion(model, step, pitchedRegion('write', 'device', from, box, stride, 0), uses);
    if (to === 'global') checkVariable(step, model.memory.at(from));
    // A memset that is captured is checked only when its graph is instantiated.
    if (model.captures.of(step.stream)) step.excuse(before, 'accepts');
    return { from: undefined, to, bytes, async };
  };
}

function isOnHost(place: TransferSide | undefined): boolean {
  return place === 'pageable' || place === 'pinned' || place === 'registered';
}

/**
 * Whether the transfer is over when the call returns. A plain upload from pageable memory is only staged by then, but
 * programs so commonly take it for complete, and are so rarely wrong, that the model does too.
 */
function isSettled({ from, to, async }: Transfer): boolean {
  if (to === 'pageable' || (isOnHost(from) && isOnHost(to))) return true;
  return !async && (isOnHost(from) || isOnHost(to) || from === 'managed' || to === 'managed');
}

function submitting(kind: 'copy' | 'memset', checker: (model: Model, fn: FunctionInfo) => TransferCheck) {
  return (model: Model, fn: FunctionInfo): Handlers => {
    const check = checker(model, fn);
    return {
      enter(step) {
        const uses: Use[] = [];
        const transfer = check(step, uses);
        if (!transfer) return;
        step.transfer = transfer;
        submit(model, step, kind, uses);
        if (step.work && isSettled(transfer)) step.awaited = [step.work];
      },
    };
  };
}

/** Prefetches, discards and attachments: the memory must be alive, but they neither read nor write it. */
function hint(model: Model, fn: FunctionInfo): Handlers {
  const [slot, size, submits] = [inputOf(fn, 'pointer'), inputOf(fn, 'size'), isAsync(fn)];
  // Discards and attachments have further conditions.
  const plain = fn.name === 'cuMemPrefetchAsync' || fn.name === 'cuMemAdvise';
  return {
    enter(step) {
      const address = arg(step.call, slot);
      const allocation = model.memory.at(address);
      if (allocation && !allocation.onHost && isDead(step, allocation)) {
        step.violate({ kind: 'dead-memory', allocation, address, use: 'other', outcome: 'open' });
      } else if (allocation && !allocation.onHost && allocation.kind !== 'managed' && allocation.kind !== 'global') {
        const outcome = plain && !allocation.uncertain ? [INVALID_VALUE] : 'open';
        step.violate({ kind: 'invalid', why: 'the memory is not managed', resource: allocation, outcome });
      }
      const bytes = arg(step.call, size);
      const covered =
        allocation?.kind === 'managed' && !allocation.uncertain && bytes > 0 && address + bytes <= allocation.end;
      const migrates = model.process.devices.every(({ attributes }) => attributes.get('CONCURRENT_MANAGED_ACCESS'));
      if (!plain || !covered || !migrates) step.open = true;
      if (submits) submit(model, step, 'other', []);
    },
  };
}

const streamed = { needs: 'stream', submits: true } as const;

const copying = { ...streamed, mindsCurrent: true } as const;
const [linearly, inBoxes] = [submitting('copy', linearCopy), submitting('copy', boxCopy)];
const setting = submitting('memset', memset);

/** The forms without a stream can meet a capture on the per-thread stream, or on a green context's default one. */
export const transferCalls: readonly Semantics[] = [
  {
    functions: [
      'cuMemcpyAsync',
      'cuMemcpyAtoHAsync',
      'cuMemcpyDtoDAsync',
      'cuMemcpyDtoHAsync',
      'cuMemcpyHtoAAsync',
      'cuMemcpyHtoDAsync',
    ],
    ...copying,
    bind: linearly,
  },
  {
    functions: [
      'cuMemcpy',
      'cuMemcpyAtoA',
      'cuMemcpyAtoD',
      'cuMemcpyAtoH',
      'cuMemcpyDtoA',
      'cuMemcpyDtoD',
      'cuMemcpyDtoH',
      'cuMemcpyHtoA',
      'cuMemcpyHtoD',
      'cuMemcpyPeer',
      'cuMemcpyPeerAsync',
    ],
    ...copying,
    uncapturable: true,
    bind: linearly,
  },
  { functions: ['cuMemcpy2DAsync', 'cuMemcpy3DAsync'], ...copying, bind: inBoxes },
  {
    functions: ['cuMemcpy2D', 'cuMemcpy2DUnaligned', 'cuMemcpy3D', 'cuMemcpy3DPeer', 'cuMemcpy3DPeerAsync'],
    ...copying,
    uncapturable: true,
    bind: inBoxes,
  },
  { functions: ['cuMemcpy3DBatchAsync', 'cuMemcpyBatchAsync'], ...copying, bind: submitting('copy', batchCopy) },
  {
    functions: [
      'cuMemsetD16Async',
      'cuMemsetD2D16Async',
      'cuMemsetD2D32Async',
      'cuMemsetD2D8Async',
      'cuMemsetD32Async',
      'cuMemsetD8Async',
    ],
    ...streamed,
    bind: setting,
  },
  {
    functions: ['cuMemsetD16', 'cuMemsetD2D16', 'cuMemsetD2D32', 'cuMemsetD2D8', 'cuMemsetD32', 'cuMemsetD8'],
    ...streamed,
    uncapturable: true,
    bind: setting,
  },
  {
    functions: [
      'cuMemDiscardAndPrefetchBatchAsync',
      'cuMemDiscardBatchAsync',
      'cuMemPrefetchAsync',
      'cuMemPrefetchBatchAsync',
    ],
    ...streamed,
    uncapturable: true,
    bind: hint,
  },
  { functions: ['cuStreamAttachMemAsync'], ...streamed, uncapturable: true, unsafe: true, bind: hint },
  { functions: ['cuMemAdvise'], needs: 'context', unsafe: true, bind: hint },
];
