import { predecessorAt } from '../model/view.js';
import type { Rule } from './rule.js';
import { creation, destruction, link, nameOf, thing, threadName } from './words.js';

export const doubleFree: Rule = {
  id: 'double-free',
  severity: 'error',
  summary: 'Memory is freed a second time',
  watch: (checker) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'dead-memory' || violation.use !== 'free' || violation.allocation.kind === 'global')
        return;
      const { allocation } = violation;
      const [name, earlier] = [nameOf(checker, call), allocation.ending?.call];
      const predecessor = predecessorAt(allocation, allocation.handle);
      const first = predecessor?.ending?.call;
      // An address that the same lines allocate and free again and again, as in a loop, points to no stale pointer.
      const reused = first && earlier && predecessor.created?.site !== allocation.created?.site;
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given ${thing(allocation)} that was already freed${
          reused ? ', perhaps through a stale pointer to an earlier allocation at the same address' : ''
        }.`,
        hint: reused
          ? `Check whether the earlier free was meant for the allocation before this one: then it is the bug, and this ${name} only its victim. Set pointers to null when you free them.`
          : 'Give the allocation one owner, and set the pointer to null when you free it: freeing null does nothing.',
        related: [
          destruction(allocation, 'already '),
          creation(allocation),
          reused && !predecessor.lostWithContext
            ? link('earlier', `the earlier allocation at that address was freed here, by ${threadName(first)}`, first)
            : undefined,
          reused && predecessor.lostWithContext
            ? link('context-lost', 'the earlier allocation at that address died with its context here', first)
            : undefined,
          reused ? creation(predecessor, 'that earlier one was ') : undefined,
        ],
        about: [allocation],
      });
    },
  }),
};
