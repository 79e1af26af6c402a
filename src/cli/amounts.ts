/** Sizes and durations as users type them, turned into what the recorder reads. */
import { InvalidArgumentError } from 'commander';

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION_PART = /(\d+(?:\.\d+)?) ?(s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?)(?![a-z]) ?/giy;
/** The longest time that a trace can hold. */
const MOST_SECONDS = 100 * 86_400;

function bytesIn(value: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(value) ?? [];
  return Math.ceil(Number(amount) * 1024 ** (unit ? 'KMGT'.indexOf(unit.toUpperCase()) + 1 : 0));
}

/** As in `90s` or `1h30min`; 0 for anything else. */
function secondsIn(value: string): number {
  const parts = [...value.matchAll(DURATION_PART)];
  if (parts.map(([whole]) => whole).join('') !== value) return 0;
  const secondsOf = ([, amount, unit = '']: string[]) => Number(amount) * (SECONDS[unit.charAt(0).toLowerCase()] ?? 0);
  return Math.ceil(parts.reduce((total, part) => total + secondsOf(part), 0));
}

export function size(value: string): string {
  const bytes = bytesIn(value);
  if (!Number.isSafeInteger(bytes)) throw new InvalidArgumentError('Expected a size such as 500M or 4G.');
  return String(bytes);
}

/** An empty value, as of a variable that was cleared, stays empty. */
export function sizeOrDuration(value: string): string {
  if (value === '') return value;
  const [, number] = /^(\d+(?:\.\d+)?) ?m?$/.exec(value) ?? [];
  if (number && Number(number) > 0) {
    const time = value.endsWith('m') ? `${number}min for minutes` : `${number}s for seconds`;
    throw new InvalidArgumentError(`It is ambiguous: write ${time}, or ${number}M for megabytes.`);
  }
  const [seconds, bytes] = [secondsIn(value), bytesIn(value)];
  if (seconds > 0) return `${Math.min(seconds, MOST_SECONDS)}s`;
  if (bytes > 0 && Number.isSafeInteger(bytes)) return `${Math.ceil(bytes / 1024)}K`;
  throw new InvalidArgumentError('Expected a size such as 500M, or a duration such as 90s, 10min or 2h.');
}
