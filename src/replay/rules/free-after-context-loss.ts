import type { Rule } from './rule.js';
import { creation, destruction, endingVerb, nameOf, thing } from './words.js';

export const freeAfterContextLoss: Rule = {
  id: 'free-after-context-loss',
  severity: 'error',
  summary: 'Memory is freed after it died with its context',
  watch: (checker) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'dead-memory' || violation.use !== 'free' || !violation.allocation.lostWithContext) return;
      const { allocation } = violation;
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given ${thing(allocation)} that died when its context was ${endingVerb(allocation)}.`,
        hint: 'Free it before its context goes, or not at all: ending a context frees all that was allocated in it. Mind the order of destructors.',
        related: [destruction(allocation), creation(allocation)],
        about: [allocation.ending?.call],
      });
    },
  }),
};
