// What `check` finds in every recording under traces/: one file for each folder, and one for the hints.
// `UPDATE_SNAPSHOTS=1 npx ava test/snapshots` writes them anew.
import { createHash } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { check, openTrace } from '../../dist/index.js';
import { assertSnapshot, isUpdating, SNAPSHOTS } from '../helpers/snapshot.js';

const TRACES = fileURLToPath(new URL('../../traces/', import.meta.url));

const recordings = readdirSync(TRACES, { recursive: true })
  .filter((path) => path.endsWith('.cutrace'))
  .sort();
const fileOf = (path) => `${dirname(path).replaceAll('/', '-')}.txt`;
const files = [...new Set(recordings.map(fileOf))];
const results = new Map();

test.before(async () => {
  if (isUpdating) rmSync(`${SNAPSHOTS}findings`, { recursive: true, force: true });
  for (const path of recordings) results.set(path, await check(openTrace(TRACES + path)));
});

const hintId = ({ hint }) => createHash('sha256').update(hint).digest('hex').slice(0, 4);

function placeOf(frame) {
  if (!frame) return 'nowhere';
  return frame.line ? `${frame.file}:${frame.line}` : `${frame.module}+${frame.offset}`;
}

function callText(call) {
  return `${call.function}${call.via ? ` via ${call.via}` : ''} #${call.index} at ${placeOf(call.location)}`;
}

function findingLines(finding) {
  const { severity, rule, count, fingerprint, call, message, related, stalledMs, ranks } = finding;
  const facts = [`x${count}`, stalledMs && `${stalledMs} ms`, ranks && `ranks ${ranks}`, fingerprint];
  return [
    `  ${severity} ${rule}: ${callText(call)} (${facts.filter(Boolean).join(', ')}, hint ${hintId(finding)})`,
    `    ${message}`,
    ...related.map(({ role, call }) => `    - ${role}: ${callText(call)}`),
  ];
}

function unfinishedLines({ process, ending, odd, threads }) {
  return [
    `  unfinished pid ${process.pid}: ${[ending, odd].filter(Boolean).join('; ')}`,
    ...threads.map(
      ({ state, call, waitsFor }) => `    - ${state}: ${callText(call)}${waitsFor ? `; ${waitsFor}` : ''}`,
    ),
  ];
}

function recordingLines(path) {
  const { summary, findings, unfinished = [] } = results.get(path);
  const counts = ['processes', 'threads', 'calls', 'counted', 'predicted', 'divergences'];
  return [
    `${basename(path, '.cutrace')}: ${counts.map((name) => `${name} ${summary[name]}`).join(', ')}`,
    ...(summary.complete ? [] : [`  incomplete: ${summary.losses.join('; ')}`]),
    ...(summary.unmodelled.length > 0 ? [`  unmodelled: ${summary.unmodelled.join(' ')}`] : []),
    ...findings.flatMap(findingLines),
    ...unfinished.flatMap(unfinishedLines),
  ];
}

for (const file of files) {
  test.serial(`the findings are those of ${file}`, (t) => {
    assertSnapshot(t, `findings/${file}`, recordings.filter((path) => fileOf(path) === file).flatMap(recordingLines));
  });
}

test.serial('the hints are those of hints.txt', (t) => {
  const findings = [...results.values()].flatMap((result) => result.findings);
  const lines = findings.map((finding) => `${finding.rule} ${hintId(finding)}: ${finding.hint}`);
  assertSnapshot(t, 'findings/hints.txt', [...new Set(lines)].sort());
});

test.serial('no snapshot has lost its recordings', (t) => {
  t.deepEqual(readdirSync(`${SNAPSHOTS}findings`).sort(), [...files, 'hints.txt'].sort());
});
