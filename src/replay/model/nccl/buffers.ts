/** The bytes that an operation reads and writes. */
import { elementBytes } from '../../../api/nccl.js';
import type { OperationKind } from '../../../api/traits.js';
import { arg, slotOf } from '../../../trace/call.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import { useOf } from '../races.js';
import type { Operation } from '../state/communicators.js';
import type { Use } from '../state/memory.js';
import type { Step } from '../step.js';
import { bindBlocks } from '../tensors.js';

/** How many times `count` a buffer holds: once, once for each rank, or either of these on the root alone. */
type Extent = 'none' | 'one' | 'all' | 'oneAtRoot' | 'allAtRoot' | 'oneElsewhere';

const extents: Readonly<Record<OperationKind, readonly [read: Extent, written: Extent]>> = {
  allReduce: ['one', 'one'],
  reduce: ['one', 'oneAtRoot'],
  reduceScatter: ['all', 'one'],
  broadcast: ['oneAtRoot', 'one'],
  allGather: ['one', 'all'],
  allToAll: ['all', 'all'],
  gather: ['one', 'allAtRoot'],
  scatter: ['allAtRoot', 'one'],
  send: ['one', 'none'],
  receive: ['none', 'one'],
};

/** States that the buffer must lie in live memory. NCCL does not look, so it accepts the call all the same. */
function checkBuffer(model: Model, step: Step, use: 'read' | 'write', address: number, size: number): Use | undefined {
  const allocation = size > 0 ? model.memory.at(address) : undefined;
  // Host addresses can come back as ordinary memory.
  if (!allocation || allocation.uncertain || (allocation.ending && allocation.onHost)) return undefined;
  if (allocation.ending) {
    isDead(step, allocation);
    step.violate({ kind: 'dead-memory', allocation, address, use, outcome: 'accepts' });
    return undefined;
  }
  // Mappings that adjoin make one range.
  if (address + size <= allocation.end || allocation.kind === 'mapped')
    return useOf(use, allocation, address, address + size);
  step.violate({ kind: 'out-of-bounds', allocation, address, size, use, outcome: 'accepts' });
  return undefined;
}

export function checkBuffers(model: Model, step: Step, operation: Omit<Operation, 'uses'>): Use[] {
  const { call, kind, count, datatype, root, channel } = operation;
  const { rank, size } = channel.communicator;
  const [source, destination] = [
    arg(call, slotOf(call.fn, 'sendbuff', 'buff')),
    arg(call, slotOf(call.fn, 'recvbuff', 'buff')),
  ];
  const atRoot = Number(root === rank);
  const times = { none: 0, one: 1, all: size, oneAtRoot: atRoot, allAtRoot: atRoot * size, oneElsewhere: 1 - atRoot };
  const [read, written] = extents[kind];
  // The root of a broadcast in place only reads.
  const changed = kind === 'broadcast' && source === destination ? 'oneElsewhere' : written;
  const bytes = size > 0 ? count * (elementBytes[datatype] ?? 0) : 0;
  const uses = [
    checkBuffer(model, step, 'write', destination, bytes * times[changed]),
    checkBuffer(model, step, 'read', source, bytes * times[read]),
  ].flatMap((use) => use ?? []);
  bindBlocks(model, step, uses);
  return uses;
}
