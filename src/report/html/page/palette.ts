import type { Highlight, SpanCategory } from './data.js';

export type Colour =
  SpanCategory | Highlight['severity'] | 'text' | 'muted' | 'line' | 'panel' | 'shade' | 'accent' | 'ink';

export type Palette = (name: Colour) => string;

export const FONT = '11px system-ui, sans-serif';
export const BOLD_FONT = `600 ${FONT}`;

/** The style sheet's colours as they are now. A canvas cannot resolve `light-dark()`, so an element does. */
export function readPalette(probe: HTMLElement): Palette {
  const known = new Map<Colour, string>();
  return (name) => {
    let colour = known.get(name);
    if (colour === undefined) {
      probe.style.color = `var(--${name})`;
      colour = getComputedStyle(probe).color;
      known.set(name, colour);
    }
    return colour;
  };
}
