import { clearStatus, inform, isInteractive, STDERR, showStatus } from './terminal.js';

const QUIET_START_MS = 500;
const REDRAW_MS = 100;
const LOG_EVERY_MS = 5000;
const BAR_WIDTH = 30;

/** Runs work that reports its progress from 0 to 1. A bar appears on a terminal once the work proves to be long. */
export async function withProgress<Result>(
  label: string,
  work: (onProgress: (fraction: number) => void) => Result | Promise<Result>,
): Promise<Result> {
  let nextDraw = isInteractive(STDERR) ? undefined : Number.POSITIVE_INFINITY;
  try {
    return await work((fraction) => {
      nextDraw ??= performance.now() + QUIET_START_MS;
      if (performance.now() < nextDraw) return;
      nextDraw = performance.now() + REDRAW_MS;
      showStatus(`${label} ${bar(Math.min(1, Math.max(0, fraction)))}`);
    });
  } finally {
    clearStatus();
  }
}

/** For work that holds up a batch job: where nobody watches a bar, its log gets a line now and then. */
export function withLoggedProgress<Result>(
  label: string,
  work: (onProgress: (fraction: number) => void) => Promise<Result>,
): Promise<Result> {
  if (isInteractive(STDERR)) return withProgress(label, work);
  let began: number | undefined;
  let lines = 0;
  return work((fraction) => {
    began ??= performance.now();
    if (performance.now() - began < LOG_EVERY_MS * 2 ** lines) return;
    lines++;
    inform(`${label.toLowerCase()}: ${Math.floor(fraction * 100)}%`);
  });
}

function bar(fraction: number): string {
  return `[${'#'.repeat(Math.round(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')}] ${Math.floor(fraction * 100)}%`;
}
