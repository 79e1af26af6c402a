import type { CallId } from '../../replay/causes.js';
import type { Finding } from '../../replay/report-types.js';
import type { LocatedFinding } from '../timeline/occurrences.js';

/** What the findings say about one call. */
export interface CallFindings {
  /** The findings that it is an occurrence of, each with the flows that end there. */
  readonly findings: { readonly finding: Finding; readonly flows: number[] }[];
  /** The flows that start at it. */
  readonly flows: number[];
}

/** By process id and call index. Each cause of each occurrence gets a flow of its own. */
export function findingsByCall(
  located: readonly LocatedFinding[],
  exported: ReadonlySet<string>,
): Map<string, Map<number, CallFindings>> {
  const processes = new Map<string, Map<number, CallFindings>>();
  const findingsAt = ({ process, index }: CallId): CallFindings => {
    const calls = processes.get(process) ?? new Map<number, CallFindings>();
    const known = calls.get(index) ?? { findings: [], flows: [] };
    processes.set(process, calls.set(index, known));
    return known;
  };
  const isExported = ({ process }: CallId): boolean => exported.has(process);
  let flow = 0;
  for (const { finding, occurrences } of located) {
    for (const occurrence of occurrences.filter(isExported)) {
      const flows = occurrence.causes.filter(isExported).map((cause) => {
        findingsAt(cause).flows.push(++flow);
        return flow;
      });
      findingsAt(occurrence).findings.push({ finding, flows });
    }
  }
  return processes;
}
