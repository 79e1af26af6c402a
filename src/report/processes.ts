/** Choosing and naming a trace's processes. */
import { CutraceError } from '../base/errors.js';
import type { ProcessRef } from '../replay/report-types.js';
import type { ProcessTrace, Trace } from '../trace/process.js';
import { formatProcess } from './calls.js';
import { bold, type Text } from './text.js';

const MAX_CHOICES = 8;
const MAX_COMMAND_LENGTH = 100;

/** The processes with this id, or else this rank, or else this pid; all of them without a name. */
export function selectProcesses({ processes }: Trace, name: string | undefined): readonly ProcessTrace[] {
  if (name === undefined) return processes;
  for (const key of ['id', 'rank', 'pid'] as const) {
    const named = processes.filter(({ info }) => info[key] !== undefined && String(info[key]) === name);
    if (named.length > 0) return named;
  }
  throw new CutraceError(`no process has the rank, pid or id ${name}; the trace has ${choices(processes)}`);
}

export function selectProcess(trace: Trace, name: string | undefined): ProcessTrace {
  const selected = selectProcesses(trace, name);
  const [only, another] = selected;
  if (!only) throw new CutraceError('the trace holds no process');
  if (another) throw new CutraceError(`choose one process with --process: ${choices(selected)}`);
  return only;
}

/** Each by the shortest name that selects it alone. */
function choices(processes: readonly ProcessTrace[]): string {
  const names = processes.slice(0, MAX_CHOICES).map(({ info }) => {
    const isOwn = (key: 'rank' | 'pid') =>
      processes.every((other) => other.info === info || ![other.info.rank, other.info.pid].includes(info[key]));
    if (info.rank !== undefined && isOwn('rank')) return `rank ${info.rank}`;
    return isOwn('pid') ? `pid ${info.pid}` : `id ${info.id}`;
  });
  if (processes.length > MAX_CHOICES) names.push(`${processes.length - MAX_CHOICES} more`);
  return names.join(', ') || 'none';
}

export function processHeading(process: ProcessRef, command: readonly string[]): Text {
  const line = command.join(' ');
  const shown = line.length > MAX_COMMAND_LENGTH ? `${line.slice(0, MAX_COMMAND_LENGTH)}...` : line;
  return [bold(formatProcess(process)), shown && `: ${shown}`];
}
