/** What `--only-on-failure` takes for success, and what it leaves of one. */
import { launchOf } from '../trace/launchers.js';
import type { Participant } from '../trace/process.js';
import type { Harvest } from './finish.js';
import { placement } from './output.js';
import type { Run } from './roll-call.js';

/** How a job is asked to stop. The others, such as SIGUSR1, can be part of a healthy run. */
export const STOP_SIGNALS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/** A launcher may exit with 0 whatever its ranks did, and so may a rank that was stopped because a peer failed. */
export function hasSucceeded(
  { status, killed }: Run,
  { processes, bystanders }: Harvest,
  wasStopped: boolean,
): boolean {
  return status === 0 && killed.size === 0 && !wasStopped && [...processes, ...bystanders].every(endedWell);
}

function endedWell({ ending }: Participant): boolean {
  return ending.kind === 'exec' || (ending.kind === 'exit' && !ending.code);
}

/** Nothing, if this was the whole job. A part of one cannot know how the rest ended, so it leaves its own endings. */
export function remainsOf({ processes, bystanders }: Harvest): Harvest {
  const all = [...processes, ...bystanders].map(({ path, info, ending, launch }) => ({ path, info, ending, launch }));
  const ranks = new Set(all.flatMap(({ info }) => info.rank ?? []));
  const lacksPeers = ({ info: { rank }, launch }: Participant) =>
    rank !== undefined && (launchOf(launch, rank).size ?? 0) > ranks.size;
  const isPart = placement().hasPeers || all.some(lacksPeers);
  return { processes: [], bystanders: isPart ? all : [], losses: [], absences: [] };
}
