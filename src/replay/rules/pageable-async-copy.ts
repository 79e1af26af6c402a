import { libraryEntry } from './libraries.js';
import { fixFor, returnsToHost } from './stalls/fixes.js';
import { stallLinks, stallRule, waitedFor } from './stalls/stall-rule.js';

export const pageableAsyncCopy = stallRule(
  'pageable-async-copy',
  'An asynchronous copy blocks, because its host memory is not pinned',
  (checker, stall) => {
    if (stall.kind !== 'pageable') return undefined;
    const side = stall.step.transfer?.to === 'pageable' ? 'destination' : 'source';
    const isResult = returnsToHost(libraryEntry(checker, stall.step.call), stall);
    const why = isResult ? 'it returns its result to the host' : `its ${side} is pageable host memory`;
    return {
      reason: `${waitedFor(checker, stall)}, because ${why}`,
      hint: fixFor(checker, stall),
      related: stallLinks(checker, stall),
    };
  },
);
