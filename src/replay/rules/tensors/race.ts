/** The words for a race on a tensor. Which call is missing depends on whose stream the allocator takes it to be on. */
import {
  type AccessKind,
  type Allocation,
  isBlock,
  type Stream,
  type ViolationOf,
  type Work,
} from '../../model/view.js';
import type { Checker, Draft } from '../rule.js';
import { capitalised, link, workName } from '../words.js';
import { apiOf, nounIn, plainStreamName, type TensorApi, tensorName } from './words.js';

type Race = ViolationOf<'race'>;

const verbs: Readonly<Record<AccessKind, readonly [present: string, ongoing: string]>> = {
  read: ['reads', 'reading'],
  write: ['writes', 'writing'],
  output: ['writes', 'writing'],
  argument: ['is given', 'using'],
  boundary: ['is given', 'using'],
  alloc: ['allocates', 'allocating'],
  free: ['frees', 'freeing'],
};

/** `waiter` and `earlier` are names of streams. */
function waitCure(api: TensorApi, waiter: string, earlier: string): string {
  const how = {
    python: 'wait_stream, or with wait_event for an event that is recorded after that work',
    libtorch: 'a CUDAEvent that is recorded after that work, and its block()',
    pool: 'cudaEventRecord and cudaStreamWaitEvent',
  }[api];
  return `Before this line, make ${waiter} wait for ${earlier} with ${how}.`;
}

function recordCure(api: TensorApi, user: string, home: string): string {
  const keep = `keep it alive until ${home} has waited for that work`;
  if (api === 'pool') return `Give the block back on the stream that used it last, or ${keep}.`;
  const name = api === 'python' ? 'record_stream' : 'CUDACachingAllocator::recordStream';
  return `The allocator knows only of the stream on which a tensor was made. Call ${name} on the tensor with ${user} before it is dropped, or ${keep}.`;
}

/** Without the allocator's word, a block's stream is that of the work which filled it. */
function isAtHome(former: Allocation, stream: Stream): boolean {
  const home = isBlock(former) ? former.stream : undefined;
  if (home) return home === stream;
  const logs = former.log ? [former.log, ...(former.log.others ?? [])] : [];
  return logs.length === 1 && former.log?.accesses.some(({ kind }) => kind === 'write' || kind === 'output') === true;
}

function nameOfWork(checker: Checker, work: Work): string {
  return `${work.kind === 'copy' ? 'a copy' : workName(checker, work)} on ${plainStreamName(work.stream)}`;
}

function unordered(checker: Checker, work: Work, tensor: Allocation, { use, other }: Race): Draft {
  const api = apiOf(checker, tensor);
  const [own, others] = [plainStreamName(work.stream), plainStreamName(other.work.stream)];
  return {
    call: work.call,
    message: `${capitalised(nameOfWork(checker, work))} ${verbs[use.kind][0]} ${tensorName(api, tensor)} that ${nameOfWork(checker, other.work)} may still be ${verbs[other.kind][1]}.`,
    hint: waitCure(api, own, others),
    related: [
      link('conflicts-with', 'the work that is not waited for is queued here', other.work.call),
      other.kind === 'alloc' ? undefined : link('created', `the ${nounIn(api)} is allocated here`, tensor.created),
    ],
    about: [other.work, work],
  };
}

function reused(checker: Checker, work: Work, former: Allocation, { other }: Race): Draft {
  const api = apiOf(checker, former);
  const [own, others] = [plainStreamName(work.stream), plainStreamName(other.work.stream)];
  const noun = nounIn(api);
  return {
    call: work.call,
    message: `${capitalised(nameOfWork(checker, work))} is handed the memory of ${tensorName(api, former)} that was dropped while ${nameOfWork(checker, other.work)} may still be ${verbs[other.kind][1]} it.`,
    hint: isAtHome(former, other.work.stream)
      ? `A new ${noun} is ready only on the stream on which it is made. ${waitCure(api, own, others)} Or make the ${noun} on ${own}.`
      : recordCure(api, others, own),
    related: [
      link('conflicts-with', `the earlier ${noun} is used here`, other.work.call),
      link('destroyed', 'it is dropped here', former.ending?.call),
      link('created', 'it was allocated here', former.created),
    ],
    about: [former],
  };
}

/** Under the cudaMallocAsync backend, the free is work on the tensor's own stream. */
function freedEarly(checker: Checker, work: Work, tensor: Allocation, { other }: Race): Draft {
  const api = apiOf(checker, tensor);
  return {
    call: work.call,
    message: `${capitalised(tensorName(api, tensor))} is dropped, and its memory goes back to the pool while ${nameOfWork(checker, other.work)} may still be ${verbs[other.kind][1]} it.`,
    hint: recordCure(api, plainStreamName(other.work.stream), 'its own stream'),
    related: [
      link('conflicts-with', 'it is used here', other.work.call),
      link('created', 'it was allocated here', tensor.created),
    ],
    about: [tensor],
  };
}

export function tensorRace(checker: Checker, work: Work, tensor: Allocation, race: Race): Draft {
  const { use, other, former, doubt } = race;
  const draft = former
    ? reused(checker, work, former, race)
    : (use.kind === 'free' ? freedEarly : unordered)(checker, work, tensor, race);
  const isGuess = [use.kind, other.kind].some((kind) => kind === 'argument' || kind === 'output');
  if (!doubt) return { ...draft, severity: isGuess ? 'warning' : 'error' };
  return {
    ...draft,
    severity: doubt.likely ? 'note' : 'warning',
    hint: `If the host polls for the write that follows the other work, nothing is wrong. Otherwise: ${draft.hint}`,
    related: [...(draft.related ?? []), link('earlier', 'this write follows it, and the host can see it', doubt.call)],
    about: doubt.likely ? [] : (draft.about ?? []),
  };
}
