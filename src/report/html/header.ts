/** What the top of the page says about a trace: what ran, how it ended, and what is missing. */
import { counted, formatNs } from '../../base/units.js';
import { describeEnding } from '../../replay/describe.js';
import { listNames, topProcesses } from '../processes.js';
import { clip } from '../text.js';
import { formatWindow } from '../window.js';
import type { ReportSide } from './highlights.js';
import { type Content, type Html, html } from './markup.js';

const MAX_LOSSES = 5;
const MAX_COMMAND = 160;

/** What ran, and on what. */
export function about({ trace: { processes }, result: { summary }, letter, path }: ReportSide): Html {
  const first = processes.find(({ threads }) => threads.length > 0) ?? processes[0];
  const driver = first?.properties.get('driver.version');
  const longest = processes.reduce((time, { ending }) => Math.max(time, ending.time), 0);
  const [command = '', ...others] = new Set(topProcesses(processes).map(({ info }) => info.command.join(' ')));
  const facts = [
    counted(summary.calls, 'call'),
    processes.length > 1 && counted(processes.length, 'process', 'processes'),
    formatNs(longest),
    first?.devices[0]?.name,
    driver && `driver ${driver}`,
  ];
  return html`<p class="about">${letter && html`<b>${letter}</b> ${path} · `}
    <code>${clip(command, MAX_COMMAND)}</code>${others.length > 0 && ` and ${counted(others.length, 'other command')}`}${facts.map((fact) => fact && ` · ${fact}`)}</p>`;
}

export function banners(side: ReportSide): Content {
  const subject = side.letter ? `Trace ${side.letter}` : 'The trace';
  const { losses, calls, window } = side.result.summary;
  const reasons = [...losses.slice(0, MAX_LOSSES), ...(losses.length > MAX_LOSSES ? ['and more'] : [])].join('; ');
  return [
    endings(side),
    window &&
      html`<p class="banner"><b>${subject} is a window:</b> ${formatWindow(window)}. The timeline counts from its start.</p>`,
    losses.length > 0 &&
      html`<p class="banner" role="alert"><b>${subject} is incomplete:</b> ${reasons}. Findings can be missing.</p>`,
    calls === 0 && html`<p class="banner" role="alert"><b>${subject} holds no CUDA calls.</b></p>`,
  ];
}

/** The processes that did not exit, unless a card of their own says so. */
function endings({ trace: { processes }, result: { unfinished = [] }, names, letter }: ReportSide): Content {
  const withCards = new Set(unfinished.map(({ process }) => process.id));
  const byEnding = new Map<string, string[]>();
  for (const { info, ending } of processes) {
    if (ending.kind === 'exit' || ending.kind === 'exec' || withCards.has(info.id)) continue;
    const how = describeEnding(ending);
    byEnding.set(how, [...(byEnding.get(how) ?? []), info.id]);
  }
  return Array.from(byEnding, ([how, ids]) => {
    const who = processes.length > 1 ? listNames(ids, names) : 'The program';
    return html`<p class="banner ending" role="alert"><b>${letter && `${letter}: `}${who} did not exit normally:</b> ${how}.</p>`;
  });
}
