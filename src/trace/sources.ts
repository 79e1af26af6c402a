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

/**
 * A phrase for each source that was turned off or limited. `found` are limits that only a replay shows. A source that the
 * recorder did not know is named only where the replay missed it.
 */
export function describeUnseen(process: Recorded, found: Partial<Record<Source, string>> = {}): string[] {
  return sources.flatMap((source) => {
    const state = process.properties.get(SOURCE_PREFIX + source);
    const missed = state === undefined ? found[source] && 'recorded by an earlier release' : found[source];
    const why = state === 'off' ? `recorded --without ${source}` : (sourceProblem(process, source) ?? missed);
    return why ? [`${sourceSubjects[source]} (${why})`] : [];
  });
}
