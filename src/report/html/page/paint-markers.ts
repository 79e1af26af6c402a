/** Draws findings over the rows: a frame and a flag on the call, and an arrow to each cause. */
import type { Highlight, Marker, SpanRef } from './data.js';
import type { Graphics } from './dom.js';
import type { PlacedRow } from './layout.js';
import { isAt, type PaintState } from './state.js';
import { GUTTER, type Interval } from './viewport.js';

interface Rect {
  readonly left: number;
  readonly right: number;
  /** Of the part that is on screen, if any is. */
  readonly middle: number;
  readonly top: number;
  readonly bottom: number;
}

const NARROWEST_FRAME = 4;
/** An arrow that is not selected is drawn only where there is room to see what it joins. */
const NARROWEST_ARROW = 14;
const HEAD = 7;

export function paintMarkers(graphics: Graphics, state: PaintState): void {
  const { highlights, selection, colour, pick } = state;
  for (const highlight of highlights.toReversed()) {
    graphics.globalAlpha = highlight === selection?.highlight ? 0.9 : 0.6;
    for (const marker of highlight.markers) paintMarker(graphics, state, highlight, marker, false);
  }
  graphics.globalAlpha = 1;
  if (selection) paintMarker(graphics, state, selection.highlight, selection.marker, true);
  if (!pick || (selection && isAt(state.layout, selection.marker.ref, pick))) return;
  graphics.strokeStyle = colour('text');
  graphics.lineWidth = 1.5;
  frame(graphics, boxIn(state, pick.placed, pick.span));
}

/** From the earliest cause to the end of the call. */
export function extentOf({ ref, causes }: Marker): Interval {
  const refs = [ref, ...causes.map((cause) => cause.ref)];
  return { start: Math.min(...refs.map(({ start }) => start)), end: Math.max(...refs.map(({ end }) => end)) };
}

function paintMarker(
  graphics: Graphics,
  state: PaintState,
  highlight: Highlight,
  marker: Marker,
  isSelected: boolean,
): void {
  const { viewport, colour, selection } = state;
  const { start, end } = extentOf(marker);
  const shown = isSelected ? { start, end } : marker.ref;
  const box = shown.end >= viewport.start && shown.start <= viewport.end && boxOf(state, marker.ref);
  if (!box) return;
  graphics.fillStyle = colour(highlight.severity);
  graphics.strokeStyle = colour(highlight.severity);
  graphics.lineWidth = isSelected ? 2 : 1;
  frame(graphics, box);
  flag(graphics, box.middle, box.top - 1, isSelected ? 6 : 4);
  const isTelling = highlight.severity !== 'note' || highlight === selection?.highlight;
  if (!isSelected && (!isTelling || (end - start) / viewport.nsPerPixel < NARROWEST_ARROW)) return;
  for (const cause of marker.causes) {
    const target = boxOf(state, cause.ref);
    if (!target) continue;
    if (isSelected) frame(graphics, target);
    arrow(graphics, box, target);
  }
}

function boxOf(state: PaintState, ref: SpanRef): Rect | undefined {
  const placed = state.layout.rowOf(ref);
  return placed && boxIn(state, placed, ref);
}

function boxIn({ viewport }: PaintState, { top, height }: PlacedRow, { start, end }: Interval): Rect {
  const [left, right] = [viewport.clampedX(start), viewport.clampedX(end)];
  const spare = Math.max(0, NARROWEST_FRAME - (right - left)) / 2;
  const middle = (Math.min(right, Math.max(GUTTER, left)) + Math.max(left, Math.min(viewport.width, right))) / 2;
  return { left: left - spare, right: right + spare, middle, top, bottom: top + height };
}

function frame(graphics: Graphics, { left, right, top, bottom }: Rect): void {
  graphics.strokeRect(left, top, right - left, bottom - top);
}

function flag(graphics: Graphics, x: number, y: number, size: number): void {
  graphics.beginPath();
  graphics.moveTo(x, y);
  graphics.lineTo(x - size, y - 1.4 * size);
  graphics.lineTo(x + size, y - 1.4 * size);
  graphics.fill();
}

/** It leaves and arrives vertically; between calls of one row it hangs beneath them. */
function arrow(graphics: Graphics, from: Rect, to: Rect): void {
  const [x, targetX] = [from.middle, to.middle];
  const leaves = to.top < from.top ? -1 : 1;
  const arrives = to.top > from.top ? 1 : -1;
  const [y, targetY] = [leaves > 0 ? from.bottom : from.top, arrives > 0 ? to.top : to.bottom];
  const bend = Math.max(Math.min(36, 16 + Math.abs(targetX - x) / 12), Math.abs(targetY - y) / 2);
  const neck = targetY - arrives * HEAD;
  graphics.beginPath();
  graphics.moveTo(x, y);
  graphics.bezierCurveTo(x, y + leaves * bend, targetX, neck - arrives * bend, targetX, neck);
  graphics.stroke();
  graphics.beginPath();
  graphics.moveTo(targetX, targetY);
  graphics.lineTo(targetX - HEAD / 2 - 0.5, neck);
  graphics.lineTo(targetX + HEAD / 2 + 0.5, neck);
  graphics.fill();
}
