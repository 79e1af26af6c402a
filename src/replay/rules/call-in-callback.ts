import { arg, type Call, slotOf } from '../../trace/call.js';
import type { ThreadState } from '../model/view.js';
import { named, type Rule } from './rule.js';
import { actor, capitalised, link, resultWords, threadName } from './words.js';

export const callInCallback: Rule = {
  id: 'call-in-callback',
  severity: 'error',
  summary: 'CUDA is called inside a host callback',
  watch(checker) {
    /** By address, the latest call that named each host function: a graph's nodes are run without being enqueued. */
    const namedBy = new Map<number, Call>();
    const running = new WeakMap<ThreadState, Call | undefined>();
    return {
      functions: named(
        'cuGraphAddHostNode',
        'cuGraphAddNode',
        'cuGraphExecHostNodeSetParams',
        'cuGraphExecNodeSetParams',
        'cuGraphHostNodeSetParams',
        'cuGraphNodeSetParams',
        'cuLaunchHostFunc',
      ),
      entered({ call, failed }) {
        const address = arg(call, slotOf(call.fn, 'fn', 'nodeParams.fn', 'nodeParams.host.fn'));
        if (address !== 0 && !failed) namedBy.set(address, call);
      },
      marked(mark, thread) {
        if (mark.kind === 'callbackEnter') running.set(thread, namedBy.get(mark.hostFunction));
      },
      violated({ call, thread, failed, returned }, violation) {
        if (violation.kind !== 'in-callback') return;
        const enqueue = thread.callback ?? running.get(thread);
        const fate = failed
          ? `it fails with ${resultWords(call)}`
          : returned
            ? 'it happens to succeed'
            : 'it never returned';
        checker.report({
          call,
          message: `${capitalised(actor(checker, call))} is called inside a host callback, where CUDA allows no calls; ${fate}.`,
          hint: 'Let the callback only signal a thread of your own, and make the call there. Mind destructors that run in the callback.',
          related: [enqueue && link('began', `the callback was enqueued here, by ${threadName(enqueue)}`, enqueue)],
          about: [enqueue],
        });
      },
    };
  },
};
