/** What the marks showed, from the raw file's header. */
import { clampTime } from '../definitions.js';
import type { StreamReading } from '../process.js';
import type { Clock } from './header.js';
import { Readings } from './layout.js';

export function parseReadings(page: Buffer, clock: Clock): StreamReading[] {
  if (page.length < Readings.first + Readings.count * Readings.size) return [];
  const timeIfSet = (at: number) => (page.readBigUInt64LE(at) ? clampTime(clock.timeAt(page, at)) : undefined);
  const atFault = timeIfSet(Readings.faultTicks) !== undefined;
  return Array.from({ length: Readings.count }, (_, place) => Readings.first + place * Readings.size)
    .map((at) => ({
      stream: Number(page.readBigUInt64LE(at)),
      passed: timeIfSet(at + 8),
      next: timeIfSet(at + 16),
      since: timeIfSet(at + 24) ?? 0,
      atFault,
    }))
    .filter(({ passed, next }) => (passed ?? next) !== undefined);
}
