import type { Rule } from './rule.js';
import { creation, freeFunction, nameOf, thing } from './words.js';

export const mismatchedFree: Rule = {
  id: 'mismatched-free',
  severity: 'error',
  summary: 'Memory is freed with the wrong function for its kind',
  watch: (scene) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'mismatched-free') return;
      const { allocation } = violation;
      const right = freeFunction(allocation);
      scene.report({
        call,
        message: `${nameOf(scene, call)} is given ${thing(allocation)}, which ${right ? `must go to ${right}` : 'cannot be freed'}.`,
        hint: right
          ? `Call ${right} for it. Where one routine frees several kinds of memory, keep the kind with the pointer.`
          : 'Do not free it: it lives as long as its module.',
        related: [creation(allocation)],
        about: [allocation],
      });
    },
  }),
};
