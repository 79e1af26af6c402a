/**
 * Recognises autotuning: a library times candidate kernels, and goes on with whichever happened to be the fastest. Both
 * the trials and the choice differ between equal runs.
 */

import { distinct, obtain } from '../../base/collections.js';
import type { Step } from '../../symbols/location.js';
import { stacksOf } from '../../symbols/stacks.js';
import { type Call, slotOf } from '../../trace/call.js';
import type { Place } from '../match/site-groups.js';
import type { Source, Survey } from '../survey/survey.js';

/** One candidate may take several kernels. More launches than this between two events are a workload, not a trial. */
const MOST_LAUNCHES = 32;
const MOST_PENDING = 1 << 14;

/** Follows a process's calls, to learn which launches libraries time. */
export class Stopwatch {
  /** For each launch that was timed, the call that read the time. */
  readonly timed = new Map<Source, Source>();
  /** The launches since each thread's last event, and those before each event. */
  private readonly running = new Map<number, Source[]>();
  private readonly stopped = new Map<number, Source[]>();

  see(source: Source, call: Call): void {
    const { fn, thread } = call;
    if (!source.caller.byLibrary) return;
    if (source.kernel) {
      if ((this.running.get(thread.id)?.push(source) ?? 0) > MOST_LAUNCHES) this.running.delete(thread.id);
    } else if (fn.name === 'cuEventRecord' || fn.name === 'cuEventRecordWithFlags') {
      if (this.stopped.size >= MOST_PENDING) this.stopped.clear();
      this.stopped.set(call.args[0] ?? 0, this.running.get(thread.id) ?? []);
      this.running.set(thread.id, []);
    } else if (fn.name === 'cuEventElapsedTime') {
      for (const launch of this.stopped.get(call.args[slotOf(fn, 'hEnd')] ?? 0) ?? []) this.timed.set(launch, source);
    }
  }
}

export class Tuning {
  private readonly candidates = new Set<string>();
  /** The calls of the tuners themselves, and the others from the lines that launch candidates. */
  private readonly trials = new Set<Source>();
  private readonly neighbours = new Set<Source>();

  constructor(surveys: readonly Survey[]) {
    for (const survey of surveys) this.findTrials(survey);
    for (const { sources } of surveys) {
      const launches = sources.filter(({ kernel, caller }) => caller.byLibrary && this.candidates.has(kernel));
      const lines = new Set(launches.map(({ caller }) => caller.location));
      for (const source of sources) if (lines.has(source.caller.location)) this.neighbours.add(source);
    }
  }

  /** Whether the calls of a place depend on how the trials went. */
  sways({ byLibrary, sample, sources }: Place): boolean {
    if (!byLibrary || this.candidates.size === 0) return false;
    const { preparesKernel, managesMemory, accompaniesKernel } = sample.fn.traits;
    // Candidates need workspaces of different sizes, for which an allocator grows.
    if (this.candidates.has(sample.kernel) || preparesKernel || managesMemory) return true;
    return sources.flat().some((own) => this.trials.has(own) || (this.neighbours.has(own) && accompaniesKernel));
  }

  private findTrials({ process, sources, stopwatch }: Survey): void {
    const paths = new Map<number, Step[]>();
    const pathOf = ({ first: { site } }: Source): Step[] =>
      obtain(paths, site, () =>
        stacksOf(process)
          .steps(site)
          .filter(({ origin }) => origin !== 'system')
          .reverse(),
      );
    const tuners: string[] = [];
    for (const [launch, reading] of stopwatch.timed) {
      const common = commonStart(pathOf(launch), pathOf(reading));
      // Where the user's code does both the launching and the reading, it is measuring, and chooses for itself.
      const inLibrary = [launch, reading].every((source) => !pathOf(source).slice(common.length).some(isUsers));
      if (!inLibrary) continue;
      this.candidates.add(launch.kernel);
      if (common.length > 0 && !isUsers(common.at(-1))) tuners.push(spell(common));
    }
    const starts = distinct(tuners);
    for (const source of starts.length > 0 ? sources : []) {
      const path = spell(pathOf(source));
      if (starts.some((start) => path.startsWith(start))) this.trials.add(source);
    }
  }
}

function isUsers(step: Step | undefined): boolean {
  return step?.origin === 'user';
}

function spell(steps: readonly Step[]): string {
  return steps.map(({ module, offset, file, line }) => `${module?.id} ${offset} ${file} ${line}\n`).join('');
}

function commonStart(a: readonly Step[], b: readonly Step[]): Step[] {
  const parting = a.findIndex((step, depth) => spell([step]) !== spell(b.slice(depth, depth + 1)));
  return a.slice(0, parting < 0 ? undefined : parting);
}
