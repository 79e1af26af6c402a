import type { NonNegative } from '../../base/numbers.js';
import type { MemoryView } from '../../replay/model/view.js';

/** Live bytes. Device memory includes pools, graphs and mappings; pinned memory includes registered. */
export interface MemoryUse {
  readonly device: NonNegative;
  readonly managed: NonNegative;
  readonly pinned: NonNegative;
}

export interface MemoryStats {
  readonly peak: MemoryUse;
  readonly atEnd: MemoryUse;
  /** The most that was live in each of equal spans of the run. */
  readonly timeline: readonly (MemoryUse & { readonly startMs: NonNegative })[];
}

const SPANS = 60;
const NONE: MemoryUse = { device: 0, managed: 0, pinned: 0 };

export function memoryUseOf({ bytes }: MemoryView): MemoryUse {
  return {
    device: bytes.device + bytes.pool + bytes.graph + bytes.mapped + bytes.global,
    managed: bytes.managed,
    pinned: bytes.pinned + bytes.registered,
  };
}

function higher(a: MemoryUse, b: MemoryUse): MemoryUse {
  return {
    device: Math.max(a.device, b.device),
    managed: Math.max(a.managed, b.managed),
    pinned: Math.max(a.pinned, b.pinned),
  };
}

/** Follows one process's live memory in a space that does not grow with the trace. */
export class MemoryCurve {
  readonly #spanNs: number;
  readonly #peaks: MemoryUse[] = [];
  #current = NONE;

  constructor(
    private readonly fromNs: number,
    toNs: number,
  ) {
    this.#spanNs = Math.max(1, toNs - fromNs) / SPANS;
  }

  /** Times must not go back. */
  sample(timeNs: number, memory: MemoryView): void {
    const { device, managed, pinned } = memoryUseOf(memory);
    const before = this.#current;
    if (device === before.device && managed === before.managed && pinned === before.pinned) return;
    const span = Math.min(SPANS - 1, Math.floor((timeNs - this.fromNs) / this.#spanNs));
    this.#fillTo(span);
    this.#current = { device, managed, pinned };
    // Before a window, only the level at which it begins is known.
    if (span >= 0) this.#peaks[span] = higher(this.#peaks[span] ?? NONE, this.#current);
  }

  finish(): MemoryStats {
    this.#fillTo(SPANS - 1);
    return {
      peak: this.#peaks.reduce(higher),
      atEnd: this.#current,
      timeline: this.#peaks.map((use, span) => ({
        startMs: Math.round(this.fromNs + span * this.#spanNs) / 1e6,
        ...use,
      })),
    };
  }

  #fillTo(span: number): void {
    while (this.#peaks.length <= span) this.#peaks.push(this.#current);
  }
}
