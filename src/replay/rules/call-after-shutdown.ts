import { DEINITIALIZED } from '../model/codes.js';
import type { Step } from '../model/view.js';
import type { Rule } from './rule.js';
import { actor, capitalised } from './words.js';

export const callAfterShutdown: Rule = {
  id: 'call-after-shutdown',
  severity: 'warning',
  summary: 'CUDA is called after the runtime or the driver has unloaded',
  watch(checker) {
    function judge({ call }: Step): void {
      // Frameworks and CUDA's own libraries tidy up this late as a matter of course, and nobody can act on that.
      if (call.result !== DEINITIALIZED || !checker.describer.stacks.isUsers(call.site)) return;
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} is called while the process exits, after CUDA has shut down.`,
        hint: 'Static destructors and exit handlers can run after those of CUDA. Release what you hold before main returns, or leave it to the driver.',
        about: [checker.model],
      });
    }
    return { violated: judge, failed: judge };
  },
};
