/** Keeps three things in step: the selected card, what the timeline shows, and the id after # in the address. */
import type { Highlight } from './data.js';
import { byId } from './dom.js';
import type { Timeline } from './timeline.js';

const pane = byId('cards', HTMLElement);
const cards = Array.from(pane.querySelectorAll<HTMLDetailsElement>('details.card'));

function mark(card: HTMLDetailsElement): void {
  for (const each of cards) each.classList.toggle('selected', each === card);
  card.open = true;
}

function select(card: HTMLDetailsElement): void {
  mark(card);
  history.replaceState(null, '', `#${card.id}`);
}

/** For a highlight that was chosen on the timeline. */
export function selectCardOf({ id }: Highlight): void {
  const card = cards.find((each) => each.id === id);
  if (!card || card.classList.contains('selected')) return;
  select(card);
  // Where the timeline lies under the cards rather than beside them, this would scroll it out of sight.
  if (getComputedStyle(pane).overflowY === 'auto') card.scrollIntoView({ block: 'nearest' });
}

export function connectCards(timeline: Timeline | undefined): void {
  const highlightOf = (card: HTMLDetailsElement) => timeline?.highlights.find(({ id }) => id === card.id);
  const show = (card: HTMLDetailsElement): void => {
    const highlight = highlightOf(card);
    if (highlight) timeline?.show(highlight);
  };
  for (const card of cards) {
    card.querySelector('summary')?.addEventListener('click', (event) => {
      if (card.open) return;
      event.preventDefault();
      select(card);
      show(card);
    });
    card.querySelector('.locate')?.addEventListener('click', () => {
      select(card);
      show(card);
      timeline?.scroller.focus();
    });
  }
  const followAddress = (): void => {
    const named = cards.find(({ id }) => `#${id}` === location.hash);
    const card = named ?? cards.find((each) => each.open && highlightOf(each));
    if (!card) return;
    mark(card);
    show(card);
    if (!named) return;
    for (const other of cards) other.open = other === named;
    pane.classList.add('addressed');
    named.scrollIntoView({ block: 'start' });
  };
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', followAddress);
  followAddress();
}
