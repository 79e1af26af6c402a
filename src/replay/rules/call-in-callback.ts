import type { Rule } from './rule.js';
import { actor, capitalised, link, resultWords, threadName } from './words.js';

export const callInCallback: Rule = {
  id: 'call-in-callback',
  severity: 'error',
  summary: 'CUDA is called inside a host callback',
  watch: (scene) => ({
    violated({ call, thread, failed, returned }, violation) {
      if (violation.kind !== 'in-callback') return;
      const enqueue = thread.callback;
      const fate = failed
        ? `it fails with ${resultWords(call)}`
        : returned
          ? 'it happens to succeed'
          : 'it never returned';
      scene.report({
        call,
        message: `${capitalised(actor(scene, call))} is called inside a host callback, where CUDA allows no calls; ${fate}.`,
        hint: 'Let the callback only signal a thread of your own, and make the call there. Mind destructors that run in the callback.',
        related: [enqueue && link('began', `the callback was enqueued here, by ${threadName(enqueue)}`, enqueue)],
        about: [enqueue],
      });
    },
  }),
};
