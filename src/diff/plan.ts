/** Decides, from the surveys of one process in all runs, what can be held against each of its calls. */
import { isQuery } from '../api/names.js';
import { allEqual, distinct, groupBy, least, sum } from './collections.js';
import { matchPlaces, type Place } from './places.js';
import type { Source, Survey } from './survey.js';
import { type Role, rolesOf } from './threads.js';
import { Tuning } from './tuning.js';

/** Why the number of a place's calls is chance. Only their results are compared. */
export type Slack = 'query' | 'poll' | 'binding' | 'pool' | 'polling loop' | 'thread set-up' | 'autotuning';

/** Calls that are compared together. */
export interface Strand {
  readonly id: number;
  /** One thread makes them in each run, so they can be aligned. Otherwise they are only counted. */
  readonly sequential: boolean;
  /** That thread's order is the program's doing, and so is which of several like objects it takes. */
  readonly orderly: boolean;
}

export interface Treatment {
  readonly place: Place;
  readonly slack: Slack | undefined;
  readonly strand: Strand;
  /** A change in the order of its calls counts. */
  readonly ordered: boolean;
  /** The objects that it makes are told apart by their order. */
  readonly numbered: boolean;
}

const SHARED: Strand = { id: 0, sequential: false, orderly: false };
const MOST_NUMBERED = 1024;

const BINDS = /^cu(da)?(SetDevice|Ctx(Set|Push|Pop)Current|ThreadExchangeStreamCaptureMode)$/;
const EVENT_LIFE = /^cu(da)?Event(Create|CreateWithFlags|Destroy)$/;
const PINNED_LIFE = /^cu(da)?(MemHostAlloc|MemAllocHost|MemFreeHost|HostAlloc|MallocHost|FreeHost)$/;
/** What a library does for the user at once, rather than when it first needs to or when a collector runs. */
const PROMPT = /Launch|Memcpy|Memset|Synchronize|EventRecord|WaitEvent|(Begin|End)Capture/;

export class Plan {
  /** By place id. */
  readonly treatments: readonly Treatment[];
  readonly strands: Strand[] = [SHARED];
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
    this.places = matchPlaces(surveys, ({ fn }) => !this.driverOnly || fn.domain === 'driver');

    const strands = this.spinStrands();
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
    const ordered = strand.orderly && (!place.byLibrary || PROMPT.test(place.name));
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
      const wholePool = workers.every(({ hidden, pool }) => hidden || pool.length === workers.length);
      const works = (other: Place) => workers.some(({ id }) => other.sources[run]?.some((own) => own.visitors.has(id)));
      return wholePool && this.places.some((other) => other.steady && !isQuery(other.name) && works(other));
    });
  }

  /** Threads are matched by what they do: the places that have the same one thread in each run form a strand. */
  private spinStrands(): Map<Place, Strand> {
    const lone = this.places.flatMap((place) => {
      const visitors = this.surveys.map((_, run) => this.visitorsIn(place, run));
      const isLone = visitors.every((roles) => roles.length <= 1 && !roles[0]?.pooled);
      return isLone ? [{ place, threads: visitors.map(([role]) => role) }] : [];
    });
    const teams = groupBy(lone, ({ threads }) => threads.map((role) => role?.id).join()).map((members) => ({
      threads: members[0].threads,
      places: members.map(({ place }) => place),
      calls: sum(members, ({ place }) => sum(place.counts, Number)),
    }));
    const whole = teams.filter(({ threads }) => !threads.includes(undefined));
    // A place that some runs lack goes with most of what its thread does in the others.
    const hostOf = (team: (typeof teams)[number]) =>
      least(
        whole.filter(({ threads }) => team.threads.every((role, run) => !role || role === threads[run])),
        ({ calls }) => -calls,
      );
    const hosts = new Map(teams.map((team) => [team, hostOf(team)]));
    const strands = new Map<Place, Strand>();
    for (const host of distinct(hosts.values())) {
      if (!host) continue;
      const strand = {
        id: this.strands.length,
        sequential: true,
        orderly: host.threads.every((role) => role?.orderly),
      };
      this.strands.push(strand);
      for (const team of teams)
        if (hosts.get(team) === host) for (const place of team.places) strands.set(place, strand);
    }
    return strands;
  }
}
