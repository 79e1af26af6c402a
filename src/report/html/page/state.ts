import type { Highlight, Marker, SpanRef, TimelineSpan } from './data.js';
import type { PlacedRow, RowLayout } from './layout.js';
import type { Palette } from './palette.js';
import type { Viewport } from './viewport.js';

/** A span that the pointer or the keyboard is on. */
export interface PickedSpan {
  readonly placed: PlacedRow;
  readonly position: number;
  readonly span: TimelineSpan;
}

export function isAt(layout: RowLayout, ref: SpanRef, { placed, span }: PickedSpan): boolean {
  return layout.rowOf(ref) === placed && ref.start >= span.start && ref.end <= span.end;
}

/** One occurrence of a highlight. */
export interface SelectedOccurrence {
  readonly highlight: Highlight;
  readonly marker: Marker;
}

/** All that one frame is drawn from. */
export interface PaintState {
  readonly viewport: Viewport;
  readonly layout: RowLayout;
  readonly colour: Palette;
  readonly highlights: readonly Highlight[];
  readonly selection: SelectedOccurrence | undefined;
  readonly pick: PickedSpan | undefined;
  /** The part of the layout that is on screen. */
  readonly top: number;
  readonly bottom: number;
}
