import { counted, formatBytes } from '../../base/units.js';
import { BY_RUNTIME, type Call } from '../../trace/call.js';
import { lineKeyOf } from '../describe.js';
import type { ResourceType } from '../model/view.js';
import { isAllocation, type Resource } from '../model/view.js';
import { isInLibrary } from './libraries.js';
import type { Checker, Rule } from './rule.js';
import { freeFunction, nameOf, nounOf } from './words.js';

/** From this many at one place, objects that are never given back can be called growth. */
const GROWTH_COUNT = 16;
/** After a process's last launch, if it has any, where there is no work to measure growth against. */
const GROWTH_COUNT_WITHOUT_WORK = 100;
const PHASES = 4;

/** What one place in the program made and never gave back. */
interface Pile {
  readonly sample: Resource;
  readonly call: Call;
  /** `Resource.launchesBefore` of each. */
  readonly ages: number[];
  bytes: number;
  /** Some were still there at exit, rather than swept away by a context's end. */
  atExit: boolean;
}

const owedHandles: ReadonlySet<ResourceType> = new Set([
  'stream',
  'event',
  'graph',
  'graphExec',
  'array',
  'mipmappedArray',
  'module',
  'pool',
  'physical',
  'context',
]);

function isOwed(resource: Resource): boolean {
  if (!isAllocation(resource)) return owedHandles.has(resource.type);
  return !resource.uncertain && resource.kind !== 'global' && resource.kind !== 'mapped';
}

/** A cache fills and then stays full. A leak goes on for as long as the program works. */
function isGrowing(checker: Checker, { ages, call }: Pile): boolean {
  const { launches } = checker.model.order;
  // Frameworks fill pools of this size in one go.
  if (ages.filter((age) => age === launches).length >= GROWTH_COUNT_WITHOUT_WORK && !isInLibrary(checker, call))
    return true;
  if (new Set(ages).size < GROWTH_COUNT) return false;
  const phases = new Array<number>(PHASES).fill(0);
  for (const age of ages) {
    const phase = Math.min(PHASES - 1, Math.floor((PHASES * age) / launches));
    phases[phase] = (phases[phase] ?? 0) + 1;
  }
  // The first phase may be all set-up.
  return phases.slice(1).every((count) => count >= ages.length / (3 * PHASES));
}

function report(checker: Checker, pile: Pile): void {
  const { sample, call, ages, bytes } = pile;
  const growing = isGrowing(checker, pile);
  const isMemory = isAllocation(sample);
  if (!growing && !(isMemory && pile.atExit && checker.process.ending.kind === 'exit')) return;
  const parts = ages.length > 1 ? ` in ${counted(ages.length, 'allocation')}` : '';
  const what = isMemory ? `${formatBytes(bytes)} of ${nounOf(sample)}${parts}` : counted(ages.length, nounOf(sample));
  const cure = isMemory ? `Call ${freeFunction(sample)}` : 'Destroy each';
  checker.report({
    call,
    count: ages.length,
    severity: growing ? 'warning' : 'note',
    message: growing
      ? `${nameOf(checker, call)} piles up ${what} as the program runs, and nothing gives them back.`
      : `${nameOf(checker, call)} leaves ${what} still live at exit.`,
    hint: growing
      ? `${cure} after the last use, or make one outside the loop and reuse it.`
      : `The driver reclaims it at exit, so this matters only if the code runs again and again in one process. ${cure} to be tidy.`,
  });
}

export const leak: Rule = {
  id: 'leak',
  severity: 'warning',
  summary: 'Memory or handles grow steadily from one place (a note where they are merely still live at exit)',
  needs: 'wholeRun',
  watch(checker) {
    const piles = new Map<string, Pile>();
    function add(resource: Resource, atExit: boolean): void {
      const call = resource.created;
      if (!call || !isOwed(resource) || checker.isBlamed(resource)) return;
      const key = `${call.fn.id} ${call.site}`;
      const pile = piles.get(key) ?? { sample: resource, call, ages: [], bytes: 0, atExit: false };
      piles.set(key, pile);
      pile.ages.push(resource.launchesBefore);
      pile.bytes += isAllocation(resource) ? resource.size : 0;
      pile.atExit ||= atExit;
    }
    /** Many stacks can lead to one line, as in a framework's allocator. */
    function byLine(): Iterable<Pile> {
      const merged = new Map<string, Pile>();
      for (const pile of piles.values()) {
        const key = `${nameOf(checker, pile.call)} ${lineKeyOf(checker.describer.stacks.location(pile.call.site))}`;
        const other = merged.get(key) ?? { ...pile, ages: [], bytes: 0 };
        const first = other.call.index < pile.call.index ? other : pile;
        const atExit = other.atExit || pile.atExit;
        merged.set(key, { ...first, ages: other.ages.concat(pile.ages), bytes: other.bytes + pile.bytes, atExit });
      }
      return merged.values();
    }
    return {
      ended(resource) {
        const call = resource.lostWithContext ? resource.ending?.call : undefined;
        // The runtime's last release comes from its exit handler. A program that ends a context itself means to sweep it.
        if (call) add(resource, call.fn.name === 'cuDevicePrimaryCtxRelease' && (call.flags & BY_RUNTIME) !== 0);
      },
      finished() {
        const { memory, handles, contexts } = checker.model;
        for (const allocation of memory.live()) add(allocation, true);
        for (const table of Object.values(handles)) for (const resource of table.live()) add(resource, true);
        for (const context of contexts.all) if (context.kind === 'created' && !context.ending) add(context, true);
        for (const pile of byLine()) report(checker, pile);
      },
    };
  },
};
