/** Decides, from the surveys of one process in all runs, what can be held against each of its calls. */
import { isQuery } from '../api/names.js';
import { allEqual, distinct, sum } from './collections.js';
import { matchPlaces, type Place } from './places.js';
import { SHARED, type Strand, strandsOf } from './strands.js';
import type { Source, Survey } from './survey.js';
import { type Role, rolesOf } from './threads.js';
import { Tuning } from './tuning.js';

/** Why the number of a place's calls is chance. Only their results are compared. */
export type Slack = 'query' | 'poll' | 'binding' | 'pool' | 'polling loop' | 'thread set-up' | 'autotuning';

export interface Treatment {
  readonly place: Place;
  readonly slack: Slack | undefined;
  readonly strand: Strand;
  /** When its calls are made is the program's doing. */
  readonly ordered: boolean;
  /** The objects that it makes are told apart by their order. */
  readonly numbered: boolean;
}

const MOST_NUMBERED = 1024;

const BINDS = /^cu(da)?(SetDevice|Ctx(Set|Push|Pop)Current|ThreadExchangeStreamCaptureMode)$/;
const EVENT_LIFE = /^cu(da)?Event(Create|CreateWithFlags|Destroy)$/;
const PINNED_LIFE = /^cu(da)?(MemHostAlloc|MemAllocHost|MemFreeHost|HostAlloc|MallocHost|FreeHost)$/;
/** What a library does for the user at once, rather than when it first needs to or when a collector runs. */
const PROMPT = /Launch|Memcpy|Memset|Synchronize|WaitEvent|(Begin|End)Capture/;

export class Plan {
  /** By place id. */
  readonly treatments: readonly Treatment[];
  /** By id. */
  readonly strands: readonly Strand[];
  /** Some runs saw the runtime's calls and others did not, so only the driver's are compared. */
  readonly driverOnly: boolean;
  /** Functions whose successful calls some run counted rather than logged. */
  readonly counted: ReadonlySet<string>;
  private readonly bySource = new Map<Source, Treatment>();
  private readonly roles: readonly Map<number, Role>[];
  private readonly places: readonly Place[];
  private readonly tuning: Tuning;
  private readonly pollsEvents: boolean;
  private readonly waitsForEvents: boolean;

  constructor(readonly surveys: readonly Survey[]) {
    this.driverOnly = !allEqual(surveys.map(({ sources }) => sources.some(({ fn }) => fn.domain === 'runtime')));
    const counts = surveys.flatMap(({ process }) => process.counts.filter(({ byProgram }) => byProgram > 0));
    this.counted = new Set(counts.map(({ fn }) => fn.name));
    this.roles = surveys.map(rolesOf);
    this.tuning = new Tuning(surveys);
    const polls = surveys.flatMap(({ sources }) => sources.filter(({ fn }) => fn.name === 'cuEventQuery'));
    this.pollsEvents = polls.length > 0;
    this.waitsForEvents = polls.some(({ waited, roams }) => waited && roams);
    this.places = matchPlaces(surveys, this.roles, ({ fn }) => !this.driverOnly || fn.domain === 'driver');

    const strands = strandsOf(this.places, (place) => surveys.map((_, run) => this.visitorsIn(place, run)));
    this.strands = distinct([SHARED, ...strands.values()]).sort((a, b) => a.id - b.id);
    this.treatments = this.places.map((place) => this.treat(place, strands.get(place) ?? SHARED));
    for (const treatment of this.treatments) {
      for (const source of treatment.place.sources.flat()) this.bySource.set(source, treatment);
    }
  }

  /** By source id. */
  treatmentsIn(survey: Survey): (Treatment | undefined)[] {
    return survey.sources.map((source) => this.bySource.get(source));
  }

  private treat(place: Place, strand: Strand): Treatment {
    const slack = this.slackOf(place);
    const ordered = !place.byLibrary || PROMPT.test(place.name);
    const few = place.steady && (place.counts[0] ?? 0) <= MOST_NUMBERED;
    return { place, slack, strand, ordered, numbered: strand.orderly && few && !slack };
  }

  private slackOf(place: Place): Slack | undefined {
    const { name, sample, byLibrary, steady } = place;
    if (sample.isPoll) return 'poll';
    if (isQuery(name) && this.counted.has(name)) return 'query';
    if (BINDS.test(name) && (byLibrary || this.visitorsOf(place).some(({ pooled }) => pooled))) return 'binding';
    // A pool grows whenever what it holds is still in use, which it learns by polling.
    if (EVENT_LIFE.test(name) && byLibrary) return 'pool';
    const mayBePooled = byLibrary ? this.pollsEvents : this.waitsForEvents && !steady && !place.counts.includes(0);
    if (mayBePooled && (EVENT_LIFE.test(name) || PINNED_LIFE.test(name))) return 'pool';
    if (this.tuning.sways(place)) return 'autotuning';
    if (steady) return undefined;
    const outsideLoops = place.sources.map((own) => sum(own, ({ count, whilePolling }) => count - whilePolling));
    if (allEqual(outsideLoops)) return 'polling loop';
    return this.isThreadSetUp(place) ? 'thread set-up' : undefined;
  }

  private visitorsIn(place: Place, run: number): Role[] {
    return [...place.visitors(run).keys()].flatMap((thread) => this.roles[run]?.get(thread) ?? []);
  }

  private visitorsOf(place: Place): Role[] {
    return this.surveys.flatMap((_, run) => this.visitorsIn(place, run));
  }

  /** Whether each worker does this alike, and the runs merely spread the same work over more or fewer workers. */
  private isThreadSetUp(place: Place): boolean {
    const visits = this.surveys.flatMap((_, run) => [...place.visitors(run).values()]);
    if (!allEqual(visits) || !this.visitorsOf(place).some(({ pooled }) => pooled)) return false;
    return this.surveys.every((_, run) => {
      const workers = this.visitorsIn(place, run);
      const wholePool = workers.every(
        ({ hidden, pool }) => hidden || pool.every((id) => workers.some((worker) => worker.id === id)),
      );
      const works = (other: Place) => workers.some(({ id }) => other.sources[run]?.some((own) => own.visitors.has(id)));
      return wholePool && this.places.some((other) => other.steady && !isQuery(other.name) && works(other));
    });
  }
}
