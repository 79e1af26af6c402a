/** The timeline's state, and what can be done to it. */
import { formatCount } from '../../../base/units.js';
import type { Highlight, TimelineData } from './data.js';
import { byId, penFor } from './dom.js';
import { describePick } from './inspector.js';
import { AXIS_HEIGHT, type Band, GROUP_HEIGHT, HEADING_HEIGHT, Layout } from './layout.js';
import { activityOf, OVERVIEW_HEIGHT, paintAxis, paintGrid, paintOverview } from './paint-axis.js';
import { extentOf, paintMarkers } from './paint-markers.js';
import { paintHeadings, paintNames, paintSpans } from './paint-rows.js';
import { type Palette, readPalette } from './palette.js';
import { isAt, type Pick, type Scene, type Selection } from './scene.js';
import { distance, GUTTER, type Interval, nearest, View } from './view.js';

/** How far from a span the pointer may be, in pixels. */
const REACH = 4;
/** A call without causes is shown with this many times its length on each side. */
const LONE_MARGIN = 2;

export class Timeline {
  readonly view: View;
  readonly scroller = byId('scroller', HTMLElement);
  readonly tracks = byId('tracks', HTMLCanvasElement);
  readonly overview = byId('overview', HTMLCanvasElement);
  readonly highlights: readonly Highlight[];
  /** What was clicked or reached by keys. */
  picked: Pick | undefined;
  #hovered: Pick | undefined;
  #selection: Selection | undefined;
  readonly #layout: Layout;
  readonly #activity: readonly number[];
  #colour: Palette = readPalette(this.tracks);
  #frame = 0;

  constructor(
    { processes, highlights }: TimelineData,
    private readonly onSelect: (highlight: Highlight) => void,
  ) {
    this.highlights = highlights;
    this.view = new View(Math.max(1, ...processes.map(({ end }) => end)));
    this.#layout = new Layout(processes);
    this.#activity = activityOf(this.#layout, this.view.duration);

    new ResizeObserver(() => this.redraw()).observe(this.scroller);
    this.scroller.addEventListener('scroll', () => this.redraw());
    this.#inspect();
  }

  redraw(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  recolour(): void {
    this.#colour = readPalette(this.tracks);
    this.redraw();
  }

  /** Zooms to one occurrence with its causes. */
  show(highlight: Highlight, marker = highlight.markers[0]): void {
    const band = marker && this.#layout.bandOf(marker.spot);
    if (!marker || !band) return;
    this.view.frame(marker.causes.length > 0 ? extentOf(marker) : surroundings(marker.spot));
    this.#layout.foldIdle(this.view);
    this.#fitRows();
    for (const { spot } of marker.causes) this.#scrollTo(this.#layout.bandOf(spot));
    this.#select({ highlight, marker });
    this.pick(pickIn(band, nearest(band.row.spans, (marker.spot.start + marker.spot.end) / 2)));
  }

  /** Goes through the selected highlight's occurrences in order of time. */
  step(by: 1 | -1): void {
    const highlight = this.#selection?.highlight ?? this.highlights[0];
    if (!highlight) return;
    const markers = inTimeOrder(highlight);
    const position = this.#selection ? markers.indexOf(this.#selection.marker) + by : 0;
    this.show(highlight, markers.at(position % markers.length));
  }

  /** `x` and `y` are on the canvas. */
  pickAt(x: number, y: number): Pick | undefined {
    const band =
      x >= GUTTER && y >= AXIS_HEIGHT + HEADING_HEIGHT ? this.#layout.bandAt(y + this.scroller.scrollTop) : undefined;
    const time = this.view.time(x);
    const pick = band && pickIn(band, nearest(band.row.spans, time));
    return pick && distance(pick.span, time) <= REACH * this.view.nsPerPixel ? pick : undefined;
  }

  hover(pick: Pick | undefined): void {
    if (pick?.span === this.#hovered?.span) return;
    this.#hovered = pick;
    this.#inspect();
  }

  /** A span that has a finding selects it. */
  pick(pick: Pick | undefined): void {
    this.picked = pick;
    this.#hovered = undefined;
    const selection = pick && this.#selectionAt(pick);
    if (selection && selection.marker !== this.#selection?.marker) this.#select(selection);
    this.#scrollTo(pick?.band);
    this.#inspect();
  }

  /** Picks a neighbour in the row, or the nearest span of a neighbouring row. */
  move(across: number, down: number): void {
    const { picked, view } = this;
    const { bands } = this.#layout;
    const band = picked ? bands[bands.indexOf(picked.band) + down] : bands[0];
    if (!band) return;
    const time = picked ? Math.max(view.start, picked.span.start) : view.start;
    const pick = pickIn(band, picked && across ? picked.position + across : nearest(band.row.spans, time));
    if (!pick) return;
    if (pick.span.end < view.start || pick.span.start > view.end) view.centre(pick.span.start);
    this.pick(pick);
  }

  #selectionAt(pick: Pick): Selection | undefined {
    const isHere = ({ marker }: Selection): boolean => isAt(this.#layout, marker.spot, pick);
    if (this.#selection && isHere(this.#selection)) return this.#selection;
    return this.highlights
      .flatMap((highlight) => highlight.markers.map((marker) => ({ highlight, marker })))
      .find(isHere);
  }

  #select(selection: Selection): void {
    const { highlight, marker } = selection;
    this.#selection = selection;
    const { title, markers, count = 0 } = highlight;
    const position = `${inTimeOrder(highlight).indexOf(marker) + 1} of ${markers.length}`;
    const inAll = count > markers.length ? ` drawn (${formatCount(count)} in all)` : '';
    byId('position', HTMLElement).textContent = `${title}, ${position}${inAll}`;
    byId('stepper', HTMLElement).hidden = false;
    this.onSelect(highlight);
  }

  #fitRows(): void {
    this.#layout.unfoldActive(this.view);
    byId('extent', HTMLElement).style.height = `${this.#layout.height}px`;
  }

  #scrollTo(band: Band | undefined): void {
    if (!band) return;
    const { scroller } = this;
    const least = band.top + 2 * band.height - scroller.clientHeight;
    const most = band.top - AXIS_HEIGHT - HEADING_HEIGHT - 2 * GROUP_HEIGHT;
    scroller.scrollTop = Math.min(most, Math.max(least, scroller.scrollTop));
  }

  #inspect(): void {
    const pick = this.#hovered ?? this.picked;
    byId('inspector', HTMLElement).replaceChildren(...describePick(pick, pick && this.#selectionAt(pick)));
    this.redraw();
  }

  #paint(): void {
    this.#fitRows();
    const { view, scroller, highlights } = this;
    const { scrollTop: top, clientWidth: width } = scroller;
    const height = Math.min(scroller.clientHeight, this.#layout.height);
    view.width = width;
    const [layout, colour, selection, pick] = [
      this.#layout,
      this.#colour,
      this.#selection,
      this.#hovered ?? this.picked,
    ];
    const scene: Scene = { view, layout, colour, highlights, selection, pick, top, bottom: top + height };
    const pen = penFor(this.tracks, width, height);
    const layer = (left: number, ...painters: (typeof paintGrid)[]): void => {
      pen.save();
      pen.beginPath();
      pen.rect(left, 0, width, height);
      pen.clip();
      pen.translate(0, -top);
      for (const paint of painters) paint(pen, scene);
      pen.restore();
    };
    layer(GUTTER, paintGrid, paintSpans);
    layer(0, paintNames);
    layer(GUTTER, paintMarkers);
    layer(0, paintHeadings);
    paintAxis(pen, scene);
    this.overview.style.width = `${width}px`;
    paintOverview(penFor(this.overview, width, OVERVIEW_HEIGHT), scene, this.#activity);
    this.tracks.setAttribute('aria-label', `From ${Math.round(view.start)} to ${Math.round(view.end)} ns`);
  }
}

function surroundings({ start, end }: Interval): Interval {
  const margin = (end - start) * LONE_MARGIN;
  return { start: start - margin, end: end + margin };
}

function pickIn(band: Band, position: number): Pick | undefined {
  const span = band.row.spans[position];
  return span && { band, position, span };
}

function inTimeOrder({ markers }: Highlight): Highlight['markers'] {
  return markers.toSorted((a, b) => a.spot.start - b.spot.start);
}
