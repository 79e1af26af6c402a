import type { Call, ThreadInfo } from '../../trace/call.js';
import type { CaptureMode } from './capture.js';
import { Stream } from './order.js';
import { Resource } from './resource.js';

export type ContextKind = 'created' | 'primary' | 'green' | 'adopted';

export const LEGACY_STREAM = 1;
export const PER_THREAD_STREAM = 2;

export class Context extends Resource {
  readonly legacy: Stream = new Stream(LEGACY_STREAM, undefined, this, 'legacy');
  /** Streams that may have unfinished work or waits. */
  readonly busy = new Set<Stream>();
  /** Blocking streams with work that the legacy stream has not yet been ordered after. */
  readonly aheadOfLegacy = new Set<Stream>();
  readonly greens = new Set<Context>();
  /** The contexts whose memory this one may reach, with the call that enabled each. */
  readonly peers = new Map<Context, Call>();
  /** The context that owns what is made in this one: for a green context, the primary one. */
  root: Context = this;
  /** Memory was allocated in it, or work submitted. */
  used = false;

  constructor(
    /** Its number among the process's contexts, from 1. A primary context gets a new one after each reset. */
    readonly id: number,
    public kind: ContextKind,
    handle: number,
    public device: Device | undefined,
    created: Call | undefined,
  ) {
    super('context', handle, created, undefined);
  }
}

/** How many retains and releases of a primary context are remembered. */
const HISTORY_LIMIT = 4;

export class Device {
  /** The latest generation of its primary context. */
  primary: Context | undefined = undefined;
  /** Retains of the primary context that are not yet released, and how many of them are the runtime's. */
  retains = 0;
  runtimeRetains = 0;
  /** The latest retains and releases. */
  readonly history: Call[] = [];
  /** The first call that reported a sticky fault. */
  fault: Call | undefined = undefined;

  constructor(readonly ordinal: number) {}

  remember(call: Call): void {
    if (this.history.push(call) > HISTORY_LIMIT) this.history.shift();
  }
}

export interface StackEntry {
  /** A handle rather than a generation: it comes back to life when a primary context is retained again. */
  handle: number;
  /** The push or creation that added the entry; undefined if setting the context did. */
  readonly pushed: Call | undefined;
  /** The call that put this handle here. */
  placed: Call | undefined;
}

export class ThreadState {
  readonly stack: StackEntry[] = [];
  /** The latest call that changed which context is current. */
  lastSwitch: Call | undefined = undefined;
  captureMode: CaptureMode = 'global';
  readonly perThreadStreams = new Map<Context, Stream>();
  /** While a host callback runs on the thread, the call that enqueued it, if that is known. */
  callback: Call | undefined = undefined;
  exited = false;
  /** The generation that the last call found current. */
  recent: Context | undefined = undefined;

  constructor(readonly info: ThreadInfo) {}

  get top(): StackEntry | undefined {
    return this.stack.length > 0 ? this.stack[this.stack.length - 1] : undefined;
  }

  /** The handle of the current context, or 0. */
  get current(): number {
    const { top } = this;
    return top ? top.handle : 0;
  }

  push(handle: number, call: Call): void {
    this.stack.push({ handle, pushed: call, placed: call });
    this.lastSwitch = call;
  }

  pop(call: Call | undefined): void {
    this.stack.pop();
    this.lastSwitch = call;
  }

  /** Replaces the top of the stack, as cuCtxSetCurrent does; 0 pops it. */
  set(handle: number, call: Call | undefined): void {
    const top = this.top;
    if (handle === this.current) return;
    this.lastSwitch = call;
    if (handle === 0) this.stack.pop();
    else if (!top) this.stack.push({ handle, pushed: undefined, placed: call });
    else {
      top.handle = handle;
      top.placed = call;
    }
  }
}

/** Every generation of every context, the devices, and each thread's stack. */
export class Contexts {
  readonly all: Context[] = [];
  readonly devices = new Map<number, Device>();
  /** Threads that have made a call and have not exited, by id. */
  readonly threads = new Map<number, ThreadState>();
  private readonly generations = new Map<number, Context[]>();
  private recentThread: ThreadState | undefined = undefined;

  thread(info: ThreadInfo): ThreadState {
    return this.recentThread?.info === info ? this.recentThread : this.switchTo(info);
  }

  private switchTo(info: ThreadInfo): ThreadState {
    let thread = this.threads.get(info.id);
    if (!thread) {
      thread = new ThreadState(info);
      this.threads.set(info.id, thread);
    }
    this.recentThread = thread;
    return thread;
  }

  exitThread(thread: ThreadState): void {
    thread.exited = true;
    this.threads.delete(thread.info.id);
    this.recentThread = undefined;
  }

  device(ordinal: number): Device {
    let device = this.devices.get(ordinal);
    if (!device) {
      device = new Device(ordinal);
      this.devices.set(ordinal, device);
    }
    return device;
  }

  /** The latest generation behind a handle. */
  get(handle: number): Context | undefined {
    return this.generations.get(handle)?.at(-1);
  }

  /** The generation that was current when a call was entered. */
  of(call: Call): Context | undefined {
    const generations = this.generations.get(call.context);
    return generations?.findLast((context) => (context.created?.end ?? 0) <= call.start) ?? generations?.[0];
  }

  /** The context current for a call that is being entered. What was recorded outranks the model's own stack. */
  current(thread: ThreadState, call: Call): Context | undefined {
    const { recent } = thread;
    const isUnchanged = recent && !recent.ending && recent.handle === call.context && thread.current === call.context;
    return isUnchanged ? recent : this.follow(thread, call.context);
  }

  private follow(thread: ThreadState, handle: number): Context | undefined {
    if (handle === 0) {
      if (thread.current !== 0) thread.stack.length = 0;
      return undefined;
    }
    thread.set(handle, undefined);
    const { recent } = thread;
    if (recent?.handle === handle && !recent.ending) return recent;
    thread.recent = this.get(handle) ?? this.add('adopted', handle, undefined, undefined);
    return thread.recent;
  }

  add(kind: ContextKind, handle: number, device: Device | undefined, created: Call | undefined): Context {
    const context = new Context(this.all.length + 1, kind, handle, device, created);
    this.all.push(context);
    this.alias(handle, context);
    return context;
  }

  /** Gives a context a further handle, as a green context gets from cuCtxFromGreenCtx. */
  alias(handle: number, context: Context): void {
    const generations = this.generations.get(handle);
    if (!generations) this.generations.set(handle, [context]);
    else if (generations.at(-1) !== context) generations.push(context);
  }
}
