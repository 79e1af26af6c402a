import type { AccessKind, Stream } from '../model/view.js';
import type { Rule } from './rule.js';
import { TensorRaces } from './tensors/race.js';
import {
  actor,
  capitalised,
  creation,
  destruction,
  inApiOf,
  link,
  nounOf,
  ofDevice,
  streamName,
  threadName,
  workName,
} from './words.js';

const verbs: Readonly<Record<AccessKind, string>> = {
  read: 'reads',
  write: 'writes',
  argument: 'is given',
  output: 'writes',
  boundary: 'is given',
  alloc: 'allocates',
  free: 'frees',
};

export const streamRace: Rule = {
  id: 'stream-race',
  severity: 'error',
  summary: 'Two streams use the same bytes, one to write or free them, and nothing orders the two',
  needs: 'sinceCause',
  watch(checker) {
    const tensorRaces = new TensorRaces(checker);
    return {
      allDomains: true,
      violated({ call, stream, work }, violation) {
        if (violation.kind !== 'race') return;
        const { use, other, doubt } = violation;
        const tensor = use.tensor ?? use.allocation;
        if (tensor.isTensor && work && other.work !== work) {
          tensorRaces.report(work, tensor, violation);
          return;
        }
        if (other.work === work) {
          checker.report({
            call,
            message: `In ${actor(checker, call)}, one copy ${verbs[use.kind]} ${nounOf(use.allocation)} that another ${verbs[other.kind]}, and nothing orders the copies of a batch.`,
            hint: 'Put the copy that must come second in a later batch.',
            related: [creation(use.allocation)],
            about: [work],
          });
          return;
        }
        const spansDevices = stream !== undefined && stream.context.device !== other.work.stream.context.device;
        const placeOf = (each: Stream): string => streamName(each) + (spansDevices ? ofDevice(each) : '');
        const isProven = !doubt && use.kind !== 'argument' && other.kind !== 'argument';
        const polled = doubt ? 'If the host polls for that write before this call, nothing is wrong. Otherwise: ' : '';
        const [record, wait] = [
          inApiOf(call, 'cudaEventRecord', 'cuEventRecord'),
          inApiOf(call, 'cudaStreamWaitEvent', 'cuStreamWaitEvent'),
        ];
        // The later stream may well have been given the same handle.
        const isDestroyed = other.work.stream.ending !== undefined;
        const earlier = `${workName(checker, other.work)} on ${placeOf(other.work.stream)}${isDestroyed ? ', since destroyed,' : ''}`;
        const mixesDefault = [stream?.kind, other.work.stream.kind].includes('legacy');
        checker.report({
          call,
          severity: doubt?.likely ? 'note' : isProven ? 'error' : 'warning',
          message: `${capitalised(actor(checker, call))}${stream ? ` on ${placeOf(stream)}` : ''} ${verbs[use.kind]} ${nounOf(use.allocation)} that ${earlier} ${verbs[other.kind]}, and ${doubt ? 'no CUDA call' : 'nothing'} orders the two.`,
          hint:
            polled +
            (stream
              ? `Put both on one stream, or order them with ${record} and ${wait}.${mixesDefault ? ' The default stream does not order non-blocking ones: is a stream argument missing?' : ''}`
              : 'A plain free of pool memory waits for nothing. Free it asynchronously on the stream that uses it, or synchronise first.'),
          related: [
            link(
              'conflicts-with',
              `the other access is submitted here, by ${threadName(other.work.call)}`,
              other.work.call,
            ),
            isDestroyed ? destruction(other.work.stream, 'its stream, whose work goes on, was ') : undefined,
            link('earlier', 'it is followed by this write, which the host can see', doubt?.call),
            other.kind === 'alloc' ? undefined : creation(use.allocation),
          ],
          about: doubt?.likely ? [] : [other.work, work],
        });
      },
    };
  },
};
