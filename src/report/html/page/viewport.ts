export interface Interval {
  readonly start: number;
  readonly end: number;
}

/** The width of the rows' names, left of the time axis. */
export const GUTTER = 170;
const RIGHT_MARGIN = 10;
const SHORTEST_NS = 500;
/** What is left on each side of something that is zoomed to, as a share of its length. */
const PADDING = 0.15;

/** The part of the run that is on screen. */
export class Viewport implements Interval {
  start = 0;
  length: number;
  /** In CSS pixels, with the gutter. */
  width = 0;
  readonly #history: Interval[] = [];

  constructor(readonly duration: number) {
    this.length = duration;
  }

  get end(): number {
    return this.start + this.length;
  }

  get nsPerPixel(): number {
    return this.length / this.axisWidth;
  }

  /** The pixels that time takes, on the rows and on the overview alike. */
  get axisWidth(): number {
    return Math.max(1, this.width - GUTTER - RIGHT_MARGIN);
  }

  get canGoBack(): boolean {
    return this.#history.some((view) => !this.#shows(view));
  }

  /** Call it before each gesture that may move the viewport. */
  remember(): void {
    const last = this.#history.at(-1);
    if (!last || !this.#shows(last)) this.#history.push({ start: this.start, end: this.end });
  }

  goBack(): void {
    let view = this.#history.pop();
    while (view && this.#shows(view)) view = this.#history.pop();
    if (view) this.#set(view.start, view.end - view.start);
  }

  x(time: number): number {
    return GUTTER + (time - this.start) / this.nsPerPixel;
  }

  /** Kept near the screen, where a canvas is still exact. */
  clampedX(time: number): number {
    return Math.max(GUTTER - 50, Math.min(this.width + 50, this.x(time)));
  }

  time(x: number): number {
    return this.start + (x - GUTTER) * this.nsPerPixel;
  }

  zoom(factor: number, around = this.start + this.length / 2): void {
    const length = this.#allowed(this.length / factor);
    this.#set(around - ((around - this.start) * length) / this.length, length);
  }

  pan(ns: number): void {
    this.#set(this.start + ns, this.length);
  }

  centre(time: number): void {
    this.#set(time - this.length / 2, this.length);
  }

  frame({ start, end }: Interval, padding = PADDING): void {
    const length = this.#allowed((end - start) * (1 + 2 * padding));
    this.#set((start + end - length) / 2, length);
  }

  #shows({ start, end }: Interval): boolean {
    return Math.abs(start - this.start) < 1 && Math.abs(end - this.end) < 1;
  }

  #allowed(length: number): number {
    return Math.min(this.duration, Math.max(SHORTEST_NS, length));
  }

  #set(start: number, length: number): void {
    this.length = length;
    this.start = Math.max(0, Math.min(this.duration - length, start));
  }
}

/** The position of the first of some ordered intervals that ends at or after a time. */
export function firstEndingAfter(intervals: readonly Interval[], time: number): number {
  let [low, high] = [0, intervals.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((intervals[middle]?.end ?? 0) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function distance({ start, end }: Interval, time: number): number {
  return Math.max(0, start - time, time - end);
}

/** The position of the one nearest to a time. There must be at least one. */
export function nearest(intervals: readonly Interval[], time: number): number {
  const after = firstEndingAfter(intervals, time);
  const [earlier, later] = [intervals[after - 1], intervals[after]];
  return earlier && (!later || distance(earlier, time) < distance(later, time)) ? after - 1 : after;
}
