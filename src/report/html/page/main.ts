/** Starts the page's script. Everything but the timeline can be read without it. */
import { connectCards, selectCardOf } from './cards.js';
import type { TimelineData } from './data.js';
import { byId } from './dom.js';
import { listen } from './input.js';
import { Timeline } from './timeline.js';

async function readData(): Promise<TimelineData> {
  const text = atob(byId('data', HTMLScriptElement).text);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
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
const timeline = data.processes.length > 0 ? new Timeline(data, selectCardOf) : undefined;
offerThemes(() => timeline?.recolour());
if (timeline) listen(timeline);
connectCards(timeline);
document.body.classList.add('ready');
