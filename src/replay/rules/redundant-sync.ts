import type { Call } from '../../trace/call.js';
import type { ThreadState } from '../model/contexts.js';
import type { Step } from '../model/step.js';
import type { Draft, Rule } from './rule.js';
import { link, nameOf } from './words.js';

const WARNING_COUNT = 100;

/** A thread's latest synchronise, and how much work the process had submitted by then. */
interface Previous {
  call: Call | undefined;
  sequence: number;
}

export const redundantSync: Rule = {
  id: 'redundant-sync',
  severity: 'warning',
  summary: 'A synchronise follows another with nothing queued between them (a note below 100 repeats)',
  restsOnAbsence: true,
  grade: ({ count }) => (count >= WARNING_COUNT ? 'warning' : 'note'),
  watch(scene) {
    const { order } = scene.model;
    const previous = new WeakMap<ThreadState, Previous>();
    const wordsBySite = new Map<number, Omit<Draft, 'call'>>();

    /** Whether all that the call waits for was complete when the previous one returned. */
    function isRedundant({ awaited = [], stream }: Step, { sequence }: Previous): boolean {
      const isComplete = awaited.every((point) => point.sequence <= point.stream.completed && point.after.length === 0);
      return isComplete && (stream ? stream.submitted <= sequence : order.sequence === sequence);
    }

    function report(call: Call, earlier: Call): void {
      const words = wordsBySite.get(call.site) ?? {
        message: `${nameOf(scene, call)} has nothing to wait for: no work was queued for it since the ${nameOf(scene, earlier)} before it.`,
        hint: 'Remove one of the two.',
        related: [link('earlier', 'the thread had already synchronised here', earlier)],
      };
      wordsBySite.set(call.site, words);
      scene.report({ ...words, call, stalledNs: call.end - call.start });
    }

    return {
      functions: /^cu((Stream|Ctx|Event)Synchronize|EventRecord(WithFlags)?|StreamWaitEvent)$/,
      entered(step) {
        const { call, thread } = step;
        const last = previous.get(thread) ?? { call: undefined, sequence: 0 };
        previous.set(thread, last);
        const waits = call.fn.name.endsWith('Synchronize') && step.succeeded && step.awaited !== undefined;
        if (waits && last.call && !step.open && isRedundant(step, last)) report(call, last.call);
        // A record or a wait is something queued, though it is no work.
        last.call = waits ? call : undefined;
        last.sequence = order.sequence;
      },
    };
  },
};
