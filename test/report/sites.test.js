import test from 'ava';
import { findingOf } from '../../dist/replay/findings.js';
import { mergeFindings } from '../../dist/replay/merge.js';
import { findingLines } from '../../dist/report/finding-text.js';
import { toSarif } from '../../dist/report/sarif.js';
import { Sources } from '../../dist/report/sources.js';
import { render } from '../../dist/report/text.js';
import { call, finding, frame, process0, result } from './samples.js';

const rank = (number) => ({ id: `node1-${number}`, pid: number, host: 'node1', rank: number });
const site = (line, fields) => ({ process: process0, location: frame({ line }), stack: [frame({ line })], ...fields });
const sites = [
  site(120, { label: 'holds 2 MiB', bytes: 2 << 20, count: 1 }),
  site(7, { label: 'is here', process: rank(3), ms: 40 }),
];
const sources = new Sources([], '/build/app');

test('text gives each site its label and line, and names its process where that is another', (t) => {
  const lines = [...findingLines(finding({ sites, culpritRanks: [3] }), { sources })].map((line) => render(line));
  t.deepEqual(lines.slice(4, -1), [
    '      = caused by rank 3',
    '  holds 2 MiB',
    '     --> main.cu:120 in main',
    '  is here (rank 3 (pid 3 on node1))',
    '     --> main.cu:7 in main',
  ]);
});

test('SARIF has sites as related locations, after the calls', (t) => {
  const related = [{ role: 'created', label: 'allocated here', call: call() }];
  const log = toSarif(result([finding({ related, sites })]), { rules: [], sources, trace: 'a.cutrace' });
  const locations = log.runs[0].results[0].relatedLocations;
  t.deepEqual(
    locations.map(({ id, message, physicalLocation }) => [id, message.text, physicalLocation.region.startLine]),
    [
      [1, 'allocated here', 3],
      [2, 'holds 2 MiB', 120],
      [3, 'is here', 7],
    ],
  );
});

test('a merged finding has the culprits of all its parts, and the sites of the one whose message it has', (t) => {
  const part = (number, fields) =>
    findingOf({ id: 'leak', severity: 'warning' }, finding({ call: call({ process: rank(number) }), ...fields }));
  const parts = [part(0, { culpritRanks: [10], sites }), part(1, { culpritRanks: [2], sites: [site(9)] })];
  t.like(mergeFindings(parts, new Map(), [], {}), [{ ranks: [0, 1], culpritRanks: [2, 10], sites }]);
});
