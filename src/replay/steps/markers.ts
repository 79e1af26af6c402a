import type { Call, Entry } from '../../trace/call.js';
import type { StepMarker } from './types.js';

/** A launch, copy or wait, counted once: as the driver's call and not as the runtime's around it. */
export function isWork({ fn }: Call): boolean {
  const { category, query } = fn.traits;
  return category !== undefined && category !== 'memory' && !query && !fn.domain.forwards;
}

export function withoutNumbers(name: string): string {
  return name.replace(/\d+/g, '#');
}

export function isMarkedBy(marker: StepMarker, entry: Entry): boolean {
  if (marker.kind === 'range') return entry.kind === 'rangeBegin' && withoutNumbers(entry.range.name) === marker.name;
  const { site, fn, kernel } = marker.call;
  return entry.kind === 'call' && entry.site === site && entry.fn.id === fn.id && entry.kernel?.id === kernel?.id;
}
