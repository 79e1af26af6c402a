/** Starts the page's script. Everything but the timeline can be read without it. */
import type { Highlight, TimelineData } from './data.js';
import { byId } from './dom.js';
import { listen } from './input.js';
import { Timeline } from './timeline.js';

async function readData(): Promise<TimelineData> {
  const text = atob(byId('data', HTMLScriptElement).text);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

function cardOf({ id }: Highlight): HTMLDetailsElement | undefined {
  const card = document.getElementById(id);
  return card instanceof HTMLDetailsElement ? card : undefined;
}

function markCard(highlight: Highlight): void {
  const card = cardOf(highlight);
  if (card?.classList.contains('selected')) return;
  document.querySelector('.card.selected')?.classList.remove('selected');
  if (!card) return;
  card.classList.add('selected');
  card.open = true;
  // Where the timeline lies under the cards rather than beside them, this would scroll it out of sight.
  if (getComputedStyle(byId('cards', HTMLElement)).overflowY === 'auto')
    card.querySelector('summary')?.scrollIntoView({ block: 'nearest' });
}

/** Opening a card shows it on the timeline, as does its button, or its id after # in the address. */
function connectCards(timeline: Timeline): void {
  for (const highlight of timeline.highlights) {
    const card = cardOf(highlight);
    card?.querySelector('summary')?.addEventListener('click', (event) => {
      if (card.open) return;
      event.preventDefault();
      card.open = true;
      timeline.show(highlight);
    });
    card?.querySelector('.locate')?.addEventListener('click', () => {
      timeline.show(highlight);
      timeline.scroller.focus();
    });
  }
  const showNamed = (): void => {
    const { highlights } = timeline;
    const named =
      highlights.find(({ id }) => `#${id}` === location.hash) ?? highlights.find((each) => cardOf(each)?.open);
    if (named) timeline.show(named);
  };
  addEventListener('hashchange', showNamed);
  showNamed();
}

function offerThemes(onChange: () => void): void {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  const { style } = document.documentElement;
  const button = byId('theme', HTMLButtonElement);
  button.hidden = false;
  button.addEventListener('click', () => {
    const isDark = style.colorScheme ? style.colorScheme === 'dark' : prefersDark.matches;
    style.colorScheme = isDark ? 'light' : 'dark';
    onChange();
  });
  prefersDark.addEventListener('change', onChange);
}

const data = await readData();
const timeline = data.processes.length > 0 ? new Timeline(data, markCard) : undefined;
offerThemes(() => timeline?.recolour());
if (timeline) {
  listen(timeline);
  connectCards(timeline);
}
document.body.classList.add('ready');
