/** Accounts for the processes of a recording that left no raw file. */
import { constants, hostname } from 'node:os';
import { basename } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { groupBy } from '../base/collections.js';
import { formatRanks, someOf } from '../base/units.js';
import { hasPeers, launchOf, launchVariables, RECORDING_VARIABLE, rankIn, type Variables } from '../trace/launchers.js';
import type { Ending, Participant, ProcessTrace } from '../trace/process.js';
import { commandWithoutSecrets } from '../trace/secrets.js';
import type { Notice, Notices } from './notices.js';
import { bootId } from './procfs.js';
import type { ProgramEnd } from './program.js';

export interface Run extends ProgramEnd {
  readonly jobId: string;
  readonly command: readonly string[];
  readonly pid: number;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  /** The processes that were ended for making no progress, and when. */
  readonly killed: ReadonlyMap<number, number>;
  /** The names of those that were seen to use the GPU without the recorder, by pid. */
  readonly strays: ReadonlyMap<number, string>;
}

/** Processes that called CUDA, and of which there is no record. */
export interface Absence {
  readonly rank: number | undefined;
  readonly reason: string;
}

/** `files` are the raw files that are there. */
export function absencesOf({ strays }: Run, { failures, recording }: Notices, files: readonly string[]): Absence[] {
  const names = new Set(files.map((path) => basename(path)));
  const removed = recording.filter(({ fields }) => !names.has(fields.file ?? ''));
  const absences = (group: readonly Notice[], reason: string) => group.map(({ rank }) => ({ rank, reason }));
  return [
    ...groupBy(failures, ({ fields }) => fields.errno).flatMap((group) =>
      absences(group, `${nameOf(group)} could not record: ${causeOf(group[0])}`),
    ),
    ...absences(removed, `the raw file of ${nameOf(removed)} was removed`),
    ...(strays.size > 0 ? [{ rank: undefined, reason: strayReason(strays) }] : []),
  ];
}

function strayReason(strays: Run['strays']): string {
  const names = someOf([...strays].map(([pid, name]) => `${name} (pid ${pid})`));
  return `${names} used the GPU without the recorder; pass LD_PRELOAD and the CUTRACE_ variables on`;
}

function nameOf(notices: readonly Notice[]): string {
  const pids = `${notices.length > 1 ? 'pids' : 'pid'} ${someOf(notices.map(({ pid }) => String(pid)))}`;
  const ranks = [...new Set(notices.flatMap(({ rank }) => rank ?? []))];
  return ranks.length > 0 ? `${formatRanks(ranks)} (${pids})` : pids;
}

export function causeOf({ fields }: Notice): string {
  const errno = Number(fields.errno);
  const cause = getSystemErrorMap().get(-errno)?.[1] ?? `error ${errno}`;
  return errno === constants.errno.EACCES
    ? `${cause}; for a job whose processes change user, record with --shared`
    : cause;
}

/** The ranks that made no CUDA call, and the command if it made none and failed. */
export function bystandersOf(run: Run, notices: Notices, processes: readonly ProcessTrace[]): Participant[] {
  const callers = [...notices.recording, ...notices.failures];
  const ownRank = hasPeers(process.env) ? rankIn(process.env) : undefined;
  const inherited = launchVariables.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  const launch = { ...Object.fromEntries(inherited), [RECORDING_VARIABLE]: run.jobId };
  const command = (rank: number | undefined) =>
    bystander(run, { pid: run.pid, rank, command: commandWithoutSecrets(run.command) }, launch, endingOf(run));
  if (processes.length + callers.length === 0) return ownRank === undefined ? [] : [command(ownRank)];

  const isTold = processes.some(({ info, ending }) => info.pid === run.pid && ending.kind !== 'exec');
  // Shells and launchers inherit the rank of an outer launcher, whose size is another.
  const sizes = new Set(processes.map(({ info, launch }) => launchOf(launch, info.rank ?? -1).size));
  const accounted = new Set([ownRank, ...callers.map(({ rank }) => rank), ...processes.map(({ info }) => info.rank)]);
  const idle = [...notices.idle.values()].filter(({ rank = -1, fields }) => {
    const { size } = launchOf(fields, rank);
    return size !== undefined && sizes.has(size) && !accounted.has(rank);
  });
  return [
    ...(run.status !== 0 && !isTold ? [command(undefined)] : []),
    ...[...new Map(idle.map((notice) => [notice.rank, notice])).values()].map(({ pid, rank, fields, heardAt }) =>
      bystander(run, { pid, rank, command: [] }, fields, { kind: 'exit', time: (heardAt - run.startedAt) * 1e6 }),
    ),
  ];
}

/** How the command ended, for a process that began at `origin`. */
export function endingOf({ status, signal, endedAt, startedAt, killed, pid }: Run, origin = startedAt): Ending {
  const time = (endedAt - origin) * 1e6;
  if (killed.has(pid)) return { kind: 'timeout', time };
  return signal ? { kind: 'abrupt', signal, time } : { kind: 'exit', code: status, time };
}

function bystander(
  run: Run,
  own: Pick<Participant['info'], 'pid' | 'rank' | 'command'>,
  launch: Variables,
  ending: Ending,
): Participant {
  const info = {
    ...own,
    id: `${hostname()}-${own.pid}-${run.jobId.slice(0, 8)}`,
    parentPid: 0,
    host: hostname(),
    bootId: bootId(),
    executable: '',
    directory: '',
    forkedFrom: undefined,
    origin: 0n,
    originEpochMs: run.startedAt,
  };
  return { path: '', info, ending, launch };
}
