/** A call on the page: where it was made, with the source, and its stack. */
import { basename } from 'node:path';
import type { CallReport } from '../../replay/report-types.js';
import { shortenName } from '../../symbols/names.js';
import { formatCall, formatFrame, formatNode, formatPlace, type Located } from '../calls.js';
import type { Sources } from '../sources.js';
import { clip } from '../text.js';
import { type Content, type Html, html, styled } from './markup.js';

const MAX_SOURCE_WIDTH = 200;
const MAX_FRAMES = 40;

/** The call's place and its line of source, with `around` lines on each side. */
export function excerpt({ location, node }: Located, sources: Sources, around = 0): Html {
  const place = formatPlace(location, sources);
  const heading = html`<div class="place" title="${place}"><b>${basename(place)}</b>${
    location?.function && ` in ${shortenName(location.function)}`
  }${formatNode({ node })}</div>`;
  if (!location?.file || !location.line || sources.line(location) === undefined) return heading;
  const first = Math.max(1, location.line - around);
  const lines = dedent(sources.lines(location.file).slice(first - 1, location.line + around));
  const numbered = lines.map(
    (line, at) =>
      html`<span class="${first + at === location.line ? 'line own' : 'line'}"><i>${first + at}</i>${clip(line, MAX_SOURCE_WIDTH)}</span>`,
  );
  return html`${heading}<pre class="source"><code>${numbered}</code></pre>`;
}

function dedent(lines: readonly string[]): string[] {
  const spaced = lines.map((line) => line.replaceAll('\t', '    '));
  const margin = Math.min(...spaced.map((line) => line.search(/\S/)).filter((column) => column >= 0));
  return spaced.map((line) => line.slice(margin));
}

/** Where there is little room, its start is cut rather than its line number. */
export function shortPlace({ location }: Pick<Located, 'location'>, sources: Sources): Html {
  return html`<span class="where" dir="rtl"><span dir="ltr">${basename(formatPlace(location, sources))}</span></span>`;
}

export function callLine(call: CallReport): Html {
  return html`<code class="call">${styled(formatCall(call))}</code>`;
}

export function stack({ stack: frames }: Located, sources: Sources): Content {
  if (frames.length < 2) return undefined;
  const half = MAX_FRAMES / 2;
  const lines = frames.map((frame) => formatFrame(frame, sources));
  if (lines.length > MAX_FRAMES + 1)
    lines.splice(half, lines.length - MAX_FRAMES, `... ${lines.length - MAX_FRAMES} more`);
  return html`<details class="stack"><summary>Stack</summary><ol>${lines.map((line) => html`<li>${line}</li>`)}</ol></details>`;
}

/** The script gives it its job. */
export function locateButton(id: string, located: ReadonlySet<string>): Content {
  return located.has(id) && html`<button type="button" class="locate" data-highlight="${id}">Show in timeline</button>`;
}
