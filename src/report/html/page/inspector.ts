/** The words under the timeline, about the span that is picked. */
import { formatCount, formatNs } from '../../../base/units.js';
import { element } from './dom.js';
import type { RowLayout } from './layout.js';
import { formatTime } from './paint-axis.js';
import type { PickedSpan, SelectedOccurrence } from './state.js';

const INVITATION = 'Point at a span to see its call, arguments and line. Drag to pan; Ctrl and the wheel zoom.';

export function describePick(
  pick: PickedSpan | undefined,
  selection: SelectedOccurrence | undefined,
  layout: RowLayout,
): HTMLElement[] {
  if (!pick) return [element('div', 'aside', INVITATION)];
  const { span, placed } = pick;
  const facts = [
    span.end > span.start && `${formatNs(span.end - span.start)}${span.unfinished ? ', not seen to end' : ''}`,
    `at ${formatTime(span.start, 1000)}`,
    placed.process.name,
    placed.row.group,
    span.call !== undefined && `call ${span.call}`,
  ];
  const heading = element('div', '', '');
  heading.append(element('b', '', titleOf(pick)), element('span', 'aside', ` ${facts.filter(Boolean).join(' · ')}`));
  const causes = (selection?.marker.causes ?? []).map(({ ref, label }) => {
    const process = layout.rowOf(ref)?.process;
    return process && process !== placed.process ? `${label} (${process.name})` : label;
  });
  return [
    heading,
    ...(span.place ? [element('div', '', span.place)] : []),
    ...causes.map((label) => element('div', `cause ${selection?.highlight.severity}`, `→ ${label}`)),
    ...(span.detail ? [element(placed.row.kind === 'calls' ? 'code' : 'div', 'aside', span.detail)] : []),
    ...(span.count ? [element('div', 'aside', mergeNote(pick))] : []),
  ];
}

function titleOf({ span: { count, name }, placed: { row } }: PickedSpan): string {
  if (!count) return name;
  if (row.kind === 'memory') return `At most ${name}`;
  return `${formatCount(count)} merged; the ${row.kind === 'submissions' ? 'first' : 'longest'} is ${name}`;
}

function mergeNote({ span: { busy }, placed: { process, row } }: PickedSpan): string {
  const fill = busy && row.kind !== 'memory' ? `Together they take ${formatNs(busy)}. ` : '';
  const rule =
    process.resolution > 0 ? `Spans under ${formatNs(process.resolution)} are merged, except near findings. ` : '';
  return `${fill}${rule}cutrace show and cutrace export have every call.`;
}
