/** What a check yields. These are plain data, and are the JSON that `check` and `show` print. */
import type { Frame } from '../symbols/frame.js';

export const SCHEMA_VERSION = 1;

export interface ProcessRef {
  readonly id: string;
  readonly pid: number;
  readonly host: string;
  readonly rank: number | null;
}

export type ArgValue = string | number | null | readonly { readonly [column: string]: string | number | null }[];

export interface CallReport {
  readonly process: ProcessRef;
  readonly index: number;
  readonly thread: number;
  readonly threadName?: string;
  /** The number of the context's generation, from 1; null where none was current. */
  readonly context: number | null;
  /** `driver` or `runtime`. The list can grow. */
  readonly domain: string;
  readonly function: string;
  readonly via?: string;
  readonly parent?: number;
  readonly args: { readonly [name: string]: ArgValue };
  /** Demangled. */
  readonly kernel?: string;
  readonly result: string | null;
  /** Identical not-ready polls folded into this call. */
  readonly repeats?: number;
  readonly startNs: number;
  /** For a call that never returned, the time until its process was last known to be alive. */
  readonly durationNs: number;
  /** The NVTX ranges around the call, outermost first. */
  readonly ranges?: readonly string[];
  readonly location: Frame | null;
  readonly stack: readonly Frame[];
}

export type Severity = 'error' | 'warning' | 'note';

export type RelatedRole =
  | 'created'
  | 'destroyed'
  | 'context-lost'
  | 'switched'
  | 'retained'
  | 'conflicts-with'
  | 'waited-for'
  | 'blocked-by'
  | 'candidate'
  | 'began'
  | 'earlier'
  | 'consequence';

export interface Related {
  readonly role: RelatedRole;
  /** One step of the story, as in "allocated here, in context 1 by thread 2". */
  readonly label: string;
  readonly call: CallReport;
}

export interface Occurrence {
  /** A `ProcessRef.id`. */
  readonly process: string;
  readonly index: number;
  readonly durationNs: number;
}

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  readonly hint: string;
  readonly count: number;
  readonly fingerprint: string;
  readonly stalledMs?: number;
  readonly worstMs?: number;
  /** `stalledMs` as a share, from 0 to 1, of the run time of the processes that stalled. */
  readonly shareOfRun?: number;
  /** The ranks that it affects, where processes have ranks. */
  readonly ranks?: readonly number[];
  readonly call: CallReport;
  readonly related: readonly Related[];
  readonly occurrences: readonly Occurrence[];
}

/** What a thread was doing when the trace of a process that did not exit ends. */
export interface ThreadStatus {
  readonly state: 'stuck' | 'polling' | 'outside';
  /** The call that it is stuck in or keeps making; outside CUDA, its last call. */
  readonly call: CallReport;
  /** How long it has been in that state. */
  readonly ageMs: number;
  /** What the call waits for, in a phrase. */
  readonly waitsFor?: string;
}

export interface ProcessStatus {
  readonly process: ProcessRef;
  /** As in "still running" or "killed by SIGKILL". */
  readonly ending: string;
  /** Why this process stands out from the others, if it does. */
  readonly odd?: string;
  readonly threads: readonly ThreadStatus[];
  /** The latest launches that nothing has shown to be complete. */
  readonly pendingKernels: readonly CallReport[];
}

export interface Summary {
  readonly calls: number;
  readonly predicted: number;
  readonly divergences: number;
  readonly complete: boolean;
  /** Logged functions about which the model has no opinion, and entry points unknown to the recorder. */
  readonly unmodelled: readonly string[];
  readonly processes: number;
  readonly threads: number;
  /** Successful queries, which were counted rather than logged. */
  readonly counted: number;
  /** Why the trace is not complete. */
  readonly losses: readonly string[];
}

export interface CheckResult {
  readonly schemaVersion: number;
  readonly summary: Summary;
  /** Errors, then warnings, then notes; stalls by time lost, others by time of first occurrence. */
  readonly findings: readonly Finding[];
  /** Present where a process was still running or was ended from outside. The odd one comes first. */
  readonly unfinished?: readonly ProcessStatus[];
}
