import { isDeviceHeap } from './device-heap.js';
import type { Rule } from './rule.js';
import { addressIn, nameOf } from './words.js';

export const freeDeviceHeap: Rule = {
  id: 'free-device-heap',
  severity: 'error',
  summary: 'The host frees memory that a kernel got from malloc or new',
  needs: 'sinceStart',
  needsOnlyKept: true,
  watch: (checker) => ({
    violated(step, violation) {
      if (violation.kind !== 'unknown-pointer' || violation.use !== 'free') return;
      if (!isDeviceHeap(checker, step, violation.address)) return;
      const { call } = step;
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given ${addressIn(call, violation.address)}, which lies in the device heap: a kernel got it from malloc or new, and the host cannot free that.`,
        hint: 'Free it in a kernel, with free or delete; or allocate it on the host and pass it to the kernel.',
      });
    },
  }),
};
