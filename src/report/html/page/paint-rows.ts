/** Draws the rows: their names, and their spans. */
import { formatBytes, formatCount } from '../../../base/units.js';
import type { Row, Span } from './data.js';
import type { Pen } from './dom.js';
import { AXIS_HEIGHT, type Band, type Block, GROUP_HEIGHT, HEADING_HEIGHT } from './layout.js';
import { BOLD_FONT, FONT } from './palette.js';
import type { Scene } from './scene.js';
import { firstEndingAfter, GUTTER } from './view.js';

const NARROWEST_LABEL = 34;
const HATCH_STEP = 7;
const INDENT = 10;
const peaks = new WeakMap<Row, number>();

export function paintSpans(pen: Pen, scene: Scene): void {
  pen.font = FONT;
  for (const band of visibleBands(scene)) {
    if (band.row.kind === 'memory') paintMemory(pen, scene, band);
    else forEachVisible(scene, band, (span, x, width) => paintSpan(pen, scene, band, span, x, width));
  }
  for (const block of scene.layout.blocks) paintLoss(pen, scene, block);
}

export function paintNames(pen: Pen, scene: Scene): void {
  const { colour, view } = scene;
  for (const { row, top, height, startsGroup } of visibleBands(scene)) {
    const isPlain = row.label === '';
    if (startsGroup) {
      pen.fillStyle = colour('line');
      pen.fillRect(0, top - (isPlain ? 6 : GROUP_HEIGHT + 1), view.width, 1);
      const y = isPlain ? top + 9 : top - GROUP_HEIGHT / 2;
      write(pen, row.group, INDENT, y, isPlain ? GUTTER - INDENT : view.width, BOLD_FONT, colour('text'));
    }
    const [label, y] = row.kind === 'memory' ? [`peak ${formatBytes(peakOf(row))}`, 25] : [row.label, height / 2];
    write(pen, label, 2 * INDENT, top + y, GUTTER - 2 * INDENT, FONT, colour('muted'));
  }
}

/** A process's heading stays in view for as long as its rows do. */
export function paintHeadings(pen: Pen, { colour, view, layout, top: scrolled }: Scene): void {
  for (const { process, groups, top: own, bottom } of layout.blocks) {
    const top = Math.min(bottom - HEADING_HEIGHT, Math.max(own, scrolled + AXIS_HEIGHT));
    pen.fillStyle = colour('shade');
    pen.fillRect(0, top, view.width, HEADING_HEIGHT);
    const folded = groups.filter((group) => group.folded).length;
    const title = folded > 0 ? `${process.title}  (${folded} idle in this view)` : process.title;
    write(pen, title, INDENT, top + HEADING_HEIGHT / 2, view.width - INDENT, BOLD_FONT, colour('text'));
  }
}

function visibleBands({ layout, top, bottom }: Scene): Band[] {
  return layout.bands.filter((band) => band.top + band.height > top && band.top - GROUP_HEIGHT < bottom);
}

/** Of the spans that fall within one pixel, only the first is visited, and any that failed or holds more memory. */
function forEachVisible({ view }: Scene, { row }: Band, visit: (span: Span, x: number, width: number) => void): void {
  let [painted, bytes] = [0, 0];
  for (let at = firstEndingAfter(row.spans, view.start); at < row.spans.length; at++) {
    const span = row.spans[at];
    if (!span || span.start > view.end) return;
    const right = view.clampedX(span.end);
    if (right <= painted && span.tone !== 'failed' && (span.bytes ?? 0) <= bytes) continue;
    const left = Math.floor(view.clampedX(span.start));
    [painted, bytes] = [Math.max(left + 1, Math.round(right)), span.bytes ?? 0];
    visit(span, left, painted - left);
  }
}

function paintSpan(
  pen: Pen,
  { colour }: Scene,
  { row, top, height }: Band,
  span: Span,
  x: number,
  width: number,
): void {
  const isPending = row.kind === 'pending';
  const isMerged = span.count !== undefined;
  const drawn = row.kind === 'submissions' ? Math.max(2, width) : width > 3 ? width - 1 : width;
  pen.fillStyle = colour(span.tone);
  // Merged spans are paler, and pending work is hatched, so that neither passes for something that ran all that time.
  pen.globalAlpha = isPending ? 0.25 : isMerged && width > 3 ? 0.55 : 1;
  pen.fillRect(x, top + 1, drawn, height - 2);
  pen.globalAlpha = 1;
  if (isPending && width > HATCH_STEP) hatch(pen, colour('pending'), x, top + 1, drawn, height - 2);
  const left = Math.max(x, GUTTER) + 4;
  if (x + width - left < NARROWEST_LABEL) return;
  const text = isMerged
    ? `${formatCount(span.count)} ${row.kind === 'submissions' ? 'submissions' : 'merged'}`
    : span.name;
  write(pen, text, left, top + height / 2, x + width - left - 3, FONT, colour(isPending || isMerged ? 'text' : 'ink'));
}

function hatch(pen: Pen, colour: string, x: number, y: number, width: number, height: number): void {
  pen.strokeStyle = colour;
  pen.lineWidth = 1;
  pen.globalAlpha = 0.45;
  pen.beginPath();
  for (let start = x - height; start < x + width; start += HATCH_STEP) {
    const [from, to] = [Math.max(0, x - start), Math.min(height, x + width - start)];
    pen.moveTo(start + from, y + height - from);
    pen.lineTo(start + to, y + height - to);
  }
  pen.stroke();
  pen.globalAlpha = 1;
}

function paintMemory(pen: Pen, scene: Scene, band: Band): void {
  const scale = (band.height - 2) / Math.max(1, peakOf(band.row));
  pen.fillStyle = scene.colour('memory');
  forEachVisible(scene, band, ({ bytes = 0 }, x, width) => {
    const height = Math.ceil(bytes * scale);
    pen.fillRect(x, band.top + band.height - height, width, height);
  });
}

function peakOf(row: Row): number {
  const peak = peaks.get(row) ?? row.spans.reduce((most, { bytes = 0 }) => Math.max(most, bytes), 0);
  peaks.set(row, peak);
  return peak;
}

function paintLoss(pen: Pen, { view, colour }: Scene, { process, top, bottom }: Block): void {
  if (process.lostFrom === undefined || process.lostFrom > view.end) return;
  const x = Math.max(GUTTER, view.x(process.lostFrom));
  pen.fillStyle = colour('warning');
  pen.globalAlpha = 0.12;
  pen.fillRect(x, top, view.width - x, bottom - top);
  pen.globalAlpha = 1;
  write(pen, 'calls may be missing', x + 6, top + HEADING_HEIGHT + 14, view.width - x, FONT, colour('warning'));
}

/** Writes as much of the text as fits. */
function write(pen: Pen, text: string, x: number, y: number, room: number, font: string, colour: string): void {
  pen.font = font;
  pen.fillStyle = colour;
  const needed = pen.measureText(text).width;
  const fitting = needed <= room ? text : `${text.slice(0, Math.max(1, (text.length * room) / needed - 2))}…`;
  pen.fillText(fitting, x, y + 0.5, room);
}
