/** A copy between two devices that names no stream of its own is serialised with all work on both, and on the current one. */
import { arg, type FunctionInfo } from '../../../trace/call.js';
import { inputOf } from '../../../trace/params.js';
import type { Model } from '../model.js';
import type { Use } from '../state/memory.js';
import type { Context } from '../state/resources.js';
import type { Step } from '../step.js';
import { isOnHost } from './regions.js';

function deviceOf({ allocation: { actsAs, location, context } }: Use): number | undefined {
  return isOnHost(actsAs) || actsAs === 'managed' ? undefined : (location?.device ?? context?.device?.ordinal);
}

/**
 * For a function that copies. What it gives makes such a copy wait for those devices, and returns their contexts, whose
 * later work must wait in turn.
 */
export function peerOrdering(
  model: Model,
  fn: FunctionInfo,
): ((step: Step, uses: readonly Use[]) => Context[] | undefined) | undefined {
  const { contexts, order } = model;
  const named = [inputOf(fn, 'context'), inputOf(fn, 'context', 1)].filter((slot) => slot >= 0);
  const takesStream = inputOf(fn, 'stream') >= 0;
  if (named.length === 0 && model.process.devices.length === 1) return undefined;
  return (step, uses) => {
    const { stream, call } = step;
    if (!stream || (takesStream && stream.kind !== 'legacy') || step.failed || model.captures.of(stream))
      return undefined;
    const sides =
      named.length > 0 ? named.map((slot) => contexts.get(arg(call, slot))?.device?.ordinal) : uses.map(deviceOf);
    const crosses = sides.length === 2 && !sides.includes(undefined) && sides[0] !== sides[1];
    // cuMemcpyPeer is said to be so whichever devices it is given.
    if (!crosses && (takesStream || named.length === 0)) return undefined;
    const ordinals = [...sides, stream.context.device?.ordinal];
    const peers = contexts.all.filter(
      (context) => !context.ending && context.root === context && ordinals.includes(context.device?.ordinal),
    );
    for (const context of peers) order.wait(stream, order.markAll(context));
    return peers;
  };
}
