/** Choosing and naming a trace's processes. */
import { basename } from 'node:path';
import { CutraceError } from '../base/errors.js';
import type { ProcessRef } from '../replay/report-types.js';
import type { Participant, ProcessOutline, ProcessTrace, Trace } from '../trace/process.js';
import { formatProcess, type ProcessNames } from './calls.js';
import { bold, type Text } from './text.js';

const MAX_CHOICES = 8;
const MAX_LISTED = 3;
const MAX_COMMAND_LENGTH = 100;

/** The processes with this id, or else this rank, or else this pid; all of them without a name. */
export function selectProcesses<Process extends ProcessOutline>(
  { processes }: Trace<Process>,
  name: string | undefined,
): readonly Process[] {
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
function choices(processes: readonly Participant[]): string {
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

/**
 * Names each process by its part in the job. The first of these that fits decides:
 *
 * 1. "launcher", if it started processes with other ranks, and has no rank or only one that a child took over.
 * 2. "rank 1", if it has a rank which it did not just inherit from its parent.
 * 3. "forked worker of rank 0" or "child of rank 0", after the nearest ancestor that one of the other rules names.
 * 4. "main process", if it is the only one that is left over, and otherwise its executable's name.
 *
 * An image that exec replaced is "before exec". Where names coincide they are numbered, as in "forked worker #2".
 */
export function nameProcesses(processes: readonly Participant[]): ProcessNames {
  const parents = parentsOf(processes);
  const launchers = new Set<Participant>();
  const ranksStartedBy = new Map<Participant, Set<number>>();
  for (const [{ info }, parent] of parents) {
    if (info.rank === undefined || (info.forkedFrom && info.rank === parent.info.rank)) continue;
    const ranks = (ranksStartedBy.get(parent) ?? new Set()).add(info.rank);
    ranksStartedBy.set(parent, ranks);
    if (parent.info.rank === undefined || (ranks.has(parent.info.rank) && ranks.size > 1)) launchers.add(parent);
  }
  const isHelper = (process: Participant): boolean => {
    const [parent, { rank }] = [parents.get(process), process.info];
    if (!parent || launchers.has(process)) return false;
    return rank === undefined || (rank === parent.info.rank && !launchers.has(parent));
  };
  const principals = processes.filter((process) => !isHelper(process));
  const isSole = principals.filter(({ ending }) => ending.kind !== 'exec').length <= 1;
  const names = numbered(principals, (process) => {
    const { rank, executable } = process.info;
    if (launchers.has(process)) return ['launcher', ''];
    return [rank !== undefined ? `rank ${rank}` : isSole ? 'main process' : basename(executable) || 'process', ''];
  });
  const helperNames = numbered(processes.filter(isHelper), (process) => {
    let owner: Participant | undefined = process;
    while (owner && isHelper(owner)) owner = parents.get(owner);
    const isObvious = !owner || (isSole && owner.info.rank === undefined);
    const role = process.info.forkedFrom ? 'forked worker' : 'child';
    return [role, owner && !isObvious ? ` of ${names.get(owner.info.id)}` : ''];
  });
  return new Map([...names, ...helperNames]);
}

/** `nameOf` gives what goes before a number, and what goes after it. */
function numbered(
  processes: readonly Participant[],
  nameOf: (process: Participant) => readonly [string, string],
): Map<string, string> {
  const counts = new Map<string, number>();
  const named = processes.map((process) => {
    const [head, rest] = nameOf(process);
    const tail = process.ending.kind === 'exec' ? `${rest} before exec` : rest;
    const number = (counts.get(head + tail) ?? 0) + 1;
    counts.set(head + tail, number);
    return { id: process.info.id, head, tail, number };
  });
  return new Map(
    named.map(({ id, head, tail, number }) => [
      id,
      counts.get(head + tail) === 1 ? head + tail : `${head} #${number}${tail}`,
    ]),
  );
}

/** For each process whose parent is among them. Pids are used again, so a link that would close a loop is left out. */
function parentsOf(processes: readonly Participant[]): Map<Participant, Participant> {
  const byId = new Map(processes.map((process) => [process.info.id, process]));
  const byPid = new Map(processes.map((process) => [`${process.info.host} ${process.info.pid}`, process]));
  const parents = new Map<Participant, Participant>();
  for (const process of processes) {
    const { forkedFrom, host, parentPid } = process.info;
    const parent = forkedFrom ? byId.get(forkedFrom.id) : byPid.get(`${host} ${parentPid}`);
    let ancestor = parent;
    while (ancestor && ancestor !== process) ancestor = parents.get(ancestor);
    if (parent && !ancestor) parents.set(process, parent);
  }
  return parents;
}

/** Those that no other of them started. */
export function topProcesses(processes: readonly ProcessTrace[]): ProcessTrace[] {
  const parents = parentsOf(processes);
  return processes.filter((process) => !parents.has(process));
}

/** As in "rank 0 and rank 1". */
export function listNames(ids: readonly string[], names: ProcessNames): string {
  const listed = ids.slice(0, MAX_LISTED).map((id) => names.get(id) ?? id);
  if (ids.length > MAX_LISTED) listed.push(`${ids.length - MAX_LISTED} more`);
  return listed.length > 1 ? `${listed.slice(0, -1).join(', ')} and ${listed.at(-1)}` : listed.join('');
}
