/** The kernels that a core dump shows running in a process that hung. */
import { gpuDumpOf } from '../../../symbols/gpu-dump/find.js';
import type { Step, Work } from '../../model/view.js';
import type { Checker, Link } from '../rule.js';
import { timingOf } from '../stalls/timing-source.js';
import { link, streamName } from '../words.js';
import { byPlace, candidateName, isInGraph, located, origin } from './candidates.js';
import { watchDump } from './dump-match.js';
import { gridName, runningSentence, siteOf } from './dump-words.js';
import type { StuckKernels } from './stuck.js';

/** A sentence on what ran; empty without a dump. */
export function dumpRemark(checker: Checker): string {
  const dump = gpuDumpOf(checker.process);
  return dump?.state === 'read' ? runningSentence(dump.grids) : '';
}

/** The launches of the dump's kernels. Undefined where it shows none. */
export function dumpedWorks(checker: Checker): Work[] | undefined {
  const matcher = checker.shared(watchDump);
  const works = matcher.grids.flatMap((grid) => matcher.launchesOf(grid).map(({ work }) => work));
  return works.length > 0 ? works.sort((a, b) => a.sequence - b.sequence) : undefined;
}

/** Those of the dump's kernels that the call may be waiting for. Undefined if there are none. */
export function dumpedKernels(checker: Checker, { awaited }: Step): StuckKernels | undefined {
  const matcher = checker.shared(watchDump);
  const works = new Set(matcher.grids.length > 0 ? timingOf(checker).unfinished(awaited) : []);
  const running = matcher.grids.flatMap((grid) => {
    const places = byPlace(matcher.launchesOf(grid).filter(({ work }) => works.has(work)));
    return places.length > 0 ? { grid, places } : [];
  });
  const places = running.flatMap((each) => each.places);
  const [first] = places[0] ?? [];
  if (!first) return undefined;
  const names = running.map(({ grid, places: [place, other] }) =>
    place && !other ? located(checker, place[0]) : gridName(grid),
  );
  return {
    waiting: `for ${names.length > 2 ? `${names[0]} and ${names.length - 1} other kernels` : names.join(' and ')}`,
    remark: '',
    candidateCount: places.flat().length,
    candidates: running.flatMap((each) =>
      each.places.map(
        (place): Link => ({
          role: each.places.length > 1 ? 'candidate' : 'waited-for',
          label: `${candidateName(place[0])} ${origin(place)}, on ${streamName(place[0].work.stream)}`,
          call: place[0].call,
        }),
      ),
    ),
    related: [link('earlier', 'the graph was launched here', isInGraph(first) ? first.work.call : undefined)],
    sites: running.flatMap(({ grid }) => siteOf(checker, grid, `${gridName(grid)} was running here`)),
  };
}
