/** A check on the page: a card for each finding, and for each process that did not finish. */

import { counted, formatMs, formatRanks } from '../../base/units.js';
import type { Finding, ProcessStatus, ThreadStatus } from '../../replay/report-types.js';
import { formatBrief, formatCircumstances, formatFrame, formatProcess, formatThread, type Located } from '../calls.js';
import { footnotes, verdict } from '../check-text.js';
import {
  callers,
  describeCut,
  describeSite,
  describeStep,
  driverQuotes,
  extentBeyondMessage,
  withoutEchoes,
} from '../finding-text.js';
import { pendingLines, threadStates } from '../unfinished-text.js';
import { callLine, excerpt, locateButton, shortPlace, stack } from './excerpts.js';
import { cardId, MAX_CARDS, type ReportSide } from './highlights.js';
import { type Content, type Html, html, some, styled } from './markup.js';

const FINDINGS_BYTES = 1_200_000;
const UNFINISHED_BYTES = 200_000;
const MAX_THREADS = 50;

export function checkSection(side: ReportSide, located: ReadonlySet<string>): Html {
  const { result, letter } = side;
  const more = (count: number) => `${counted(count, 'more finding')} did not fit; cutrace check lists them all.`;
  const cards = some(result.findings, { limit: MAX_CARDS, maxBytes: FINDINGS_BYTES, more }, (finding, position) =>
    findingCard(finding, position, side, located),
  );
  const empty = html`<p class="empty">${styled(verdict(result))}</p>`;
  return html`${unfinishedSection(side, located)}
    <section>
      <h2>Findings${letter && ` in ${letter}`}</h2>
      ${result.findings.length > 0 ? cards : empty}
      ${footnotes(result).map((note) => html`<p class="footnote">${note}</p>`)}
    </section>`;
}

function findingCard(finding: Finding, position: number, side: ReportSide, located: ReadonlySet<string>): Html {
  const { severity, rule, message, hint, call } = finding;
  const { sources, letter, result, names } = side;
  const id = cardId('finding', position, side);
  const isOpen = position === 0 && severity !== 'note' && !letter;
  const extent = extentBeyondMessage(finding, names);
  return html`<details class="card ${severity}" id="${id}" ${isOpen && 'open'}>
    <summary>
      <span class="headline"><span class="badge">${severity}</span><b>${rule}</b>
        ${shortPlace(call, sources)}</span>
      <span class="message">${message}</span>
      ${extent && html`<span class="extent">${extent}</span>`}
    </summary>
    <div class="body">
      ${excerpt(call, sources, 2)}
      ${callers(call, { sources }).map((frame) => html`<div class="aside">called from ${formatFrame(frame, sources)}</div>`)}
      ${callLine(call)}
      ${driverQuotes(call).map((quote) => html`<div class="aside">${quote}</div>`)}
      <div class="aside">${formatCircumstances(call, result.summary.processes > 1, names)}</div>
      ${stack(call, sources)}
      ${history(finding, side)}
      ${hint && html`<p class="hint">${hint}</p>`}
      <div class="actions">${locateButton(id, located)}<code>cutrace explain ${rule}</code></div>
    </div>
  </details>`;
}

function history(finding: Finding, { sources, names }: ReportSide): Content {
  const { related, sites = [], call } = finding;
  const cut = describeCut(finding);
  const item = (label: string, aside: string, place: Located) =>
    html`<li><div>${label}${aside && html` <span class="aside">(${aside})</span>`}</div>
        ${excerpt(place, sources)}${stack(place, sources)}</li>`;
  const steps = [
    ...withoutEchoes(related).map((step) => item(step.label, describeStep(step, call, names), step.call)),
    ...sites.map((site) => item(site.label, describeSite(site, call, names), site)),
    ...(cut ? [html`<li><span class="aside">${cut}; <code>cutrace check --verbose</code> lists them</span></li>`] : []),
  ];
  return steps.length > 0 && html`<ol class="history">${steps}</ol>`;
}

function unfinishedSection(side: ReportSide, located: ReadonlySet<string>): Content {
  const { unfinished = [] } = side.result;
  if (unfinished.length === 0) return undefined;
  const more = (count: number) => `${counted(count, 'more process', 'more processes')}; cutrace check lists them all.`;
  const cards = some(unfinished, { limit: MAX_CARDS, maxBytes: UNFINISHED_BYTES, more }, (status, position) =>
    unfinishedCard(status, position, side, located),
  );
  return html`<section><h2>Where each unfinished process${side.letter && ` of ${side.letter}`} stands</h2>${cards}</section>`;
}

function unfinishedCard(status: ProcessStatus, position: number, side: ReportSide, located: ReadonlySet<string>): Html {
  const { process, ending, odd, alikeRanks, threads, pendingKernels } = status;
  const id = cardId('unfinished', position, side);
  const telling = threads.find(({ state }) => state !== 'outside') ?? threads[0];
  const items = threads.slice(0, MAX_THREADS).map(
    (thread) =>
      html`<li><div>${doing(thread)}</div>${thread.waitsFor && html`<div class="aside">waits ${thread.waitsFor}</div>`}
        ${excerpt(thread.call, side.sources)}${stack(thread.call, side.sources)}</li>`,
  );
  return html`<details class="card ${odd || position === 0 ? 'warning' : 'note'}" id="${id}" ${position === 0 && 'open'}>
    <summary>
      <span class="headline"><span class="badge">${ending}</span><b>${formatProcess(process, side.names)}</b></span>
      ${telling && html`<span class="preview">${doing(telling)}</span>`}
      ${odd && html`<span class="extent">${odd}</span>`}
      ${alikeRanks && html`<span class="extent">the same on ${formatRanks(alikeRanks)}</span>`}
    </summary>
    <div class="body">
      <ol class="history">${items}</ol>
      ${threads.length > MAX_THREADS && html`<p class="more">${counted(threads.length - MAX_THREADS, 'more thread')}</p>`}
      ${pendingLines(pendingKernels, side.sources).map((line) => html`<div class="aside">${styled(line)}</div>`)}
      <div class="actions">${locateButton(id, located)}</div>
    </div>
  </details>`;
}

function doing({ state, call, ageMs }: ThreadStatus): string {
  return `${formatThread(call)}: ${threadStates[state]} ${formatBrief(call)}, for ${formatMs(ageMs)}`;
}
