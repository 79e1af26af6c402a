import { INVALID_CONTEXT } from '../model/codes.js';
import type { Step } from '../model/view.js';
import { isRefusedUnforeseen } from './refusals.js';
import type { Rule } from './rule.js';
import { actor, capitalised, link, threadName } from './words.js';

export const noCurrentContext: Rule = {
  id: 'no-current-context',
  severity: 'error',
  summary: 'A call needs a context, on a thread that has none',
  needs: 'sinceStart',
  needsOnlyKept: true,
  watch(checker) {
    function report({ call, thread }: Step): void {
      if (call.fn.traits.probesContext) return;
      const { lastSwitch } = thread;
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} needs a current context, and ${threadName(call)} ${lastSwitch ? 'no longer has one' : 'has never had one'}.`,
        hint: 'Contexts are current per thread. Call cuCtxSetCurrent or cuCtxPushCurrent on this thread first; with the runtime, cudaSetDevice does that.',
        related: [link('switched', 'the thread gave up its last context here', lastSwitch)],
        about: [lastSwitch ?? thread],
      });
    }
    return {
      violated(step, violation) {
        if (violation.kind === 'no-context') report(step);
      },
      failed(step) {
        if (step.call.result === INVALID_CONTEXT && !step.context && isRefusedUnforeseen(step)) report(step);
      },
    };
  },
};
