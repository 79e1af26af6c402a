/** Tells the jobs in a trace apart, and finds the ranks that each lacks. docs/guides/clusters.md gives the rules. */
import { basename } from 'node:path';
import { distinct, groupBy } from '../base/collections.js';
import { formatRanks } from '../base/units.js';
import { isRawPath } from './file.js';
import { type Launch, launchOf, RECORDING_VARIABLE } from './launchers.js';
import { openTrace } from './open.js';
import type { Participant, ProcessOutline, Trace } from './process.js';

interface Ranked extends Launch {
  readonly member: Participant;
  readonly rank: number;
}

/** Processes that are known to belong together. */
class Job {
  readonly members: Participant[] = [];
  readonly ranked: Ranked[] = [];
  readonly ranks = new Set<number>();
  /** The largest, where an elastic job changed it; 0 if unknown. */
  size = 0;
  id = '';
  start = Number.POSITIVE_INFINITY;
  #end = Number.NEGATIVE_INFINITY;
  #ended = 0;

  constructor(members: readonly Participant[]) {
    this.add(members);
  }

  add(members: readonly Participant[]): void {
    for (const member of members) {
      const { rank, originEpochMs } = member.info;
      this.members.push(member);
      this.start = Math.min(this.start, originEpochMs);
      if (rank === undefined) continue;
      const launch = launchOf(member.launch, rank);
      this.ranked.push({ ...launch, member, rank });
      this.ranks.add(rank);
      this.size = Math.max(this.size, launch.size ?? 0);
      this.id ||= launch.id;
    }
  }

  /** A raw file's ending takes some reading, so it is asked for only when it decides something. */
  get end(): number {
    for (const { info, ending } of this.members.slice(this.#ended)) {
      this.#end = Math.max(this.#end, info.originEpochMs + ending.time / 1e6);
    }
    this.#ended = this.members.length;
    return this.#end;
  }

  sharesRankWith({ ranks }: Job): boolean {
    return [...ranks].some((rank) => this.ranks.has(rank));
  }

  /** Whether a recording of the same id and size, which began no earlier, is more of this job. */
  continuesIn(next: Job): boolean {
    return this.id !== '' || !this.sharesRankWith(next) || next.start <= this.end;
  }

  /** The same for one that differs: an elastic job changes its size, and each host's launcher may have its own id. */
  changesInto(next: Job): boolean {
    if (this.id === next.id) return next.ranked.every(({ isRestart }) => isRestart);
    return this.size === next.size && !this.sharesRankWith(next) && next.start <= this.end;
  }

  /** Whether this is what a later job left when it wrote over the files of its own ranks. */
  isReplacedBy(later: Job): boolean {
    if ((this.size <= 1 && this.ranks.size <= 1 && this.ranks.has(0)) || later.start <= this.end) return false;
    const haveInCommon = (keyOf: (member: Participant) => string) => {
      const keys = new Set(this.ranked.map(({ member }) => keyOf(member)));
      return later.ranked.some(({ member }) => keys.has(keyOf(member)));
    };
    if (this.sharesRankWith(later)) return false;
    return (
      haveInCommon(({ info }) => info.command.join('\0')) ||
      haveInCommon(({ path }) => basename(path).replace(/\d+/g, ''))
    );
  }

  missingRanks(): number[] {
    return Array.from({ length: this.size }, (_, rank) => rank).filter((rank) => !this.ranks.has(rank));
  }

  /** Whether some host has fewer ranks here than it ran. Where the launcher does not say how many, it may have run all. */
  lacksRanksOfAHost(isListed: (member: Participant) => boolean): boolean {
    const whole = this.ranked.filter(({ size }) => size === this.size);
    // Containers on one host have names of their own.
    return groupBy(whole, ({ member }) => member.info.bootId || member.info.host).some((onHost) => {
      const stated = onHost.find(({ hostSize }) => hostSize)?.hostSize;
      const present = distinct(onHost.map(({ rank }) => rank)).length;
      // A file with several ranks was recorded around the host's launcher, so it should have them all.
      const isAroundLauncher =
        stated !== undefined && distinct(onHost.map(({ member }) => member.path)).length < present;
      return (
        (isAroundLauncher || onHost.some(({ member }) => isListed(member))) && present % (stated ?? this.size) !== 0
      );
    });
  }
}

/** Opens a trace for any command but `diff`, to which several runs in a folder are repeats. */
export function openJob(paths: readonly string[]): Trace {
  return withScope(openTrace(paths));
}

/** The trace without the jobs that a later one in its folder replaced, and with what it lacks. */
export function withScope<Process extends ProcessOutline>(trace: Trace<Process>): Trace<Process> {
  if (trace.scope) return trace;
  const { processes, bystanders = [], losses = [], listed } = trace;
  const isListed = ({ path }: Participant) => listed?.has(path) ?? false;
  const all = jobsOf([...processes, ...bystanders]);
  const replaced = all.filter(
    (job, at) => job.members.every(isListed) && all.slice(at + 1).some((later) => job.isReplacedBy(later)),
  );
  const jobs = all.filter((job) => !replaced.includes(job));
  const leftOut = new Set(replaced.flatMap(({ members }) => members));
  const absences = jobs
    .filter((job) => job.missingRanks().length > 0 && job.lacksRanksOfAHost(isListed))
    .map(
      (job) =>
        `the ${job.members.some(isListed) ? 'folder' : 'trace'} lacks ${formatRanks(job.missingRanks())} of ${job.size}`,
    );
  return {
    processes: processes.filter((process) => !leftOut.has(process)),
    bystanders: bystanders.filter((bystander) => !leftOut.has(bystander)),
    losses: [...losses, ...absences],
    listed,
    scope: {
      missingRanks: distinct(jobs.flatMap((job) => job.missingRanks())).sort((a, b) => a - b),
      jobs: Math.max(1, jobs.filter(({ size, ranks }) => size > 1 || ranks.size > 1).length),
      leftOut: distinct([...leftOut].map(({ path }) => path)),
    },
  };
}

/** The jobs that have ranks, in order of their start. */
function jobsOf(members: readonly Participant[]): Job[] {
  if (members.every(({ info }) => info.rank === undefined)) return [];
  const recordingOf = (member: Participant) =>
    member.launch[RECORDING_VARIABLE] ?? (isRawPath(member.path) ? member : member.path);
  const recordings = groupBy(members, recordingOf)
    .map((recording) => new Job(recording))
    .filter(({ ranks }) => ranks.size > 0)
    .sort(byStart);
  const parts = groupBy(recordings, ({ id, size }) => `${size} ${id}`).flatMap((alike) =>
    // Of several like jobs only the latest can go on, even where an earlier one lacks this rank.
    joined(alike, (next, earlier) => earlier.slice(-1).find((job) => job.continuesIn(next))),
  );
  return joined(parts.sort(byStart), (next, earlier) => earlier.findLast((job) => job.changesInto(next)));
}

function byStart(a: Job, b: Job): number {
  return a.start - b.start;
}

function joined(parts: readonly Job[], ownerOf: (next: Job, earlier: readonly Job[]) => Job | undefined): Job[] {
  const jobs: Job[] = [];
  for (const part of parts) {
    const owner = ownerOf(part, jobs);
    if (owner) owner.add(part.members);
    else jobs.push(part);
  }
  return jobs;
}
