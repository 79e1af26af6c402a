import type { Rule } from './rule.js';
import { link, nameOf, threadName } from './words.js';

export const primaryContextImbalance: Rule = {
  id: 'primary-context-imbalance',
  severity: 'error',
  summary: 'A primary context is released without a retain, or from under another user',
  needs: 'sinceStart',
  needsOnlyKept: true,
  watch: (checker) => ({
    violated({ call, byRuntime }, violation) {
      // The runtime's own release can fail at exit, but only because the program took its reference.
      if (violation.kind !== 'unretained' || byRuntime) return;
      const { device, fromUnderRuntime } = violation;
      const history = device.history.filter((earlier) => earlier !== call).reverse();
      const state = fromUnderRuntime
        ? 'the only reference to it is the one that the runtime holds'
        : history.length > 0
          ? 'every retain of it has already been released'
          : 'nothing has retained it';
      checker.report({
        call,
        message: `${nameOf(checker, call)} releases the primary context of device ${device.ordinal}, but ${state}.`,
        hint: 'Release exactly once for each cuDevicePrimaryCtxRetain of your own that succeeded. The last release destroys all that any library has in that context.',
        // A call that takes a reference also hands out the context.
        related: history.map((earlier) =>
          earlier.fn.params.some(({ out }) => out)
            ? link('retained', `retained here, by ${threadName(earlier)}`, earlier)
            : link('earlier', `released here, by ${threadName(earlier)}`, earlier),
        ),
        about: [call],
      });
    },
  }),
};
