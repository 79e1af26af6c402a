import { CONTEXT_IS_DESTROYED } from '../model/codes.js';
import type { Context, Step } from '../model/view.js';
import { isRefusedUnforeseen } from './refusals.js';
import type { Rule } from './rule.js';
import { actor, capitalised, contextName, creation, destruction, endingVerb, link, upshot } from './words.js';

export const destroyedContext: Rule = {
  id: 'destroyed-context',
  severity: 'error',
  summary: 'A call installs or needs a context that no longer exists',
  watch(checker) {
    function report({ call, thread }: Step, context: Context, named: boolean): void {
      const placed = named ? undefined : thread.top?.placed;
      const relation = named ? 'is given' : 'needs the current context, but that is';
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} ${relation} ${contextName(context)}, which was ${endingVerb(context)}${upshot(call)}.`,
        hint:
          context.kind === 'primary'
            ? 'Hold a reference with cuDevicePrimaryCtxRetain for as long as you use the primary context, and retain it again after a reset.'
            : 'Destroying a context pops it only from the thread that does so. Let every thread finish with it and drop its saved handle first.',
        related: [
          destruction(context),
          placed === context.created ? undefined : link('switched', 'made current on this thread here', placed),
          creation(context),
        ],
        about: [context.ending?.call],
      });
    }
    return {
      violated(step, violation) {
        // Asking for its version is how a program tests whether a context is alive.
        if (violation.kind !== 'dead-context' || (step.call.fn.name === 'cuCtxGetApiVersion' && !step.byRuntime))
          return;
        report(step, violation.context, violation.named);
      },
      failed(step) {
        const { call, context } = step;
        if (call.result === CONTEXT_IS_DESTROYED && context?.ending && isRefusedUnforeseen(step))
          report(step, context, false);
      },
    };
  },
};
