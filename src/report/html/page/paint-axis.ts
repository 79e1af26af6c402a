/** Draws time: the grid, the axis above the rows, and the strip that shows the whole run. */
import { formatNs } from '../../../base/units.js';
import type { Graphics } from './dom.js';
import { AXIS_HEIGHT, type RowLayout } from './layout.js';
import { BOLD_FONT, FONT } from './palette.js';
import type { PaintState } from './state.js';
import { GUTTER, type Viewport } from './viewport.js';

export const OVERVIEW_HEIGHT = 34;
const TICK_PIXELS = 90;
const ACTIVITY_BINS = 400;
const units = [
  [1e9, 's'],
  [1e6, 'ms'],
  [1e3, 'µs'],
] as const;

/** A time since the start, with the digits that tell apart times `step` apart. */
export function formatTime(time: number, step: number, scale = time): string {
  const [size, unit] = units.find(([each]) => scale >= each) ?? [1, 'ns'];
  return `${(time / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9)))} ${unit}`;
}

function ticksOf(viewport: Viewport): { step: number; times: number[] } {
  const least = Math.max(1, viewport.nsPerPixel * TICK_PIXELS);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(viewport.start / step);
  const length = Math.floor(viewport.end / step) - first + 1;
  return { step, times: Array.from({ length }, (_, tick) => (first + tick) * step) };
}

export function paintGrid(graphics: Graphics, { viewport, colour, top, bottom }: PaintState): void {
  graphics.fillStyle = colour('shade');
  for (const time of ticksOf(viewport).times) graphics.fillRect(Math.round(viewport.x(time)), top, 1, bottom - top);
}

export function paintAxis(graphics: Graphics, { viewport, colour }: PaintState): void {
  const { step, times } = ticksOf(viewport);
  graphics.fillStyle = colour('panel');
  graphics.fillRect(0, 0, viewport.width, AXIS_HEIGHT);
  graphics.fillStyle = colour('muted');
  graphics.font = FONT;
  for (const time of times) {
    const x = Math.round(viewport.x(time));
    graphics.fillRect(x, AXIS_HEIGHT - 16, 1, 16);
    graphics.fillText(formatTime(time, step, viewport.end), x + 4, AXIS_HEIGHT / 2 + 1);
  }
  graphics.fillRect(0, AXIS_HEIGHT - 1, viewport.width, 0.5);
  graphics.font = BOLD_FONT;
  graphics.fillText(`${formatNs(viewport.length)} in view`, 10, AXIS_HEIGHT / 2 + 1, GUTTER - 14);
}

/** How many calls start in each part of the run, from 0 to 1. */
export function activityOf({ placedRows }: RowLayout, duration: number): number[] {
  const bins = new Array<number>(ACTIVITY_BINS).fill(0);
  const binOf = (time: number): number => Math.min(ACTIVITY_BINS - 1, Math.floor((time / duration) * ACTIVITY_BINS));
  for (const { row } of placedRows.filter((placed) => placed.row.kind === 'calls')) {
    for (const { start, end, count = 1 } of row.spans) {
      const [first, last] = [binOf(start), binOf(count > 1 ? end : start)];
      for (let bin = first; bin <= last; bin++) bins[bin] = (bins[bin] ?? 0) + count / (last - first + 1);
    }
  }
  const most = Math.max(1, ...bins);
  return bins.map((calls) => Math.sqrt(calls / most));
}

export function paintOverview(
  graphics: Graphics,
  { viewport, colour, highlights }: PaintState,
  activity: readonly number[],
): void {
  const xOf = (time: number): number => (time / viewport.duration) * viewport.axisWidth;
  graphics.font = FONT;
  graphics.fillStyle = colour('muted');
  graphics.fillText(`whole run, ${formatNs(viewport.duration)}`, 10, OVERVIEW_HEIGHT / 2, GUTTER - 14);
  graphics.translate(GUTTER, 0);
  graphics.fillStyle = colour('other');
  const binWidth = viewport.axisWidth / activity.length;
  for (const [bin, level] of activity.entries()) {
    const height = Math.ceil(level * (OVERVIEW_HEIGHT - 10));
    graphics.fillRect(bin * binWidth, OVERVIEW_HEIGHT - height, binWidth, height);
  }
  for (const { severity, markers } of highlights.toReversed()) {
    graphics.fillStyle = colour(severity);
    for (const { ref } of markers) graphics.fillRect(xOf(ref.start) - 1, 2, Math.max(3, xOf(ref.end - ref.start)), 5);
  }
  const [left, width] = [xOf(viewport.start), Math.max(2, xOf(viewport.length))];
  graphics.fillStyle = colour('accent');
  graphics.strokeStyle = colour('accent');
  graphics.strokeRect(left + 0.5, 0.5, width - 1, OVERVIEW_HEIGHT - 1);
  graphics.globalAlpha = 0.12;
  graphics.fillRect(left, 0, width, OVERVIEW_HEIGHT);
}
