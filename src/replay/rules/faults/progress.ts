/**
 * What the marks add to the host's waits: which unfinished work was done after all, and which had not begun. They were
 * read at the first fault or at the end, so this holds only there. It is no part of the model's order, and excuses no race.
 */
import { arg, type FunctionInfo } from '../../../trace/call.js';
import { inputOf } from '../../../trace/params.js';
import type { StreamReading } from '../../../trace/process.js';
import { isDone, type Point, precedes, type Step, type Work } from '../../model/view.js';
import type { Checker, Watcher } from '../rule.js';
import { timingOf } from '../stalls/timing-source.js';
import type { WorkTiming } from '../stalls/work-timing.js';

/** The watcher reads marks every 10 ms. A reading that has stood for this long is not merely out of date. */
const SETTLED_NS = 100e6;

/** A mark's place among its stream's work. It was placed at some instant between the start and the end of its launch. */
interface Marked {
  readonly launch: Step['call'];
  readonly point: Point;
  readonly reading: StreamReading;
}

export class StreamProgress implements Watcher {
  private readonly byStart = new Map<number, StreamReading[]>();
  private readonly passed: Marked[] = [];
  private readonly unreached: Marked[] = [];
  private readonly unstarted = new WeakSet<Work>();
  private readonly timing: WorkTiming;

  constructor(private readonly checker: Checker) {
    this.timing = timingOf(checker);
    for (const reading of checker.process.streamReadings ?? []) {
      for (const start of [reading.passed, reading.next]) {
        if (start !== undefined) this.byStart.set(start, [...(this.byStart.get(start) ?? []), reading]);
      }
    }
  }

  readonly functions = ({ traits }: FunctionInfo): boolean =>
    this.byStart.size > 0 && (traits.category === 'launch' || traits.category === 'copy');

  entered(step: Step): void {
    const { call, work } = step;
    for (const reading of this.byStart.get(call.start) ?? []) this.note(step, reading);
    if (!work || this.unreached.length === 0) return;
    // Work is numbered as its calls began. One that overlaps the mark's may have got into the stream before the mark.
    const follows = ({ launch, point }: Marked): boolean =>
      call === launch || (call.start >= launch.end && !isDone(point) && precedes(point, work));
    if (this.unreached.some(follows)) this.unstarted.add(work);
  }

  /** Of the work that no wait has shown to be done, what was neither done nor waiting for an earlier mark. */
  mayBeRunning(works: readonly Work[] = this.timing.unfinished()): Work[] {
    const isPassed = (work: Work): boolean =>
      this.passed.some(({ launch, point }) => work.call.end <= launch.start && precedes(work, point));
    return works.filter((work) => !this.unstarted.has(work) && !isPassed(work));
  }

  /** The last that was read of the work's stream, if that had marks. */
  stopOf({ stream }: Work): StreamReading | undefined {
    return [...this.unreached, ...this.passed].find(({ point }) => point.stream === stream)?.reading;
  }

  private note({ call, work, stream }: Step, reading: StreamReading): void {
    const handle = arg(call, inputOf(call.fn, 'stream'));
    if (!stream || call.fn.domain.forwards || (handle || stream.handle) !== reading.stream) return;
    // A launch that failed has no work, and the mark then stands after the stream's latest.
    const point = { stream, sequence: work?.sequence ?? stream.submitted + 1, after: (work ?? stream).after };
    const isFresh = reading.atFault || this.checker.process.ending.time - reading.since >= SETTLED_NS;
    if (call.start === reading.passed) this.passed.push({ launch: call, point, reading });
    else if (isFresh) this.unreached.push({ launch: call, point, reading });
  }
}

export function watchProgress(checker: Checker): StreamProgress {
  return new StreamProgress(checker);
}
