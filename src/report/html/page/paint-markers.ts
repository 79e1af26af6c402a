/** Draws findings over the rows: a frame and a flag on the call, and an arrow to each cause. */
import type { Highlight, Marker, Spot } from './data.js';
import type { Pen } from './dom.js';
import type { Band } from './layout.js';
import { isAt, type Scene } from './scene.js';
import { GUTTER, type Interval } from './view.js';

interface Box {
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

export function paintMarkers(pen: Pen, scene: Scene): void {
  const { highlights, selection, colour, pick } = scene;
  for (const highlight of highlights.toReversed()) {
    pen.globalAlpha = highlight === selection?.highlight ? 0.9 : 0.6;
    for (const marker of highlight.markers) paintMarker(pen, scene, highlight, marker, false);
  }
  pen.globalAlpha = 1;
  if (selection) paintMarker(pen, scene, selection.highlight, selection.marker, true);
  if (!pick || (selection && isAt(scene.layout, selection.marker.spot, pick))) return;
  pen.strokeStyle = colour('text');
  pen.lineWidth = 1.5;
  frame(pen, boxIn(scene, pick.band, pick.span));
}

/** From the earliest cause to the end of the call. */
export function extentOf({ spot, causes }: Marker): Interval {
  const spots = [spot, ...causes.map((cause) => cause.spot)];
  return { start: Math.min(...spots.map(({ start }) => start)), end: Math.max(...spots.map(({ end }) => end)) };
}

function paintMarker(pen: Pen, scene: Scene, highlight: Highlight, marker: Marker, isSelected: boolean): void {
  const { view, colour, selection } = scene;
  const { start, end } = extentOf(marker);
  const shown = isSelected ? { start, end } : marker.spot;
  const box = shown.end >= view.start && shown.start <= view.end && boxOf(scene, marker.spot);
  if (!box) return;
  pen.fillStyle = colour(highlight.severity);
  pen.strokeStyle = colour(highlight.severity);
  pen.lineWidth = isSelected ? 2 : 1;
  frame(pen, box);
  flag(pen, box.middle, box.top - 1, isSelected ? 6 : 4);
  const isTelling = highlight.severity !== 'note' || highlight === selection?.highlight;
  if (!isSelected && (!isTelling || (end - start) / view.nsPerPixel < NARROWEST_ARROW)) return;
  for (const cause of marker.causes) {
    const target = boxOf(scene, cause.spot);
    if (!target) continue;
    if (isSelected) frame(pen, target);
    arrow(pen, box, target);
  }
}

function boxOf(scene: Scene, spot: Spot): Box | undefined {
  const band = scene.layout.bandOf(spot);
  return band && boxIn(scene, band, spot);
}

function boxIn({ view }: Scene, { top, height }: Band, { start, end }: Interval): Box {
  const [left, right] = [view.clampedX(start), view.clampedX(end)];
  const spare = Math.max(0, NARROWEST_FRAME - (right - left)) / 2;
  const middle = (Math.min(right, Math.max(GUTTER, left)) + Math.max(left, Math.min(view.width, right))) / 2;
  return { left: left - spare, right: right + spare, middle, top, bottom: top + height };
}

function frame(pen: Pen, { left, right, top, bottom }: Box): void {
  pen.strokeRect(left, top, right - left, bottom - top);
}

function flag(pen: Pen, x: number, y: number, size: number): void {
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x - size, y - 1.4 * size);
  pen.lineTo(x + size, y - 1.4 * size);
  pen.fill();
}

/** It leaves and arrives vertically; between calls of one row it hangs beneath them. */
function arrow(pen: Pen, from: Box, to: Box): void {
  const [x, targetX] = [from.middle, to.middle];
  const leaves = to.top < from.top ? -1 : 1;
  const arrives = to.top > from.top ? 1 : -1;
  const [y, targetY] = [leaves > 0 ? from.bottom : from.top, arrives > 0 ? to.top : to.bottom];
  const bend = Math.max(Math.min(36, 16 + Math.abs(targetX - x) / 12), Math.abs(targetY - y) / 2);
  const neck = targetY - arrives * HEAD;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.bezierCurveTo(x, y + leaves * bend, targetX, neck - arrives * bend, targetX, neck);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(targetX, targetY);
  pen.lineTo(targetX - HEAD / 2 - 0.5, neck);
  pen.lineTo(targetX + HEAD / 2 + 0.5, neck);
  pen.fill();
}
