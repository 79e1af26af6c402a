// What must hold for the timeline of any run, tried on the real recordings.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { highlightRequests } from '../../dist/report/html/highlights.js';
import { makeTimeline } from '../../dist/report/html/timeline.js';
import { nameProcesses } from '../../dist/report/processes.js';
import { Sources } from '../../dist/report/sources.js';
import { checkAndLocate } from '../../dist/report/timeline/occurrences.js';
import { openTrace } from '../../dist/trace/open.js';
import { decodeTimeline } from './outputs.js';

const CASES = fileURLToPath(new URL('../../traces/cases', import.meta.url));

async function draw(path) {
  const trace = openTrace([path]);
  const found = await checkAndLocate(trace, { settings: {}, policy: {} });
  const sides = [
    {
      ...found,
      letter: '',
      path,
      trace,
      processes: trace.processes,
      names: nameProcesses(trace.processes),
      sources: new Sources([path]),
    },
  ];
  return { ...found.result, ...decodeTimeline(makeTimeline(sides, highlightRequests(sides)).encoded) };
}

for (const name of readdirSync(CASES).filter((file) => file.endsWith('.cutrace'))) {
  test(`${name} has every call drawn in order, and every finding with its causes`, async (t) => {
    const { summary, findings, processes, highlights } = await draw(join(CASES, name));
    const rows = processes.flatMap((process) => process.rows);
    const onThreads = rows.flatMap(({ kind, spans }) => (kind === 'calls' ? spans : []));
    t.is(onThreads.filter(({ call }) => call !== undefined).length, summary.calls);
    t.true(rows.every(({ spans }) => spans.every(({ start }, at) => start >= (spans[at - 1]?.end ?? 0))));
    for (const [position, { call, related }] of findings.entries()) {
      const [{ ref, causes }] = highlights.find(({ id }) => id === `finding-${position + 1}`).markers;
      const { spans } = processes[ref.process].rows[ref.row];
      t.is(spans.find(({ start }) => start === ref.start).call, call.index);
      t.is(causes.length, related.filter(({ role }) => role !== 'consequence').length);
    }
  });
}
