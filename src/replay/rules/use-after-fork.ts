import { CallDescriber } from '../describe.js';
import type { Rule } from './rule.js';
import { actor, capitalised } from './words.js';

/** What the runtime's exit handlers do in every process, and what programs ask in order to learn that CUDA is unusable. */
const harmless =
  /^cu(Library|Module)Unload$|^cuDevicePrimaryCtx(Release|GetState)$|^cuCtx(GetCurrent|PushCurrent|PopCurrent|GetApiVersion)$/;

export const useAfterFork: Rule = {
  id: 'use-after-fork',
  severity: 'error',
  summary: 'CUDA is used in the child of a process that had initialised it',
  watch: (scene) => ({
    violated({ call, byRuntime }, violation) {
      if (violation.kind !== 'forked') return;
      const name = scene.describer.nameOf(call);
      if (harmless.test(call.fn.name) && (byRuntime ? name === call.fn.name : call.fn.name.includes('Get'))) return;
      const { inheritance } = scene;
      const culprit = inheritance && new CallDescriber(inheritance.process).nameOf(inheritance.call);
      scene.report({
        call,
        message: `${capitalised(actor(scene, call))} is called in a forked child, whose parent had already initialised CUDA${culprit ? ` with ${culprit}` : ''}.`,
        hint: "Fork before the parent's first CUDA call (even counting devices is one), or start workers with exec: in Python, the 'spawn' method.",
        related: [inheritance && { role: 'earlier', label: 'the parent initialised the driver here', ...inheritance }],
        about: [scene.process],
      });
    },
  }),
};
