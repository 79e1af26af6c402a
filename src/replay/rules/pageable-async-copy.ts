import { fixFor } from './stalls/fixes.js';
import { stallLinks, stallRule, waitedFor } from './stalls/stall-rule.js';

export const pageableAsyncCopy = stallRule(
  'pageable-async-copy',
  'An asynchronous copy blocks, because its host memory is not pinned',
  (checker, stall) => {
    if (stall.kind !== 'pageable') return undefined;
    const side = stall.step.transfer?.to === 'pageable' ? 'destination' : 'source';
    return {
      reason: `${waitedFor(checker, stall)}, because its ${side} is pageable host memory`,
      hint: fixFor(stall),
      related: stallLinks(checker, stall),
    };
  },
);
