/** The first pass over a process: which calls are made where, how often and by which threads. It needs no model. */
import { INVALID_CONTEXT, NOT_READY } from '../../replay/model/codes.js';
import { BY_RUNTIME, type Call, type FunctionInfo, NO_RESULT } from '../../trace/call.js';
import type { Cursor, ProcessTrace } from '../../trace/process.js';
import { Stopwatch } from '../variance/autotuning.js';
import { type Caller, Callers } from './callers.js';
import { stableName } from './names.js';

/** How many calls the body of a polling loop may make. */
const LONGEST_POLLING_LOOP = 8;
/** More threads than this are a crowd, whose members are not told apart. */
const MOST_VISITORS = 512;

/** The calls of one function, with one kernel, from one stack of one process. */
export class Source {
  count = 0;
  /** How many of them each thread made, by its id. */
  readonly visitors = new Map<number, { count: number }>();
  /** How many were made between a not-ready poll and the next. */
  whilePolling = 0;
  readonly isPoll: boolean;
  /** For a poll: it found something not ready, and it asked about more than one thing. */
  waited = false;
  roams = false;
  private recent = { thread: 0, visits: { count: 0 } };

  constructor(
    /** Its place in `Survey.sources`. */
    readonly id: number,
    readonly first: Call,
    readonly caller: Caller,
    readonly kernel: string,
  ) {
    this.isPoll = first.fn.traits.poll === true;
  }

  get fn(): FunctionInfo {
    return this.first.fn;
  }

  visit(thread: number): void {
    this.count++;
    if (this.recent.thread !== thread) {
      const visits = this.visitors.get(thread) ?? { count: 0 };
      if (this.visitors.size < MOST_VISITORS) this.visitors.set(thread, visits);
      this.recent = { thread, visits };
    }
    this.recent.visits.count++;
  }
}

/** The runtime binds a thread's context when a call fails for want of one. Which call that is depends on the thread. */
export function isLazyBinding(call: Call): boolean {
  return call.result === INVALID_CONTEXT && call.context === 0 && (call.flags & BY_RUNTIME) !== 0;
}

interface PollingLoop {
  readonly poll: Call;
  readonly body: Source[];
}

export class Survey {
  readonly sources: Source[] = [];
  calls = 0;
  /** From the first call's start to the last one's. */
  spanNs = 0;
  /** Some call never returned. */
  stuck = false;
  readonly stopwatch = new Stopwatch();
  private readonly measuresTime: boolean;
  private readonly callers: Callers;
  private readonly cursor: Cursor;
  private readonly bySite: (Map<number, Source> | undefined)[] = [];
  private readonly kernelNames: (string | undefined)[] = [];
  private readonly functionLimit: number;
  /** By thread id. */
  private readonly loops = new Map<number, PollingLoop>();

  constructor(readonly process: ProcessTrace) {
    this.callers = new Callers(process);
    this.cursor = process.cursor();
    this.measuresTime = process.functions.some(({ name }) => name === 'cuEventElapsedTime');
    this.functionLimit = process.functions.reduce((limit, { id }) => Math.max(limit, id + 1), 1);
  }

  get progress(): number {
    return this.cursor.progress;
  }

  /** Reads up to so many more calls. Returns whether there may be more. */
  read(calls: number): boolean {
    for (const limit = this.calls + calls; this.calls < limit; ) {
      const entry = this.cursor.next();
      if (!entry) return false;
      if (entry.kind === 'call') this.add(entry);
    }
    return true;
  }

  /** Undefined for a call that is left out of comparisons, or that a live trace has gained since it was surveyed. */
  sourceOf(call: Call): Source | undefined {
    return isLazyBinding(call) ? undefined : this.bySite[call.site]?.get(this.keyOf(call));
  }

  private keyOf({ fn, kernel }: Call): number {
    return kernel ? (kernel.id + 1) * this.functionLimit + fn.id : fn.id;
  }

  private add(call: Call): void {
    this.calls++;
    if (isLazyBinding(call)) return;
    const source = this.sourceOf(call) ?? this.open(call);
    source.visit(call.thread.id);
    this.spanNs = call.start - (this.sources[0] ?? source).first.start;
    if (call.result === NO_RESULT) this.stuck = true;
    if (this.measuresTime) this.stopwatch.see(source, call);
    if (source.isPoll) this.followPoll(source, call);
    else if (this.loops.size > 0) this.followLoopBody(source, call);
  }

  private open(call: Call): Source {
    const { site, kernel } = call;
    if (kernel) this.kernelNames[kernel.id] ??= stableName(kernel.name);
    const kernelName = (kernel && this.kernelNames[kernel.id]) ?? '';
    const source = new Source(this.sources.length, call, this.callers.at(site), kernelName);
    this.sources.push(source);
    this.bySite[site] ??= new Map();
    this.bySite[site].set(this.keyOf(call), source);
    return source;
  }

  private followPoll(source: Source, call: Call): void {
    source.roams ||= call.args[0] !== source.first.args[0];
    source.waited ||= call.result === NOT_READY;
    if (call.parent) return;
    const loop = this.loops.get(call.thread.id);
    if (loop?.poll.site === call.site && loop.poll.args[0] === call.args[0]) {
      for (const member of loop.body) member.whilePolling++;
    }
    if (call.result === NOT_READY) this.loops.set(call.thread.id, { poll: call, body: [] });
    else this.loops.delete(call.thread.id);
  }

  private followLoopBody(source: Source, { thread }: Call): void {
    const loop = this.loops.get(thread.id);
    if (loop && loop.body.push(source) > LONGEST_POLLING_LOOP) this.loops.delete(thread.id);
  }
}
