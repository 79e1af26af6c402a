/** Collectives, sends and receives taking their places in their channels. */
import type { Model } from './model.js';
import type { Channel, Issued, Operation } from './state/communicators.js';
import type { GraphNode } from './state/graphs.js';
import type { Step } from './step.js';

export function issue({ call }: Step, operation: Operation, sequence: number): Issued {
  operation.channel.issued = sequence;
  return { operation, sequence, by: call, end: undefined, isDeferred: false };
}

/** Issues the operations of a graph that is launched. The launch's items say where each channel then stands. */
export function launchOperations({ communicators }: Model, step: Step, nodes: readonly GraphNode[]): void {
  const { call, work } = step;
  const operations = nodes.flatMap(({ operation }) => operation ?? []);
  const held = new Map<Channel, number>();
  for (const { channel } of operations) held.set(channel, (held.get(channel) ?? 0) + 1);
  for (let at = 0; at + 2 < call.items.length; at += 3) {
    const [handle, number, sequence] = call.items.slice(at, at + 3) as [number, number, number];
    const communicator = communicators.byHandle.get(handle);
    if (communicator && step.failed) communicator.brokenBy ??= call;
    if (!communicator || communicator.brokenBy) continue;
    const channel = communicator.channel(number);
    channel.issued = Math.max(0, sequence - (held.get(channel) ?? 0));
  }
  step.issued = operations
    .filter(({ channel: { communicator } }) => !communicator.brokenBy && !communicator.left)
    .map((operation) => ({ ...issue(step, operation, operation.channel.issued + 1), end: work }));
}
