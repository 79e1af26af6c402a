import { clearStatus, isInteractive, STDERR, showStatus } from './terminal.js';

const QUIET_START_MS = 500;
const REDRAW_MS = 100;
const BAR_WIDTH = 30;

/** Runs work that reports its progress from 0 to 1. A bar appears on a terminal once the work proves to be long. */
export async function withProgress<Result>(
  label: string,
  work: (onProgress: (fraction: number) => void) => Result | Promise<Result>,
): Promise<Result> {
  let nextDraw = isInteractive(STDERR) ? performance.now() + QUIET_START_MS : Number.POSITIVE_INFINITY;
  try {
    return await work((fraction) => {
      if (performance.now() < nextDraw) return;
      nextDraw = performance.now() + REDRAW_MS;
      showStatus(`${label} ${bar(Math.min(1, Math.max(0, fraction)))}`);
    });
  } finally {
    clearStatus();
  }
}

function bar(fraction: number): string {
  return `[${'#'.repeat(Math.round(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')}] ${Math.floor(fraction * 100)}%`;
}
