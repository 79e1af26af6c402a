/** Device memory over time, stacked by source line, under what is reserved. It is plain SVG, and needs no script. */
import { basename } from 'node:path';
import { distinct, least, sum } from '../../base/collections.js';
import { counted, formatBytes, formatNs } from '../../base/units.js';
import { processRefOf } from '../../replay/describe.js';
import type { MemoryHistory } from '../../replay/memory/history.js';
import { type HoldingLine, linesOf, totalsOf } from '../../replay/memory/lines.js';
import { stacksOf } from '../../symbols/stacks.js';
import type { ProcessTrace } from '../../trace/process.js';
import { formatPlace, formatProcess } from '../calls.js';
import { clip } from '../text.js';
import type { ReportSide } from './highlights.js';
import { type Content, type Html, html } from './markup.js';

const MAX_CHARTS = 8;
/** As many as the style sheet has colours for. */
const MAX_BANDS = 7;
const MAX_TEXT = 120;
const HEIGHT = 1000;

export interface ProcessMemory {
  readonly side: ReportSide;
  readonly process: ProcessTrace;
  readonly history: MemoryHistory;
}

interface Column {
  readonly lines: readonly HoldingLine[];
  readonly held: number;
  readonly reserved: number;
}

interface Band {
  readonly line: HoldingLine | undefined;
  /** By column. */
  readonly bytes: readonly number[];
}

export function memorySection(processes: readonly ProcessMemory[], side: ReportSide): Content {
  const charted = processes
    .filter((each) => each.side === side)
    .map((each) => ({ ...each, columns: columnsOf(each) }))
    .map((each) => ({ ...each, top: Math.max(...each.columns.map(({ reserved }) => reserved)) }))
    .filter(({ top }) => top > 0)
    .sort((a, b) => b.top - a.top);
  if (charted.length === 0) return undefined;
  const more = charted.length - MAX_CHARTS;
  return html`<section><h2>Device memory${side.letter && ` in ${side.letter}`}</h2>
    ${charted.slice(0, MAX_CHARTS).map((each) => chart(each, each.columns, each.top))}
    ${more > 0 && html`<p class="footnote">${counted(more, 'process', 'processes')} with less; --process chooses one.</p>`}
  </section>`;
}

function columnsOf({ process, history }: ProcessMemory): Column[] {
  return history.spans().map(({ balances }) => {
    const { held, cached } = totalsOf(balances, ['device', 'managed']);
    const lines = linesOf(stacksOf(process), balances).filter(({ account }) => account.kind !== 'pinned');
    return { lines, held, reserved: held + cached };
  });
}

/** The lines that held the most at any time, the steadiest at the bottom; then all others together. */
function bandsOf(columns: readonly Column[]): Band[] {
  const all = columns.flatMap(({ lines }) => lines).sort((a, b) => b.bytes - a.bytes);
  const named = distinct(all.map(({ key }) => key))
    .slice(0, MAX_BANDS)
    .map((key) => ({
      line: all.find((line) => line.key === key),
      bytes: columns.map(({ lines }) => lines.find((line) => line.key === key)?.bytes ?? 0),
    }));
  const steadiness = ({ bytes }: Band): number => sum(bytes, Number) / Math.max(...bytes);
  const rest = columns.map(({ held }, at) => held - sum(named, ({ bytes }) => bytes[at] ?? 0));
  named.sort((a, b) => steadiness(b) - steadiness(a));
  return rest.some(Boolean) ? [...named, { line: undefined, bytes: rest }] : named;
}

function chart({ side, process, history }: ProcessMemory, columns: readonly Column[], top: number): Html {
  const bands = bandsOf(columns);
  const peak = least(columns, ({ held }) => -held) ?? { held: 0, reserved: 0 };
  const atPeak = columns.indexOf(peak as Column);
  const outline = (bytes: readonly number[]): string =>
    `M0 ${HEIGHT}${bytes.map((each) => `V${Math.round(HEIGHT * (1 - each / top))}h1`).join('')}V${HEIGHT}`;
  const stacked = (count: number) => columns.map((_, at) => sum(bands.slice(0, count), ({ bytes }) => bytes[at] ?? 0));
  const frameOf = ({ line }: Band) => (line ? stacksOf(process).location(line.account.site) : null);
  const hasBlocks = bands.some(({ line }) => line?.account.unit === 'block');
  const sourceOf = (band: Band): string =>
    `${hasBlocks && band.line?.account.unit === 'allocation' ? '(not blocks) ' : ''}${side.sources.excerpt(frameOf(band), MAX_TEXT) ?? ''}`;
  const nameOf = (band: Band): string =>
    band.line ? clip(basename(formatPlace(frameOf(band), side.sources)), MAX_TEXT) : 'other lines';
  const toneOf = (band: Band): string => (band.line ? `band-${bands.indexOf(band)}` : 'band-rest');
  const areas = bands.map(
    (band, at) =>
      html`<path class="${toneOf(band)}" d="${outline(stacked(at + 1))}"><title>${nameOf(band)}</title></path>`,
  );
  const row = (tone: string, name: string, source: string, bytes: readonly number[]): Html =>
    html`<tr><th scope="row"><i class="${tone}"></i>${name}</th><td><code>${source}</code></td>
      <td>${formatBytes(bytes[atPeak] ?? 0)}</td><td>${formatBytes(Math.max(...bytes))}</td></tr>`;
  const rows = bands.map((band) => row(toneOf(band), nameOf(band), sourceOf(band), band.bytes));
  const cached = columns.map(({ held, reserved }) => reserved - held);
  const whose = side.processes.length > 1 ? `${formatProcess(processRefOf(process), side.names)}: ` : '';
  const caption = `${whose}${formatBytes(peak.held)} allocated at the peak${cached.some(Boolean) ? `, and up to ${formatBytes(top)} reserved` : ''}`;
  return html`<figure class="holders">
    <figcaption>${caption}</figcaption>
    <div class="plot"><span>${formatBytes(top)}</span>
      <svg viewBox="0 0 ${columns.length} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${caption}">
        <path class="band-cached" d="${outline(columns.map(({ reserved }) => reserved))}"><title>reserved</title></path>
        ${areas.toReversed()}
      </svg>
    </div>
    <div class="times"><span>${formatNs(history.fromNs ?? 0)}</span><span>${formatNs(history.toNs)}</span></div>
    <table><thead><tr><th>Line</th><td></td><th>At peak</th><th>At most</th></tr></thead><tbody>
      ${cached.some(Boolean) && row('band-cached', 'reserved', 'and not allocated', cached)}
      ${rows.toReversed()}
    </tbody></table>
  </figure>`;
}
