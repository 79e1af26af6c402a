import { cureFor } from './stalls/cures.js';
import { holderLinks, stallRule, waitedFor, workLinks, worksName } from './stalls/stall-rule.js';
import { threadName } from './words.js';

export const crossThreadStall = stallRule(
  'cross-thread-stall',
  "A call waits for another thread's unrelated work, or behind its blocked call",
  (checker, stall) => {
    const { kind, works, unrelated, holder, doubtful } = stall;
    const [first] = unrelated;
    if (holder && !kind) {
      return {
        reason: waitedFor(checker, stall),
        hint: `The cure is at the blocked call on ${threadName(holder.step.call)}. ${cureFor(holder)}`,
        related: holderLinks(checker, holder),
      };
    }
    if (!first || kind === 'copy') return undefined;
    const alone = unrelated.every(({ call }) => call.thread === first.call.thread);
    const suspects = kind === 'synchronise' && !doubtful ? unrelated : works;
    const scope = kind === 'synchronise' ? 'it waits' : 'the driver makes it wait';
    return {
      reason: `for ${doubtful ? 'its own work and ' : ''}${worksName(checker, unrelated)} of ${alone ? threadName(first.call) : 'other threads'}, because ${scope} for every stream`,
      hint: cureFor(stall),
      related: [...workLinks(checker, suspects), holder && holderLinks(checker, holder)[0]],
    };
  },
);
