import type { Highlight, Marker, Span, Spot } from './data.js';
import type { Band, Layout } from './layout.js';
import type { Palette } from './palette.js';
import type { View } from './view.js';

/** A span that the pointer or the keyboard is on. */
export interface Pick {
  readonly band: Band;
  readonly position: number;
  readonly span: Span;
}

export function isAt(layout: Layout, spot: Spot, { band, span }: Pick): boolean {
  return layout.bandOf(spot) === band && spot.start >= span.start && spot.end <= span.end;
}

/** One occurrence of a highlight. */
export interface Selection {
  readonly highlight: Highlight;
  readonly marker: Marker;
}

/** All that one frame is drawn from. */
export interface Scene {
  readonly view: View;
  readonly layout: Layout;
  readonly colour: Palette;
  readonly highlights: readonly Highlight[];
  readonly selection: Selection | undefined;
  readonly pick: Pick | undefined;
  /** The part of the layout that is on screen. */
  readonly top: number;
  readonly bottom: number;
}
