import { constants } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { StatusError } from '../base/errors.js';

/** Whoever ends a program with Ctrl-C often presses it again at once, and still wants its trace. */
const IMPATIENCE_MS = 1000;

export class Interrupted extends StatusError {}

/** Lets signals stop work that computes without a pause, at points where it can clean up. */
export class Interruption {
  private caught: NodeJS.Signals | undefined;
  private caughtBeforeWork = Number.NEGATIVE_INFINITY;
  /** A signal that is handled now came no earlier than this. */
  private lastLook: number | undefined;

  private readonly catcher = (signal: NodeJS.Signals) => {
    if (this.lastLook === undefined) this.caughtBeforeWork = performance.now();
    else if (this.lastLook - this.caughtBeforeWork > IMPATIENCE_MS) this.caught = signal;
  };

  constructor(private readonly signals: readonly NodeJS.Signals[]) {
    for (const signal of signals) process.on(signal, this.catcher);
  }

  /** Throws if a signal has come since the first look. */
  async look(): Promise<void> {
    // Two turns of the event loop have one poll for signals between them, wherever the first began.
    await setImmediate();
    await setImmediate();
    if (this.caught) throw new Interrupted('interrupted', 128 + constants.signals[this.caught]);
    this.lastLook = performance.now();
  }

  close(): void {
    for (const signal of this.signals) process.off(signal, this.catcher);
  }
}
