/** What a diff yields. These are plain data, and are the JSON that `diff` prints. */
import type { CallReport, Severity } from '../replay/report-types.js';

/** Most important first. */
export const differenceKinds = ['result', 'finding', 'blocking', 'calls', 'timing'] as const;

export type DifferenceKind = (typeof differenceKinds)[number];

/** Something around the program that differs. Null where a side does not have it. */
export interface EnvironmentDifference {
  readonly key: string;
  readonly a: string | null;
  readonly b: string | null;
}

export interface Difference {
  readonly kind: DifferenceKind;
  /** That of `b` or else `a`; empty where the difference is about no one call. */
  readonly function: string;
  readonly message: string;
  /** How many calls differ in this way. `a` and `b` are the first of them. */
  readonly count: number;
  /** What the call did wrong, where CUDA leaves its outcome undefined, as in "uses a destroyed event". */
  readonly undefinedBehaviour?: string;
  /** For a finding. */
  readonly rule?: string;
  readonly severity?: Severity;
  /** The ranks that it affects, where processes have ranks. */
  readonly ranks?: readonly number[];
  readonly a: CallReport | null;
  readonly b: CallReport | null;
}

/** One line of a side-by-side listing. */
export interface DivergenceRow {
  readonly a: CallReport | null;
  readonly b: CallReport | null;
  readonly differs: boolean;
}

export interface SideSummary {
  readonly runs: number;
  /** Of the first run: its processes that made calls, and their logged calls. */
  readonly processes: number;
  readonly calls: number;
  /** Why a run is not complete. */
  readonly losses: readonly string[];
}

export interface DiffSummary {
  readonly a: SideSummary;
  readonly b: SideSummary;
  /** Every run has calls and lost none. */
  readonly complete: boolean;
  /** False for runs of unrelated programs, which get one difference that says so, and are not read to their ends. */
  readonly related: boolean;
  /** Null where a trace does not name its kernel module. */
  readonly sameKernelModule: boolean | null;
  /** Differences that `only` or `ignore` left out. */
  readonly ignored: number;
  /** Differences that were left out because the runs of one side differ there too. */
  readonly noise: number;
}

export interface DiffResult {
  readonly schemaVersion: number;
  readonly summary: DiffSummary;
  readonly environment: readonly EnvironmentDifference[];
  /** By kind, in the order of `differenceKinds`; results and calls in the order in which they first happened. */
  readonly differences: readonly Difference[];
  /** The first call that differs, among its neighbours on its thread. Empty if no call does. */
  readonly divergence: readonly DivergenceRow[];
  /** What differs but counts for nothing, such as timing with one run a side. Each is a sentence. */
  readonly remarks: readonly string[];
}
