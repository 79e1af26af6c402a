/** How a launch compares with the earlier ones of its kernel from its site. */
import { obtain } from '../../../base/collections.js';
import { type Call, hasFailed } from '../../../trace/call.js';
import { fieldOf } from '../../../trace/params.js';
import type { ProcessTrace } from '../../../trace/process.js';
import { isTrusted } from '../../model/kernel-pointers.js';

/** Fewer launches make no habit. */
const HABIT_LAUNCHES = 3;

const GEOMETRY = ['gridDimX', 'gridDimY', 'gridDimZ', 'blockDimX', 'blockDimY', 'blockDimZ', 'sharedMemBytes'];

interface Habit {
  launches: number;
  readonly first: Call;
  /** The aspects in which a launch has differed from the first. */
  readonly varied: Set<Aspect>;
}

interface Aspect {
  readonly of: (call: Call) => string;
  readonly reason: string;
}

/** A null or wild pointer is not recorded, so it shows as a missing offset. */
const pointers = (call: Call, column: number): string =>
  call.items.filter((_, index) => index % 2 === column && isTrusted(call, index - column)).join();

const aspects: readonly Aspect[] = [
  { of: (call) => pointers(call, 0), reason: 'other parameters than before point to CUDA memory' },
  {
    of: ({ fn, args }) => GEOMETRY.map((name) => args[fieldOf(fn, name)]).join(),
    reason: 'its grid, block or shared memory is unlike that of all earlier launches from there',
  },
  { of: (call) => pointers(call, 1), reason: 'its pointers are unlike those of all earlier launches from there' },
];

/** It reads the trace once more, so that a run without a fault pays nothing. */
export class Habits {
  private readonly oddities = new Map<number, string>();

  constructor(process: ProcessTrace, launches: readonly Call[]) {
    const [asked, sites] = [new Set(launches.map(({ index }) => index)), new Set(launches.map(({ site }) => site))];
    const seesAll = !process.window && process.losses.length === 0;
    const habits = new Map<string, Habit>();
    const cursor = process.cursor();
    for (let call = asked.size > 0 && cursor.next(); call && asked.size > 0; call = cursor.next()) {
      if (call.kind !== 'call') continue;
      const isAsked = asked.delete(call.index);
      if (!call.kernel || !call.site || !sites.has(call.site) || hasFailed(call)) continue;
      const launch = call;
      const habit = obtain(habits, `${call.site} ${call.kernel.id}`, () => ({
        launches: 0,
        first: launch,
        varied: new Set(),
      }));
      const news = aspects.filter(
        (aspect) => !habit.varied.has(aspect) && aspect.of(launch) !== aspect.of(habit.first),
      );
      if (isAsked && habit.launches === 0 && seesAll)
        this.oddities.set(call.index, 'it is the first launch from there');
      if (isAsked && habit.launches >= HABIT_LAUNCHES && news[0]) this.oddities.set(call.index, news[0].reason);
      for (const aspect of news) habit.varied.add(aspect);
      habit.launches++;
    }
  }

  oddityOf({ index }: Call): string | undefined {
    return this.oddities.get(index);
  }
}
