/** Numbers as people read them. The locale is fixed, so that output is the same everywhere. */

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** As in "1 call" and "2,000 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

function threeDigits(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

export function formatNs(ns: number): string {
  if (ns < 999.5) return `${Math.round(ns)} ns`;
  if (ns < 999.5e3) return `${threeDigits(ns / 1e3)} µs`;
  if (ns < 999.5e6) return `${threeDigits(ns / 1e6)} ms`;
  const seconds = Math.round(ns / 1e9);
  if (seconds < 120) return `${threeDigits(ns / 1e9)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatMs(ms: number): string {
  return formatNs(ms * 1e6);
}

export function formatBytes(bytes: number): string {
  let scaled = bytes;
  let unit = 'B';
  for (const larger of ['KiB', 'MiB', 'GiB', 'TiB']) {
    if (scaled < 1024) break;
    scaled /= 1024;
    unit = larger;
  }
  return `${Number.isInteger(scaled) ? scaled : threeDigits(scaled)} ${unit}`;
}

/** A share from 0 to 1. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%';
  return `${(share * 100).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** As in "0-3, 6". */
export function formatRuns(numbers: readonly number[]): string {
  const runs: { first: number; last: number }[] = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.last === number - 1) run.last = number;
    else runs.push({ first: number, last: number });
  }
  return runs.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`)).join(', ');
}

const MAX_NAMES = 5;
const MAX_RUNS = 12;

/** As in "a, b, c, d, e and 3 more". */
export function someOf(names: readonly string[]): string {
  const more = names.length - MAX_NAMES;
  return more > 0 ? `${names.slice(0, MAX_NAMES).join(', ')} and ${formatCount(more)} more` : names.join(', ');
}

/** As in "rank 3" and "ranks 0-3, 6". It stays short for thousands. */
export function formatRanks(ranks: readonly number[]): string {
  const runs = formatRuns(ranks).split(', ');
  if (runs.length > MAX_RUNS) return `${counted(ranks.length, 'rank')} (${runs.slice(0, MAX_RUNS).join(', ')}, ...)`;
  return `${ranks.length === 1 ? 'rank' : 'ranks'} ${runs.join(', ')}`;
}
