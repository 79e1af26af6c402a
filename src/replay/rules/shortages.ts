/** A request for memory that was refused, and what stood in its way. */
import { least, sum } from '../../base/collections.js';
import { arg, type Call, exactArg } from '../../trace/call.js';
import { fieldOf, inputOf } from '../../trace/params.js';
import { type Fragments, fragmentsOf } from '../memory/fragments.js';
import type { HeldKind } from '../memory/holdings.js';
import { totalsOf } from '../memory/lines.js';
import type { MemorySurvey, SurveyedLine } from '../memory/survey.js';
import { OUT_OF_MEMORY } from '../model/codes.js';
import type { Step } from '../model/view.js';
import type { FailedAllocation } from './failed-allocations.js';
import type { Checker } from './rule.js';

const pinningFunctions: ReadonlySet<string> = new Set(['cuMemAllocHost', 'cuMemHostAlloc', 'cuMemHostRegister']);

/** PyTorch's cudaMallocAsync backend reports no refusal, but asks how much is free for the text of its exception. */
const ASYNC_BACKEND_ALLOCATION = /CudaMallocAsync::.*\b(mallocAsync|allocate|raw_alloc\w*)\(/;

/** From this share of all that the process has, a growing line or scattered free room is taken for the cause. */
const TELLING_SHARE = 0.1;

export function isRefusal({ fn, result }: Call): boolean {
  return fn.domain.cudaResults ? result === OUT_OF_MEMORY : result !== 0 && fn.traits.allocates === true;
}

/** For a call of cuMemGetInfo. */
export function isSilentRefusal({ describer }: Checker, { site }: Call): boolean {
  return describer.stacks.stack(site).some((frame) => ASYNC_BACKEND_ALLOCATION.test(frame.function ?? ''));
}

/** 0 where the call does not say. */
export function requestedBy(call: Call): number {
  return call.fn.traits.allocates ? arg(call, inputOf(call.fn, 'size')) : 0;
}

export type Cause =
  | { readonly kind: 'size'; readonly isNegative: boolean }
  | { readonly kind: 'fragments'; readonly fragments: Fragments }
  | { readonly kind: 'growth'; readonly line: SurveyedLine }
  | { readonly kind: 'others' | 'holders' };

export interface Shortage {
  readonly size: number;
  readonly kind: HeldKind;
  readonly device: number;
  /** Who said no: the driver for the device or the host, the driver for a pool's maxSize, or an allocator for its cap. */
  readonly limit: 'driver' | 'pool' | 'cap';
  /** All the memory of the device or the pool; undefined for the host. */
  readonly capacity: number | undefined;
  readonly held: number;
  readonly cached: number;
  /** At least this much of a full device is not in this process's allocations. */
  readonly elsewhere: number;
  readonly lines: readonly SurveyedLine[];
  readonly cause: Cause;
}

/** Only where the pool's creation set one. */
function poolLimitOf({ subject }: Step): number {
  const created = subject?.type === 'pool' ? subject.created : undefined;
  return created ? arg(created, fieldOf(created.fn, 'maxSize')) : 0;
}

/** `survey` stands at the failure's last call. */
export function shortageOf(checker: Checker, { steps }: FailedAllocation, survey: MemorySurvey): Shortage {
  const [first, last] = [steps[0], steps.at(-1) ?? steps[0]];
  const told = last.call.fn.domain.reported ? survey.model.blocks.latestFailure : undefined;
  const size = told?.size ?? requestedBy(first.call);
  const kind = pinningFunctions.has(first.call.fn.name) ? 'pinned' : 'device';
  const device = kind === 'pinned' ? 0 : (told?.device ?? first.home?.device?.ordinal ?? 0);
  const kinds: HeldKind[] = kind === 'pinned' ? [kind] : [kind, 'managed'];
  const balances = survey.ledger.statement().balances.filter(({ account }) => account.device === device);
  const { held, cached } = totalsOf(balances, kinds);
  const lines = survey.lines().filter(({ account }) => account.device === device && kinds.includes(account.kind));

  const poolLimit = poolLimitOf(first);
  const inPools = survey.model.memory.bytes.pool;
  const byDriver = first.call.fn.domain.cudaResults && first.failed;
  const limit = !byDriver ? 'cap' : poolLimit > 0 && inPools + size > poolLimit ? 'pool' : 'driver';
  const total = kind === 'pinned' ? undefined : checker.process.devices[device]?.memory || undefined;
  const free = told?.deviceFree ?? (size || Number.POSITIVE_INFINITY);
  // Managed memory gives way, and so explains none of a full device.
  const own = sum(Object.values(totalsOf(balances, ['device'])), Number);
  const elsewhere = limit === 'driver' && total ? Math.max(0, total - own - free) : 0;
  const facts = {
    size,
    kind,
    device,
    limit,
    capacity: limit === 'pool' ? poolLimit : total,
    held,
    cached,
    elsewhere,
    lines,
  } as const;
  const fragments = fragmentsOf(survey.model.blocks, checker.describer.stacks, device);
  return { ...facts, cause: causeOf(facts, first.call, fragments) };
}

/** Of the things that would have made room, the one that would have made the most. */
function causeOf(facts: Omit<Shortage, 'cause'>, call: Call, fragments: Fragments): Cause {
  const { size, kind, capacity, held, cached, elsewhere, lines } = facts;
  const isNegative = size >= 2 ** 63 && exactArg(call, inputOf(call.fn, 'size')) >> 63n === 1n;
  if (isNegative || size > (capacity ?? 2 ** 44)) return { kind: 'size', isNegative };
  const floor = TELLING_SHARE * (held + cached);
  const line = lines.find(({ growth }) => growth);
  const isScattered = kind === 'device' && size > fragments.largest && fragments.free >= size;
  const candidates: [Cause, number][] = [
    [{ kind: 'fragments', fragments }, isScattered ? fragments.free : 0],
    [{ kind: 'others' }, elsewhere > held + cached ? elsewhere : 0],
  ];
  if (line) candidates.push([{ kind: 'growth', line }, line.bytes]);
  const telling = candidates.filter(([, bytes]) => bytes > floor);
  return least(telling, ([, bytes]) => -bytes)?.[0] ?? { kind: 'holders' };
}
