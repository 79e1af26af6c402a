// What the tests of collective-mismatch share.
import { buildJob } from '../helpers/ranks.js';

export const HANGS = { returns: false };

/** A job in which each rank runs `body(rank, step, isOdd)` and waits. `isOdd` holds for one rank in one step. */
export function stepping({ size = 3, steps = 8, oddRank = 1, oddStep = 5, prepare, options }, body) {
  const job = buildJob(size, options);
  prepare?.(job);
  for (let step = 0; step < steps; step++) {
    for (const rank of job.ranks) {
      body(rank, step, rank.rank === oddRank && step === oddStep);
      rank.sync(90);
    }
  }
  return job;
}

/** Gives each rank a second communicator of them all, as `twin`. */
export function addTwin(job) {
  for (const [rank, twin] of job.communicator([...job.ranks.keys()], 3).entries()) job.ranks[rank].twin = twin;
}

/** The rank waits until `--hang-timeout` ends it. */
export function hang(rank) {
  rank.sync(90, HANGS);
  rank.main.end('timeout');
}

export function mismatchesIn({ findings }) {
  return findings
    .filter(({ rule }) => rule === 'collective-mismatch')
    .map(({ severity, message, hint, call, related, culpritRanks = [] }) => ({
      severity,
      message,
      hint,
      culpritRanks,
      lines: [call, ...related.filter(({ role }) => role === 'conflicts-with').map((each) => each.call)].map(
        ({ location }) => location?.line,
      ),
    }));
}

export async function mismatchesOf(job, settings) {
  return mismatchesIn(await job.check(settings));
}
