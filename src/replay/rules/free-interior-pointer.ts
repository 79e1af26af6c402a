import { counted } from '../../base/units.js';
import type { Rule } from './rule.js';
import { creation, nameOf, thing } from './words.js';

export const freeInteriorPointer: Rule = {
  id: 'free-interior-pointer',
  severity: 'error',
  summary: 'A free is given a pointer into the middle of an allocation',
  watch: (checker) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'interior-free') return;
      const { allocation, address } = violation;
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given a pointer ${counted(address - allocation.handle, 'byte')} into ${thing(allocation)}, not its first address.`,
        hint: 'Keep the pointer that the allocation returned, and free that one, once. A slice or an aligned offset cannot be freed by itself.',
        related: [creation(allocation)],
        about: [allocation],
      });
    },
  }),
};
