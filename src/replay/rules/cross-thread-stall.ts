import { fixFor } from './stalls/fixes.js';
import { blockerLinks, stallRule, waitedFor, workLinks, worksName } from './stalls/stall-rule.js';
import { threadName } from './words.js';

export const crossThreadStall = stallRule(
  'cross-thread-stall',
  "A call waits for another thread's unrelated work, or behind its blocked call",
  (checker, stall) => {
    const { kind, works, unrelated, blocker, mayBeOwnWork } = stall;
    const [first] = unrelated;
    if (blocker && !kind) {
      return {
        reason: waitedFor(checker, stall),
        hint: `The fix is at the blocked call on ${threadName(blocker.step.call)}. ${fixFor(checker, blocker)}`,
        related: blockerLinks(checker, blocker),
      };
    }
    if (!first || kind === 'copy') return undefined;
    const alone = unrelated.every(({ call }) => call.thread === first.call.thread);
    const suspects = kind === 'synchronise' && !mayBeOwnWork ? unrelated : works;
    const scope = kind === 'synchronise' ? 'it waits' : 'the driver makes it wait';
    return {
      reason: `for ${mayBeOwnWork ? 'its own work and ' : ''}${worksName(checker, unrelated)} of ${alone ? threadName(first.call) : 'other threads'}, because ${scope} for every stream`,
      hint: fixFor(checker, stall),
      related: [...workLinks(checker, suspects), blocker && blockerLinks(checker, blocker)[0]],
    };
  },
);
