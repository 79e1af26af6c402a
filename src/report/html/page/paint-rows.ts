/** Draws the rows: their names, and their spans. */
import { formatBytes, formatCount } from '../../../base/units.js';
import type { TimelineRow, TimelineSpan } from './data.js';
import type { Graphics } from './dom.js';
import { AXIS_HEIGHT, GROUP_HEIGHT, HEADING_HEIGHT, type PlacedProcess, type PlacedRow } from './layout.js';
import { BOLD_FONT, FONT } from './palette.js';
import type { PaintState } from './state.js';
import { firstEndingAfter, GUTTER } from './viewport.js';

const NARROWEST_LABEL = 34;
const HATCH_STEP = 7;
const INDENT = 10;
const peaks = new WeakMap<TimelineRow, number>();

export function paintSpans(graphics: Graphics, state: PaintState): void {
  graphics.font = FONT;
  for (const placed of visibleRows(state)) {
    if (placed.row.kind === 'memory') paintMemory(graphics, state, placed);
    else forEachVisible(state, placed, (span, x, width) => paintSpan(graphics, state, placed, span, x, width));
  }
  for (const block of state.layout.processes) paintLoss(graphics, state, block);
}

export function paintNames(graphics: Graphics, state: PaintState): void {
  const { colour, viewport } = state;
  for (const { row, top, height, startsGroup } of visibleRows(state)) {
    const isPlain = row.label === '';
    if (startsGroup) {
      graphics.fillStyle = colour('line');
      graphics.fillRect(0, top - (isPlain ? 6 : GROUP_HEIGHT + 1), viewport.width, 1);
      const y = isPlain ? top + 9 : top - GROUP_HEIGHT / 2;
      write(graphics, row.group, INDENT, y, isPlain ? GUTTER - INDENT : viewport.width, BOLD_FONT, colour('text'));
    }
    const [label, y] = row.kind === 'memory' ? [`peak ${formatBytes(peakOf(row))}`, 25] : [row.label, height / 2];
    write(graphics, label, 2 * INDENT, top + y, GUTTER - 2 * INDENT, FONT, colour('muted'));
  }
}

/** A process's heading stays in view for as long as its rows do. */
export function paintHeadings(graphics: Graphics, { colour, viewport, layout, top: scrolled }: PaintState): void {
  for (const { process, groups, top: own, bottom } of layout.processes) {
    const top = Math.min(bottom - HEADING_HEIGHT, Math.max(own, scrolled + AXIS_HEIGHT));
    graphics.fillStyle = colour('shade');
    graphics.fillRect(0, top, viewport.width, HEADING_HEIGHT);
    const folded = groups.filter((group) => group.folded).length;
    const title = folded > 0 ? `${process.title}  (${folded} idle in this view)` : process.title;
    write(graphics, title, INDENT, top + HEADING_HEIGHT / 2, viewport.width - INDENT, BOLD_FONT, colour('text'));
  }
}

function visibleRows({ layout, top, bottom }: PaintState): PlacedRow[] {
  return layout.placedRows.filter((placed) => placed.top + placed.height > top && placed.top - GROUP_HEIGHT < bottom);
}

/** Of the spans that fall within one pixel, only the first is visited, and any that failed or holds more memory. */
function forEachVisible(
  { viewport }: PaintState,
  { row }: PlacedRow,
  visit: (span: TimelineSpan, x: number, width: number) => void,
): void {
  let [painted, bytes] = [0, 0];
  for (let at = firstEndingAfter(row.spans, viewport.start); at < row.spans.length; at++) {
    const span = row.spans[at];
    if (!span || span.start > viewport.end) return;
    const right = viewport.clampedX(span.end);
    if (right <= painted && span.category !== 'failed' && (span.bytes ?? 0) <= bytes) continue;
    const left = Math.floor(viewport.clampedX(span.start));
    [painted, bytes] = [Math.max(left + 1, Math.round(right)), span.bytes ?? 0];
    visit(span, left, painted - left);
  }
}

function paintSpan(
  graphics: Graphics,
  { colour }: PaintState,
  { row, top, height }: PlacedRow,
  span: TimelineSpan,
  x: number,
  width: number,
): void {
  const isPending = row.kind === 'pending';
  const isMerged = span.count !== undefined;
  const drawn = row.kind === 'submissions' ? Math.max(2, width) : width > 3 ? width - 1 : width;
  graphics.fillStyle = colour(span.category);
  // Merged spans are paler, and pending work is hatched, so that neither passes for something that ran all that time.
  graphics.globalAlpha = isPending ? 0.25 : isMerged && width > 3 ? 0.55 : 1;
  graphics.fillRect(x, top + 1, drawn, height - 2);
  graphics.globalAlpha = 1;
  if (isPending && width > HATCH_STEP) hatch(graphics, colour('pending'), x, top + 1, drawn, height - 2);
  const left = Math.max(x, GUTTER) + 4;
  if (x + width - left < NARROWEST_LABEL) return;
  const text = isMerged
    ? `${formatCount(span.count)} ${row.kind === 'submissions' ? 'submissions' : 'merged'}`
    : span.name;
  write(
    graphics,
    text,
    left,
    top + height / 2,
    x + width - left - 3,
    FONT,
    colour(isPending || isMerged ? 'text' : 'ink'),
  );
}

function hatch(graphics: Graphics, colour: string, x: number, y: number, width: number, height: number): void {
  graphics.strokeStyle = colour;
  graphics.lineWidth = 1;
  graphics.globalAlpha = 0.45;
  graphics.beginPath();
  for (let start = x - height; start < x + width; start += HATCH_STEP) {
    const [from, to] = [Math.max(0, x - start), Math.min(height, x + width - start)];
    graphics.moveTo(start + from, y + height - from);
    graphics.lineTo(start + to, y + height - to);
  }
  graphics.stroke();
  graphics.globalAlpha = 1;
}

function paintMemory(graphics: Graphics, state: PaintState, placed: PlacedRow): void {
  const scale = (placed.height - 2) / Math.max(1, peakOf(placed.row));
  graphics.fillStyle = state.colour('memory');
  forEachVisible(state, placed, ({ bytes = 0 }, x, width) => {
    const height = Math.ceil(bytes * scale);
    graphics.fillRect(x, placed.top + placed.height - height, width, height);
  });
}

function peakOf(row: TimelineRow): number {
  const peak = peaks.get(row) ?? row.spans.reduce((most, { bytes = 0 }) => Math.max(most, bytes), 0);
  peaks.set(row, peak);
  return peak;
}

function paintLoss(
  graphics: Graphics,
  { viewport, colour }: PaintState,
  { process, top, bottom }: PlacedProcess,
): void {
  if (process.lostFrom === undefined || process.lostFrom > viewport.end) return;
  const x = Math.max(GUTTER, viewport.x(process.lostFrom));
  graphics.fillStyle = colour('warning');
  graphics.globalAlpha = 0.12;
  graphics.fillRect(x, top, viewport.width - x, bottom - top);
  graphics.globalAlpha = 1;
  write(
    graphics,
    'calls may be missing',
    x + 6,
    top + HEADING_HEIGHT + 14,
    viewport.width - x,
    FONT,
    colour('warning'),
  );
}

/** Writes as much of the text as fits. */
function write(
  graphics: Graphics,
  text: string,
  x: number,
  y: number,
  room: number,
  font: string,
  colour: string,
): void {
  graphics.font = font;
  graphics.fillStyle = colour;
  const needed = graphics.measureText(text).width;
  const fitting = needed <= room ? text : `${text.slice(0, Math.max(1, (text.length * room) / needed - 2))}…`;
  graphics.fillText(fitting, x, y + 0.5, room);
}
