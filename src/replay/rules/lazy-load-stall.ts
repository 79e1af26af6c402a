import { isInLibrary } from './libraries.js';
import { cureFor } from './stalls/cures.js';
import { stallLinks, stallRule, waitedFor } from './stalls/stall-rule.js';

export const lazyLoadStall = stallRule(
  'lazy-load-stall',
  'A first launch or a module load waits for running kernels',
  (scene, stall) => {
    if (stall.kind !== 'load') return undefined;
    return {
      reason: `${waitedFor(scene, stall)}, because ${stall.step.work ? 'a first launch loads its kernel, and ' : ''}loading code waits for all streams`,
      hint: cureFor(stall),
      related: stallLinks(scene, stall),
      unproven: isInLibrary(scene, stall.step.call),
    };
  },
);
