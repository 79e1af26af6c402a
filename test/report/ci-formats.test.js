import { createRequire } from 'node:module';
import { DOMParser } from '@xmldom/xmldom';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import test from 'ava';
import { applyPolicy } from '../../dist/config/policy.js';
import { junitLines } from '../../dist/report/junit.js';
import { toSarif } from '../../dist/report/sarif.js';
import { Sources } from '../../dist/report/sources.js';
import { folderWith } from '../helpers/folder.js';
import { call, finding, frame, process0, result } from './samples.js';

const sarifSchema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
const isSarif = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(sarifSchema);

const rules = ['double-free', 'implicit-sync', 'leak', 'api-error', 'stream-race', 'out-of-bounds'].map((id) => ({
  id,
  severity: 'error',
  summary: `About ${id}.`,
}));
const hostile = '</failure>"&]]>\x1b[2J [a](http://b)';
const freed = { role: 'destroyed', label: 'freed here', call: call({ location: frame({ file: '/a b/[é]#.cu' }) }) };
const judged = applyPolicy(
  result([
    finding({ message: hostile, related: [freed, freed] }),
    finding({
      rule: 'implicit-sync',
      severity: 'warning',
      fingerprint: 'stall',
      call: call({ location: frame({ file: null, line: null }) }),
    }),
    finding({ rule: 'leak', severity: 'note', fingerprint: 'leak', call: call({ location: null }) }),
    finding({ rule: 'api-error', fingerprint: 'old' }),
  ]),
  {
    rules: { 'stream-race': 'off' },
    suppressions: [{ rule: 'leak', reason: 'a cache' }],
    baseline: [{ fingerprint: 'old', severity: 'error' }],
  },
);

function sarifOf(t, checked, options = { full: true }) {
  const sources = new Sources([], folderWith(t, { 'app/main.cu': '' }));
  const log = JSON.parse(JSON.stringify(toSarif(checked, { rules, sources, trace: 'run.cutrace', ...options })));
  t.true(isSarif(log), JSON.stringify(isSarif.errors));
  return log.runs[0];
}

test('SARIF is valid, with the history as related locations', (t) => {
  const [error, stall, known, suppressed] = sarifOf(t, judged).results;
  t.like(error, { ruleId: 'double-free', level: 'error', baselineState: 'new' });
  t.deepEqual(error.locations[0].physicalLocation, {
    artifactLocation: { uri: 'app/main.cu', uriBaseId: '%SRCROOT%' },
    region: { startLine: 3 },
  });
  t.like(error.relatedLocations[1], {
    message: { text: 'freed here' },
    physicalLocation: { artifactLocation: { uri: 'file:///a%20b/%5B%C3%A9%5D%23.cu' } },
  });
  t.true(error.message.text.includes(String.raw`\[a\](http://b)`));
  t.is(stall.locations[0].physicalLocation.address.relativeAddress, 0x1a2b);
  t.is(known.baselineState, 'unchanged');
  t.is(suppressed.suppressions[0].justification, 'a cache');
});

test('full SARIF does not call the check of an incomplete trace a success', (t) => {
  t.true(sarifOf(t, result()).invocations[0].executionSuccessful);
  t.like(sarifOf(t, result([], { complete: false, losses: ['the disk was full'] })).invocations[0], {
    executionSuccessful: false,
    toolExecutionNotifications: [{ message: { text: 'The trace is incomplete: the disk was full' } }],
  });
});

/** The rules of the SARIF SDK for GitHub (GH1001 to GH1007) that can apply, and the limits in GitHub's documentation. */
function githubRunOf(t, checked) {
  const run = sarifOf(t, checked, {});
  const [{ executionSuccessful, workingDirectory }] = run.invocations;
  t.true(executionSuccessful);
  t.regex(workingDirectory.uri, /^file:\/\/\/.*\/$/);
  t.true(run.results.length <= 25_000);
  const isPlace = ({ physicalLocation: { artifactLocation, region } = {} }) =>
    /^(file:|[^:]+$)/.test(artifactLocation?.uri ?? '') && region?.startLine >= 1;
  const isAccepted = ({ locations, relatedLocations }) =>
    locations.length === 1 &&
    [...locations, ...relatedLocations].every(isPlace) &&
    relatedLocations.every(({ message }) => message.text);
  t.deepEqual(
    run.results.filter((each) => !isAccepted(each)),
    [],
  );
  const hashes = run.results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash);
  t.is(new Set(hashes.filter(Boolean)).size, run.results.length);
  return run;
}

test('suppressed and known findings are no results for GitHub, and are kept beside them', (t) => {
  const { results, properties } = githubRunOf(t, judged);
  t.deepEqual(
    results.map(({ ruleId }) => ruleId),
    ['double-free', 'implicit-sync'],
  );
  t.like(properties.accepted, [{ baselineState: 'unchanged' }, { suppressions: [{ justification: 'a cache' }] }]);
});

test('a call from generated code has a place: its nearest caller, or else the trace', (t) => {
  const generated = frame({ function: null, file: null, line: null, module: null });
  const calls = [
    call({ location: generated, stack: [generated, frame()] }),
    call({ location: generated }),
    call({ location: null }),
    call({ location: frame({ file: 'c:odd.py', line: null }) }),
  ];
  const findings = calls.map((each) => finding({ call: each, related: [{ ...freed, call: each }] }));
  t.deepEqual(
    githubRunOf(t, result(findings)).results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri),
    ['app/main.cu', 'run.cutrace', 'run.cutrace', 'c%3Aodd.py'],
  );
});

const crashed = {
  endings: [{ process: { ...process0, rank: 0 }, kind: 'abrupt', signal: 'SIGSEGV' }],
  missingRanks: [1],
};

test('an incomplete trace can be uploaded, and says what it lacks and how it ended', (t) => {
  const [invocation] = githubRunOf(
    t,
    result([], { complete: false, losses: ['the disk was full'], ...crashed }),
  ).invocations;
  t.deepEqual(
    invocation.toolExecutionNotifications.map(({ level, message }) => `${level}: ${message.text}`),
    [
      'warning: The trace is incomplete: the disk was full',
      'warning: The process was killed by SIGSEGV.',
      'warning: Not in this trace: rank 1.',
    ],
  );
});

test('findings beyond what GitHub takes are left out, and counted', (t) => {
  const [{ results, invocations }] = toSarif(result(Array(25_002).fill(finding())), {
    rules,
    sources: new Sources(),
    trace: '',
  }).runs;
  t.is(results.length, 25_000);
  t.regex(invocations[0].toolExecutionNotifications.at(-1).message.text, /2 findings did not fit/);
});

function junitOf(t, checked, options) {
  const xml = [...junitLines(checked, { rules, sources: new Sources(), failOn: 'error', ...options })].join('\n');
  const document = new DOMParser({ onError: (_, message) => t.fail(message) }).parseFromString(xml, 'text/xml');
  const all = (tag) => Array.from(document.getElementsByTagName(tag));
  const totals = ['tests', 'failures', 'errors', 'skipped'].map((name) =>
    Number(all('testsuite')[0].getAttribute(name)),
  );
  t.deepEqual(
    totals,
    ['testcase', 'failure', 'error', 'skipped'].map((tag) => all(tag).length),
  );
  return { all, totals };
}

test('JUnit fails what --fail-on fails, and keeps text as text', (t) => {
  const { all, totals } = junitOf(t, judged);
  t.deepEqual(totals, [7, 1, 0, 3]);
  t.is(all('failure')[0].getAttribute('message'), hostile.replace('\x1b', '\\u001b'));
  t.regex(all('failure')[0].textContent, /\n {2}freed here /);
  t.is(junitOf(t, judged, { failOn: 'warning' }).all('failure').length, 2);
});

test('JUnit has an error for an empty trace, unless that is allowed', (t) => {
  t.is(junitOf(t, result([], { calls: 0 })).all('error').length, 1);
  t.is(junitOf(t, result([], { calls: 0 }), { allowIncomplete: true }).all('error').length, 0);
});

test('JUnit says how the processes ended, and which ranks are absent', (t) => {
  t.regex(
    junitOf(t, result([], crashed)).all('system-out')[0].textContent,
    /killed by SIGSEGV\.\nNot in this trace: rank 1\.$/,
  );
});
