/** Work entering streams, and being seen complete. */

import type { Model } from './model.js';
import { touch } from './races.js';
import type { GraphNode } from './state/graphs.js';
import type { Use } from './state/memory.js';
import { isDone } from './state/order.js';
import type { Point, WorkKind } from './state/resources.js';
import type { StateChange, Step } from './step.js';

/** Puts the step's work into its stream, or into the graph that the stream is capturing. */
export function submit(
  model: Model,
  step: Step,
  kind: WorkKind,
  uses: readonly Use[],
  children?: readonly GraphNode[],
): void {
  const { stream, call } = step;
  if (!stream || stream.ending || step.failed) return;
  const capture = model.captures.of(stream);
  if (capture) {
    capture.add(stream, { kind, call, uses, children });
    step.changes?.push({ kind: 'captured', stream });
    return;
  }
  const work = model.order.submit(stream, kind, call);
  stream.context.root.used = true;
  step.work = work;
  step.changes?.push({ kind: 'submitted', work });
  for (const use of uses) touch(step, work, use);
}

export function complete(model: Model, points: readonly Point[], changes: StateChange[] | undefined): void {
  for (const point of points) {
    if (!isDone(point)) changes?.push({ kind: 'completed', stream: point.stream });
    model.order.complete(point);
  }
}
