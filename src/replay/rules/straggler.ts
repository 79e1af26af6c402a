import { distinct } from '../../base/collections.js';
import { formatNs, formatRanks } from '../../base/units.js';
import { findingOf } from '../findings.js';
import type { Finding, Site } from '../report-types.js';
import { type Excess, type Lag, lagsAmong, type Runner } from './ranks/lag.js';
import { type Pace, PaceWatcher } from './ranks/pace.js';
import type { Rule } from './rule.js';
import { capitalised } from './words.js';

const PLACES_SHOWN = 3;

const hints = {
  host: 'Every rank goes at the pace of the slowest. Move that work to another thread or process, do it less often, or share it evenly among the ranks.',
  gpu: 'It spends that time in the driver, or waiting for its own GPU. Give the ranks equal work; if they have it, look at the clocks and temperature of that GPU, and at who else uses it.',
  unsure:
    'Its GPU had work queued meanwhile, which may hide the lag. If a step is shorter without that line, move its work to another thread or process.',
  spread:
    'No one line accounts for it, so it has more to do or a slower host. Compare the sizes of its batches, and look at the load and the CPU binding on its host.',
};

const manners = {
  sampled: 'here, outside CUDA',
  before: 'outside CUDA before this call',
  inside: 'in this call',
  calling: 'making many short calls here',
};

function numbersOf(runners: readonly Runner[]): number[] {
  return distinct(runners.map(({ pace }) => pace.process.rank ?? pace.rank)).sort((a, b) => a - b);
}

/** Workers that one task of a launcher spawns all inherit its rank. They are then numbered as NCCL numbers them. */
function withOwnRanks(lag: Lag): Lag {
  const paces = distinct([...lag.slow, ...lag.others].map(({ pace }) => pace));
  if (distinct(paces.map(({ process }) => process.rank)).length === paces.length) return lag;
  const own = (runner: Runner): Runner => {
    const { pace } = runner;
    return { ...runner, pace: { ...pace, process: { ...pace.process, rank: pace.rank } } };
  };
  const [slowest, ...slow] = lag.slow;
  return { ...lag, slow: [own(slowest), ...slow.map(own)], others: lag.others.map(own), peer: own(lag.peer) };
}

function siteOf({ haunt, ns, excessNs }: Excess, { slow: [slowest], peer }: Lag): Site {
  const { how, place, count } = haunt;
  const beside = ns - excessNs >= ns / 100 ? `, and ${formatRanks(numbersOf([peer]))} ${formatNs(ns - excessNs)}` : '';
  const label = `${formatRanks(numbersOf([slowest]))} spends ${formatNs(ns)} of each step ${manners[how]}${beside}`;
  return { ...place, label, count, ms: ns / 1e6 };
}

function describe(lag: Lag): Finding {
  const { slow, others, stepNs, lagNs, gainNs, isSure, places } = lag;
  const [culpritRanks, ranks, { call }] = [numbersOf(slow), numbersOf(others), slow[0]];
  const [comes, them] = slow.length > 1 ? ['come', 'them'] : ['comes', 'it'];
  const wait = !isSure ? 'may wait' : ranks.length > 1 ? 'wait' : 'waits';
  const how = places[0]?.haunt.how;
  const finding = findingOf(straggler, {
    call,
    message: `${capitalised(formatRanks(culpritRanks))} ${comes} to ${call.function} ${formatNs(lagNs)} late in each step of ${formatNs(stepNs)}, and ${formatRanks(ranks)} ${wait} for ${them}.`,
    hint: hints[!isSure ? 'unsure' : how === undefined ? 'spread' : how === 'inside' ? 'gpu' : 'host'],
    related: [],
    sites: places.slice(0, PLACES_SHOWN).map((place) => siteOf(place, lag)),
    culpritRanks,
  });
  return { ...finding, ranks, ...(isSure ? { gainMsPerStep: gainNs / 1e6 } : { severity: 'note' }) };
}

export const straggler: Rule<Pace> = {
  id: 'straggler',
  severity: 'warning',
  summary: 'A rank that the others keep waiting for',
  watch(checker) {
    const watcher = checker.shared((shared) => new PaceWatcher(shared));
    return {
      finished() {
        const pace = watcher.pace();
        if (pace) checker.publish(pace);
      },
    };
  },
  join: (paces) => ({ findings: lagsAmong(paces).map(withOwnRanks).map(describe) }),
};
