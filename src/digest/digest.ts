/** Makes the digest of a trace. */
import { formatCount } from '../base/units.js';
import { type CheckOptions, checkProcesses } from '../replay/check.js';
import type { ProcessResult } from '../replay/check-process.js';
import { processRefOf } from '../replay/describe.js';
import { rules } from '../replay/rules/index.js';
import { formatProcess } from '../report/calls.js';
import type { Participant, ProcessTrace, Trace } from '../trace/process.js';
import type { Digest, DigestedProcess } from './format.js';

/** What one rule may publish of one process. Rules bound their own facts where they can; `ipc-lifetime` cannot. */
export const FACT_LIMIT = 1024;

export type DigestOptions = Pick<CheckOptions, 'noSyncIn' | 'stallThresholdMs' | 'onProgress'>;

/** `files` gives, by its id, another name for a process's file. */
export async function digestOf(
  trace: Trace,
  options: DigestOptions = {},
  files?: ReadonlyMap<string, string>,
): Promise<Digest> {
  const results = await checkProcesses(trace, { ...options, listExcuses: true });
  const participantOf = ({ path, info, ending, launch }: Participant): Participant => ({
    path: files?.get(info.id) ?? path,
    info,
    ending,
    launch,
  });
  return {
    noSyncIn: options.noSyncIn ?? [],
    processes: trace.processes.map((process, at): DigestedProcess => {
      const { window, losses } = process;
      return {
        ...participantOf(process),
        losses,
        window: window && { from: window.from, to: window.to, gap: window.gap },
        result: withinLimit(results[at] as ProcessResult, process),
      };
    }),
    bystanders: (trace.bystanders ?? []).map(participantOf),
    losses: trace.losses ?? [],
    listed: trace.listed ?? new Set(),
  };
}

/** Keeps each rule's latest facts, as the rule abridges them. What is dropped is a loss, so that `check` does not pass. */
function withinLimit(result: ProcessResult, process: ProcessTrace): ProcessResult {
  const losses = [...result.losses];
  const lose = (kept: string) =>
    losses.push(`the digest of ${formatProcess(processRefOf(process))} keeps ${kept}; add its trace to the check`);
  const facts = new Map<string, readonly unknown[]>();
  for (const [id, all] of result.facts) {
    if (all.length > FACT_LIMIT)
      lose(`the last ${formatCount(FACT_LIMIT)} of ${formatCount(all.length)} facts for ${id}`);
    const rule = rules.find((each) => each.id === id);
    const latest = all.slice(-FACT_LIMIT).map((fact) => rule?.abridge?.(fact) ?? { fact });
    for (const { kept } of latest) if (kept) lose(kept);
    facts.set(
      id,
      latest.map(({ fact }) => fact),
    );
  }
  return { ...result, losses, facts };
}
