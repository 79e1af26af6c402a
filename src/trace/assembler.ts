import { BY_RUNTIME, type Call, type CallDetail, IN_CALLBACK, type KernelInfo, type Mark, type Range } from './call.js';
import type { Definitions, Thread } from './definitions.js';
import { limits } from './limits.js';
import { Damage } from './losses.js';
import type { Signature, Values } from './signature.js';

/** Mark.Kind in trace.proto. */
export const MarkKind = {
  threadExit: 0,
  threadName: 1,
  rangePush: 2,
  rangePop: 3,
  rangeStart: 4,
  rangeEnd: 5,
  callbackEnter: 6,
  callbackLeave: 7,
} as const;

/** What is open on one thread. */
export class Lane {
  /** The latest call at each depth below `depth`. */
  calls: Call[] = [];
  depth = 0;
  readonly pushed: { readonly range: Range; readonly domain: bigint }[] = [];
  /** Pushes past the limit, whose pops are to be ignored too. */
  excess = 0;
  range: Range | undefined = undefined;

  constructor(readonly thread: Thread) {}
}

/** What many calls have in common, with its ids looked up. */
export interface CallShape {
  readonly signature: Signature;
  readonly lane: Lane;
  readonly site: number;
  readonly context: number;
  readonly depth: number;
  readonly flags: number;
  readonly kernel: KernelInfo | undefined;
  readonly result: number;
}

/** Makes entries of one process's records, which must come in order of their start, whatever container they are in. */
export class Assembler {
  private index = 0;
  private readonly lanes = new Map<number, Lane>();
  private lastLane: Lane | undefined;
  private readonly started = new Map<bigint, Range>();

  constructor(private readonly definitions: Definitions) {}

  lane(threadId: number): Lane {
    if (this.lastLane?.thread.id === threadId) return this.lastLane;
    let lane = this.lanes.get(threadId);
    if (!lane) {
      const thread = this.definitions.threads.get(threadId);
      if (!thread) throw new Damage('a record names an undefined thread');
      lane = new Lane(thread);
      this.lanes.set(threadId, lane);
    }
    this.lastLane = lane;
    return lane;
  }

  signature(functionId: number): Signature {
    const signature = this.definitions.signatures.get(functionId);
    if (!signature) throw new Damage('a call names an undefined function');
    return signature;
  }

  /** A call is still of use without its stack or its kernel's name, so these are no damage when undefined. */
  site(id: number): number {
    return id <= this.definitions.siteCount ? id | 0 : 0;
  }

  kernel(id: number): KernelInfo | undefined {
    return id === 0 ? undefined : this.definitions.kernels.get(id);
  }

  call(shape: CallShape, values: Values, start: number, end: number, detail: CallDetail | undefined): Call {
    const { lane } = shape;
    if (shape.depth > limits.callDepth) throw new Damage(`calls are nested more than ${limits.callDepth} deep`);
    // Where the calls around this one were lost, it hangs on the deepest that is left, if that is still open.
    let depth = Math.min(shape.depth, lane.depth);
    while (depth > 0 && (lane.calls[depth - 1]?.end ?? 0) < start) depth--;
    const call: Call = {
      kind: 'call',
      index: this.index++,
      fn: shape.signature.fn,
      thread: lane.thread,
      context: shape.context,
      site: shape.site,
      start,
      end,
      result: shape.result,
      parent: depth > 0 ? lane.calls[depth - 1] : undefined,
      flags: shape.flags & (BY_RUNTIME | IN_CALLBACK),
      args: values.args,
      items: values.items,
      kernel: shape.kernel,
      range: lane.range,
      detail: detail ? { ...detail, ...values.detail } : values.detail,
    };
    lane.calls[depth] = call;
    lane.depth = depth + 1;
    return call;
  }

  /** Undefined for a mark that consumers do not see: a name, an unmatched end, a kind from a later recorder. */
  mark(kind: number, lane: Lane, start: number, textId: number, id: bigint, site: number): Mark | undefined {
    const { thread } = lane;
    const name = this.definitions.texts.get(textId) ?? '';
    switch (kind) {
      case MarkKind.threadExit:
        lane.calls = lane.calls.slice(0, lane.depth).filter(({ end }) => end >= start);
        lane.depth = lane.calls.length;
        return { kind: 'threadExit', thread, start };
      case MarkKind.threadName:
        thread.name = name || thread.name;
        return undefined;
      case MarkKind.rangePush:
        return push(lane, id, { name, thread, start, site, parent: lane.range });
      case MarkKind.rangePop:
        return pop(lane, id, start);
      case MarkKind.rangeStart: {
        if (this.started.size >= limits.startedRanges) return undefined;
        const range = { name, thread, start, site, parent: undefined };
        this.started.set(id, range);
        return { kind: 'rangeBegin', thread, start, range, pushed: false };
      }
      case MarkKind.rangeEnd: {
        const range = this.started.get(id);
        this.started.delete(id);
        return range && { kind: 'rangeEnd', thread, start, range, pushed: false };
      }
      case MarkKind.callbackEnter:
        return { kind: 'callbackEnter', thread, start, hostFunction: Number(id) };
      case MarkKind.callbackLeave:
        return { kind: 'callbackLeave', thread, start };
      default:
        return undefined;
    }
  }
}

function push(lane: Lane, domain: bigint, range: Range): Mark | undefined {
  if (lane.pushed.length >= limits.rangeDepth) {
    lane.excess++;
    return undefined;
  }
  lane.pushed.push({ range, domain });
  lane.range = range;
  return { kind: 'rangeBegin', thread: lane.thread, start: range.start, range, pushed: true };
}

/** Each NVTX domain has a stack of its own, so the range that ends need not be the innermost. */
function pop(lane: Lane, domain: bigint, start: number): Mark | undefined {
  if (lane.excess > 0) {
    lane.excess--;
    return undefined;
  }
  const at = lane.pushed.findLastIndex((open) => open.domain === domain);
  const range = lane.pushed[at]?.range;
  if (!range) return undefined;
  lane.pushed.splice(at, 1);
  lane.range = lane.pushed.at(-1)?.range;
  return { kind: 'rangeEnd', thread: lane.thread, start, range, pushed: true };
}

/** Results are small and not negative; anything else must not be mistaken for NO_RESULT. */
export function resultOf(word: number): number {
  return Math.min(word, 0x7fffffff) | 0;
}
