import type { Call, ThreadInfo } from '../../../trace/call.js';
import type { Context, Stream } from './resources.js';

export const captureModes = ['global', 'threadLocal', 'relaxed'] as const;

export type CaptureMode = (typeof captureModes)[number];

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
