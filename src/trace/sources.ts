/** Which sources a process was recorded with. */
import { type Source, sourceSubjects, sources } from '../api/sources.js';
import type { ProcessTrace } from './process.js';

type Recorded = Pick<ProcessTrace, 'properties'>;

export const SOURCE_PREFIX = 'source.';

/** A source that is `limited` was on, but saw only a part or nothing. One that the recorder did not know is `off`. */
export function sourceState({ properties }: Recorded, source: Source): 'on' | 'off' | 'limited' {
  const value = properties.get(SOURCE_PREFIX + source) ?? 'off';
  return value === 'on' || value === 'off' ? value : 'limited';
}

/** Why a source is `limited`. */
export function sourceProblem(process: Recorded, source: Source): string | undefined {
  return sourceState(process, source) === 'limited' ? process.properties.get(SOURCE_PREFIX + source) : undefined;
}

/** A phrase for each source that was turned off or limited. `found` are limits that only a replay shows. */
export function describeUnseen(process: Recorded, found: Partial<Record<Source, string>> = {}): string[] {
  return sources.flatMap((source) => {
    const isTurnedOff = process.properties.get(SOURCE_PREFIX + source) === 'off';
    const problem = sourceState(process, source) === 'on' ? found[source] : sourceProblem(process, source);
    const why = isTurnedOff ? `recorded --without ${source}` : problem;
    return why ? [`${sourceSubjects[source]} (${why})`] : [];
  });
}
