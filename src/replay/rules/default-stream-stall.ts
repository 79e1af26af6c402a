import type { Call } from '../../trace/call.js';
import type { Memory } from '../model/memory.js';
import type { Work } from '../model/order.js';
import { stallRule, workLinks, worksName } from './stalls/stall-rule.js';
import { inApiOf, streamName } from './words.js';

/** Whether the copy moves memory that the work was given: then waiting for that work is what the program meant. */
function sharesMemory(memory: Memory, copy: Call, { call }: Work): boolean {
  const pointersOf = ({ fn, args }: Call): number[] => args.filter((_, slot) => fn.params[slot]?.type === 'pointer');
  const given = [...pointersOf(call), ...call.items];
  return pointersOf(copy).some((address) => {
    const base = memory.liveAt(address)?.handle;
    return base !== undefined && given.some((pointer) => pointer === address || pointer === base);
  });
}

export const defaultStreamStall = stallRule(
  'default-stream-stall',
  'A call on the legacy default stream waits for another stream',
  (scene, { step, kind, works, unrelated }) => {
    const { call, stream } = step;
    if (stream?.kind !== 'legacy' || !kind) return undefined;
    const others = kind === 'synchronise' ? unrelated : works.filter((work) => work.stream !== stream);
    const [first] = others;
    if (!first) return undefined;
    if (kind === 'copy') {
      // Its own stream's kernels may have been all that it waited for.
      const hasOwn = works.some((work) => work.stream === stream && work.kind !== 'copy' && work.kind !== 'memset');
      if (hasOwn || others.every((work) => sharesMemory(scene.model.memory, call, work))) return undefined;
    }
    return {
      reason: `for ${worksName(scene, others)} on ${streamName(first.stream)}, because the legacy default stream waits for every blocking stream`,
      hint: `Use the asynchronous form on a stream of your own; or create the other streams with ${inApiOf(call, 'cudaStreamNonBlocking', 'CU_STREAM_NON_BLOCKING')}, or compile with --default-stream per-thread.`,
      related: workLinks(scene, others),
    };
  },
);
