/** What a piece of evidence about a fault is. evidence.ts lists the clues that find it. */
import type { Checker, Link } from '../rule.js';
import type { Candidate } from './candidates.js';

/** Each outweighs all those after it together. */
export const Weight = { badPointer: 32, named: 16, fitsFault: 8, unusual: 4, users: 2, indexes: 1 } as const;

export interface Evidence {
  readonly weight: (typeof Weight)[keyof typeof Weight];
  /** A clause about the kernel: "it was given freed memory". */
  readonly reason: string;
  /** For the likeliest candidate, these go into the finding: sentences that say what to do, and further calls. */
  readonly hint?: string;
  readonly links?: readonly (Link | undefined)[];
}

/** What is known of a fault besides the calls before it. */
export interface Symptoms {
  /** The CUresult that it gives. */
  readonly result: number;
  /** What the driver said of it, such as a failed assertion's text. */
  readonly said: readonly string[];
}

/** Prepares once for a fault, and then judges each of its candidates. The model stands at the fault's first report. */
export type Clue = (
  checker: Checker,
  symptoms: Symptoms,
  candidates: readonly Candidate[],
) => (candidate: Candidate) => Evidence | undefined;
