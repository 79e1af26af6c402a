import { isInLibrary } from './libraries.js';
import { fixFor } from './stalls/fixes.js';
import { stallLinks, stallRule, waitedFor } from './stalls/stall-rule.js';

export const lazyLoadStall = stallRule(
  'lazy-load-stall',
  'A first launch or a module load waits for running kernels',
  (checker, stall) => {
    if (stall.kind !== 'load') return undefined;
    return {
      reason: `${waitedFor(checker, stall)}, because ${stall.step.work ? 'a first launch loads its kernel, and ' : ''}loading code waits for all streams`,
      hint: fixFor(checker, stall),
      related: stallLinks(checker, stall),
      unproven: isInLibrary(checker, stall.step.call),
    };
  },
);
