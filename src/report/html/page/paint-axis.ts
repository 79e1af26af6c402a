/** Draws time: the grid, the axis above the rows, and the strip that shows the whole run. */
import { formatNs } from '../../../base/units.js';
import type { Pen } from './dom.js';
import { AXIS_HEIGHT, type Layout } from './layout.js';
import { BOLD_FONT, FONT } from './palette.js';
import type { Scene } from './scene.js';
import { GUTTER, type View } from './view.js';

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

function ticksOf(view: View): { step: number; times: number[] } {
  const least = Math.max(1, view.nsPerPixel * TICK_PIXELS);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(view.start / step);
  const length = Math.floor(view.end / step) - first + 1;
  return { step, times: Array.from({ length }, (_, tick) => (first + tick) * step) };
}

export function paintGrid(pen: Pen, { view, colour, top, bottom }: Scene): void {
  pen.fillStyle = colour('shade');
  for (const time of ticksOf(view).times) pen.fillRect(Math.round(view.x(time)), top, 1, bottom - top);
}

export function paintAxis(pen: Pen, { view, colour }: Scene): void {
  const { step, times } = ticksOf(view);
  pen.fillStyle = colour('panel');
  pen.fillRect(0, 0, view.width, AXIS_HEIGHT);
  pen.fillStyle = colour('muted');
  pen.font = FONT;
  for (const time of times) {
    const x = Math.round(view.x(time));
    pen.fillRect(x, AXIS_HEIGHT - 16, 1, 16);
    pen.fillText(formatTime(time, step, view.end), x + 4, AXIS_HEIGHT / 2 + 1);
  }
  pen.fillRect(0, AXIS_HEIGHT - 1, view.width, 0.5);
  pen.font = BOLD_FONT;
  pen.fillText(`${formatNs(view.length)} in view`, 10, AXIS_HEIGHT / 2 + 1, GUTTER - 14);
}

/** How many calls start in each part of the run, from 0 to 1. */
export function activityOf({ bands }: Layout, duration: number): number[] {
  const bins = new Array<number>(ACTIVITY_BINS).fill(0);
  const binOf = (time: number): number => Math.min(ACTIVITY_BINS - 1, Math.floor((time / duration) * ACTIVITY_BINS));
  for (const { row } of bands.filter((band) => band.row.kind === 'calls')) {
    for (const { start, end, count = 1 } of row.spans) {
      const [first, last] = [binOf(start), binOf(count > 1 ? end : start)];
      for (let bin = first; bin <= last; bin++) bins[bin] = (bins[bin] ?? 0) + count / (last - first + 1);
    }
  }
  const most = Math.max(1, ...bins);
  return bins.map((calls) => Math.sqrt(calls / most));
}

export function paintOverview(pen: Pen, { view, colour, highlights }: Scene, activity: readonly number[]): void {
  const xOf = (time: number): number => (time / view.duration) * view.width;
  pen.fillStyle = colour('other');
  const binWidth = view.width / activity.length;
  for (const [bin, level] of activity.entries()) {
    const height = Math.ceil(level * (OVERVIEW_HEIGHT - 10));
    pen.fillRect(bin * binWidth, OVERVIEW_HEIGHT - height, binWidth, height);
  }
  for (const { severity, markers } of highlights.toReversed()) {
    pen.fillStyle = colour(severity);
    for (const { spot } of markers) pen.fillRect(xOf(spot.start) - 1, 2, Math.max(3, xOf(spot.end - spot.start)), 5);
  }
  const [left, width] = [xOf(view.start), Math.max(2, xOf(view.length))];
  pen.fillStyle = colour('accent');
  pen.strokeStyle = colour('accent');
  pen.strokeRect(left + 0.5, 0.5, width - 1, OVERVIEW_HEIGHT - 1);
  pen.globalAlpha = 0.12;
  pen.fillRect(left, 0, width, OVERVIEW_HEIGHT);
}
