import type { AccessKind } from '../model/state/accesses.js';
import type { Rule } from './rule.js';
import { actor, capitalised, creation, inApiOf, link, nounOf, streamName, threadName, workName } from './words.js';

const verbs: Readonly<Record<AccessKind, string>> = {
  read: 'reads',
  write: 'writes',
  argument: 'is given',
  alloc: 'allocates',
  free: 'frees',
};

export const streamRace: Rule = {
  id: 'stream-race',
  severity: 'error',
  summary: 'Two streams use the same bytes, one to write or free them, and nothing orders the two',
  needs: 'sinceCause',
  watch: (checker) => ({
    violated({ call, stream, work }, violation) {
      if (violation.kind !== 'race') return;
      const { use, other } = violation;
      const [record, wait] = [
        inApiOf(call, 'cudaEventRecord', 'cuEventRecord'),
        inApiOf(call, 'cudaStreamWaitEvent', 'cuStreamWaitEvent'),
      ];
      const earlier = `${workName(checker, other.work)} on ${streamName(other.work.stream)}`;
      const mixesDefault = [stream?.kind, other.work.stream.kind].includes('legacy');
      checker.report({
        call,
        severity: use.kind === 'argument' || other.kind === 'argument' ? 'warning' : 'error',
        message: `${capitalised(actor(checker, call))}${stream ? ` on ${streamName(stream)}` : ''} ${verbs[use.kind]} ${nounOf(use.allocation)} that ${earlier} ${verbs[other.kind]}, and nothing orders the two.`,
        hint: stream
          ? `Put both on one stream, or order them with ${record} and ${wait}.${mixesDefault ? ' The default stream does not order non-blocking ones: is a stream argument missing?' : ''}`
          : 'A plain free of pool memory waits for nothing. Free it asynchronously on the stream that uses it, or synchronise first.',
        related: [
          link(
            'conflicts-with',
            `the other access is submitted here, by ${threadName(other.work.call)}`,
            other.work.call,
          ),
          other.kind === 'alloc' ? undefined : creation(use.allocation),
        ],
        about: [other.work, work],
      });
    },
  }),
};
