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
import { call, finding, frame, result } from './samples.js';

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

function sarifOf(t, checked) {
  const sources = new Sources([], folderWith(t, { 'app/main.cu': '' }));
  const log = JSON.parse(JSON.stringify(toSarif(checked, { rules, sources })));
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

test('SARIF does not call the check of an incomplete trace a success', (t) => {
  t.true(sarifOf(t, result()).invocations[0].executionSuccessful);
  t.like(sarifOf(t, result([], { complete: false, losses: ['the disk was full'] })).invocations[0], {
    executionSuccessful: false,
    toolExecutionNotifications: [{ message: { text: 'The trace is incomplete: the disk was full' } }],
  });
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
