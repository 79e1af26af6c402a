import { DEINITIALIZED } from '../model/codes.js';
import type { Step } from '../model/step.js';
import type { Rule } from './rule.js';
import { actor, capitalised } from './words.js';

export const callAfterShutdown: Rule = {
  id: 'call-after-shutdown',
  severity: 'warning',
  summary: 'CUDA is called after the runtime or the driver has unloaded',
  watch(scene) {
    function judge({ call }: Step): void {
      if (call.result !== DEINITIALIZED) return;
      // CUDA's own libraries tidy up this late as a matter of course, and nobody can act on that.
      const isUsers = scene.describer.stacks.isUsers(call.site);
      scene.report({
        call,
        severity: isUsers ? 'warning' : 'note',
        message: `${capitalised(actor(scene, call))} is called while the process exits, after CUDA has shut down.`,
        hint: 'Static destructors and exit handlers can run after those of CUDA. Release what you hold before main returns, or leave it to the driver.',
        about: [isUsers ? scene.model : scene.model.contexts],
      });
    }
    return { violated: judge, failed: judge };
  },
};
