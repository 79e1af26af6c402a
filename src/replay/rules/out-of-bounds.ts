import { counted } from '../../base/units.js';
import { Mistakes } from './mistakes.js';
import type { Rule } from './rule.js';
import { creation, nameOf, nounOf } from './words.js';

export const outOfBounds: Rule = {
  id: 'out-of-bounds',
  severity: 'error',
  summary: 'A copy or a memset runs past the end of an allocation',
  watch(checker) {
    const overruns = new Mistakes<number>();
    return {
      allDomains: true,
      violated({ call }, violation) {
        if (violation.kind !== 'out-of-bounds') return;
        const { allocation, address, size, use } = violation;
        const offset = address > allocation.handle ? ` at offset ${address - allocation.handle}` : '';
        const excess = counted(address + size - allocation.end, 'byte');
        checker.report({
          call,
          message: `${nameOf(checker, call)} ${use === 'read' ? 'reads' : 'writes'} ${counted(size, 'byte')}${offset} of ${nounOf(allocation)} that is ${counted(allocation.size, 'byte')} long, ending ${excess} past its end.`,
          hint: 'Compare the size and the offset here with those of the allocation: elements taken for bytes, or a pitch for a width, are the usual causes.',
          related: [creation(allocation)],
          // One wrong size spoils the upload and the download alike.
          about: [overruns.of(allocation, address + size)],
        });
      },
    };
  },
};
