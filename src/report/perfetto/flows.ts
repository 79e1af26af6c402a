import type { CallId } from '../../replay/causes.js';
import type { Finding } from '../../replay/report-types.js';
import type { Located } from '../timeline/occurrences.js';

/** What the findings say about one call. */
export interface Involvement {
  /** The findings that it is an occurrence of, each with the flows that end there. */
  readonly findings: { readonly finding: Finding; readonly flows: number[] }[];
  /** The flows that start at it. */
  readonly flows: number[];
}

/** By process id and call index. Each cause of each occurrence gets a flow of its own. */
export function involvementsOf(
  located: readonly Located[],
  exported: ReadonlySet<string>,
): Map<string, Map<number, Involvement>> {
  const processes = new Map<string, Map<number, Involvement>>();
  const involvement = ({ process, index }: CallId): Involvement => {
    const calls = processes.get(process) ?? new Map<number, Involvement>();
    const known = calls.get(index) ?? { findings: [], flows: [] };
    processes.set(process, calls.set(index, known));
    return known;
  };
  const isExported = ({ process }: CallId): boolean => exported.has(process);
  let flow = 0;
  for (const { finding, occurrences } of located) {
    for (const occurrence of occurrences.filter(isExported)) {
      const flows = occurrence.causes.filter(isExported).map((cause) => {
        involvement(cause).flows.push(++flow);
        return flow;
      });
      involvement(occurrence).findings.push({ finding, flows });
    }
  }
  return processes;
}
