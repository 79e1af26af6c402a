import { CallDescriber } from '../describe.js';
import type { Rule } from './rule.js';
import { actor, capitalised } from './words.js';

export const useAfterFork: Rule = {
  id: 'use-after-fork',
  severity: 'error',
  summary: 'CUDA is used in the child of a process that had initialised it',
  watch: (checker) => ({
    violated({ call, byRuntime }, violation) {
      if (violation.kind !== 'forked' || (!byRuntime && call.fn.traits.probesDriver)) return;
      const { inheritance } = checker;
      const culprit = inheritance && new CallDescriber(inheritance.process).nameOf(inheritance.call);
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} is called in a forked child, whose parent had already initialised CUDA${culprit ? ` with ${culprit}` : ''}.`,
        hint: "Fork before the parent's first CUDA call (even counting devices is one), or start workers with exec: in Python, the 'spawn' method.",
        related: [inheritance && { role: 'earlier', label: 'the parent initialised the driver here', ...inheritance }],
        about: [checker.process],
      });
    },
  }),
};
