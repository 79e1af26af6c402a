import type { Call } from '../trace/call.js';
import type { ProcessTrace, Trace } from '../trace/process.js';
import { SUCCESS } from './model/codes.js';

export interface Inheritance {
  readonly process: ProcessTrace;
  readonly call: Call;
}

/** The call that had initialised the driver when this process was forked: its parent's, or an earlier ancestor's. */
export function inheritedInitialisation(trace: Trace, process: ProcessTrace): Inheritance | undefined {
  const seen = new Set<ProcessTrace>();
  for (let child = process; !seen.has(child); ) {
    seen.add(child);
    const fork = child.info.forkedFrom;
    const parent = fork && trace.processes.find(({ info }) => info.id === fork.id);
    if (!fork || !parent) break;
    const call = firstInitialisation(parent, Number(child.info.origin - parent.info.origin) + fork.time);
    if (call) return { process: parent, call };
    child = parent;
  }
  return undefined;
}

function firstInitialisation(process: ProcessTrace, before: number): Call | undefined {
  const cursor = process.cursor();
  for (let entry = cursor.next(); entry && entry.start < before; entry = cursor.next()) {
    if (entry.kind === 'call' && entry.fn.name === 'cuInit' && entry.result === SUCCESS) return entry;
  }
  return undefined;
}
