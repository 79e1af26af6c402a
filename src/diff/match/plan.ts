/** Decides, from the surveys of one process in all runs, what can be held against each of its calls. */
import { allEqual, distinct } from '../../base/collections.js';
import type { Source, Survey } from '../survey/survey.js';
import { rolesOf } from '../survey/threads.js';
import { Leeway, type Slack } from '../variance/count-variance.js';
import { SHARED, type Strand, strandsOf } from './sequences.js';
import { matchPlaces, type Place } from './site-groups.js';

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

export class Plan {
  /** By place id. */
  readonly treatments: readonly Treatment[];
  /** By id. */
  readonly strands: readonly Strand[];
  /** Some runs saw the runtime's calls and others did not, so only the driver's are compared. */
  readonly driverOnly: boolean;
  private readonly bySource = new Map<Source, Treatment>();

  constructor(readonly surveys: readonly Survey[]) {
    this.driverOnly = !allEqual(surveys.map(({ sources }) => sources.some(({ fn }) => fn.domain.forwards)));
    const places = matchPlaces(surveys, surveys.map(rolesOf), ({ fn }) => !this.driverOnly || !fn.domain.forwards);
    const strands = strandsOf(places);
    const leeway = new Leeway(surveys, places);
    this.strands = distinct([SHARED, ...strands.values()]).sort((a, b) => a.id - b.id);
    this.treatments = places.map((place) => treat(place, strands.get(place) ?? SHARED, leeway));
    for (const treatment of this.treatments) {
      for (const source of treatment.place.sources.flat()) this.bySource.set(source, treatment);
    }
  }

  /** By source id. */
  treatmentsIn(survey: Survey): (Treatment | undefined)[] {
    return survey.sources.map((source) => this.bySource.get(source));
  }
}

function treat(place: Place, strand: Strand, leeway: Leeway): Treatment {
  const slack = leeway.slackOf(place);
  const few = place.steady && (place.counts[0] ?? 0) <= MOST_NUMBERED;
  return {
    place,
    slack,
    strand,
    ordered: !place.byLibrary || place.sample.fn.traits.immediate === true,
    numbered: strand.orderly && few && !slack,
  };
}
