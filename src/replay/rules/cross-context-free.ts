import { isAllocation } from '../model/view.js';
import { named, type Rule } from './rule.js';
import { creation, nameOf, thing } from './words.js';

export const crossContextFree: Rule = {
  id: 'cross-context-free',
  severity: 'note',
  summary: 'Memory is freed from another live context, which is legal',
  watch: (checker) => ({
    functions: named('cuMemFree', 'cuMemFreeHost'),
    returned({ call, subject, context, succeeded }) {
      if (!succeeded || !isAllocation(subject) || subject.kind === 'pool' || subject.uncertain) return;
      const owner = subject.context;
      if (!owner || !context || context.root === owner || context.kind === 'adopted') return;
      checker.report({
        call,
        message: `${nameOf(checker, call)} frees ${thing(subject)} of context ${owner.id} while context ${context.id} is current, which is legal: under unified addressing the driver finds the owner from the pointer.`,
        hint: `Nothing needs changing, as long as context ${owner.id} is always still alive at this point.`,
        related: [creation(subject)],
      });
    },
  }),
};
