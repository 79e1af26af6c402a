// The release's JSON, SARIF and JUnit. Today's output must fit its schemas, and must still use all that they name.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser } from '@xmldom/xmldom';
import Ajv from 'ajv';
import test from 'ava';
import { check, diff, openTrace } from 'cutrace';
import { check as checkTrace } from '../../dist/replay/check.js';
import { cutrace } from '../cli/run.js';
import { compare, compareRepeats, initialised, MS, start } from '../diff/runs.js';
import { folderWith } from '../helpers/folder.js';
import { HERE, outputOf, RELEASED, readJson, TRACES } from './observe.js';

/** These lists can grow. */
const OPEN_LISTS = /\/(domain|role|kind|state)$/;

/** The fields of the schemas, and the values of their lists, that no output has had yet. */
const unseen = new Set();

function tracked(schema, path) {
  if (typeof schema !== 'object') return schema;
  if (Array.isArray(schema)) return schema.map((each) => tracked(each, path));
  const copy = Object.fromEntries(Object.entries(schema).map(([key, each]) => [key, tracked(each, `${path}/${key}`)]));
  if (!/\/properties\/\w+$/.test(path)) return copy;
  unseen.add(path);
  if (!OPEN_LISTS.test(path)) return { ...copy, seenAs: path };
  for (const value of schema.enum) unseen.add(`${path}=${value}`);
  return { type: 'string', seenAs: path };
}

const outputs = readdirSync(join(HERE, 'schemas')).filter((name) => name !== 'config.schema.json');
const ajv = new Ajv({ allowUnionTypes: true });
ajv.addKeyword({
  keyword: 'seenAs',
  validate(path, value) {
    unseen.delete(path);
    if (typeof value === 'string') unseen.delete(`${path}=${value}`);
    return true;
  },
});
ajv.addSchema(outputs.map((name) => tracked(readJson(`schemas/${name}`), name)));

function assertFits(t, name, value) {
  t.true(ajv.validate(`${name}.schema.json`, value), `${name}: ${JSON.stringify(ajv.errors)}`);
}

const recording = (name) => join(RELEASED, `${name}.cutrace`);
const printed = async (args, options) => (await cutrace(args, options)).stdout;
const open = (path) => openTrace(join(TRACES, `${path}.cutrace`));

function jobWithAnOddRank() {
  const idle = start({ rank: 0 });
  const waiting = [1, 2].map((rank) => initialised(idle.process({ rank })));
  for (const main of waiting) main.call('cuCtxSynchronize', {}, { returns: false });
  idle.wait(60_000 * MS);
  for (const main of [idle, ...waiting]) main.end('timeout');
  return idle.trace();
}

function slowerInB(main, isB) {
  for (let turn = 0; turn < 100; turn++) main.call('cuMemAlloc', { bytesize: 8 }, { duration: (isB ? 3 : 1) * MS });
}

test("today's JSON fits the release's schemas, and has every field and value of them", async (t) => {
  const cwd = folderWith(t);
  await cutrace(['check', '--write-baseline', 'known.json', recording('python')], { cwd });
  assertFits(t, 'baseline', JSON.parse(readFileSync(join(cwd, 'known.json'), 'utf8')));
  assertFits(t, 'check', JSON.parse(await printed(['check', '--format', 'json', RELEASED], { cwd: HERE })));
  assertFits(
    t,
    'diff',
    JSON.parse(await printed(['diff', '--format', 'json', recording('static'), recording('hang')])),
  );
  assertFits(t, 'stats', await outputOf('stats --by site --format json', RELEASED));
  for (const call of await outputOf('show --format jsonl', recording('shared'))) assertFits(t, 'call', call);

  // The library gives what the commands print. These bring out the rarer fields.
  for (const path of [
    'conformance/results-580',
    'programs/hang-behind-free',
    'programs/torch_stalls',
    'faults/threads',
  ]) {
    assertFits(t, 'check', await check(open(path)));
  }
  for (const file of readdirSync(join(TRACES, 'rules')).filter((name) => name.endsWith('.cutrace'))) {
    assertFits(t, 'check', await check(openTrace(join(TRACES, 'rules', file))));
  }
  for (const pair of [
    ['conformance/results-580', 'conformance/results-595'],
    ['cases/managed-free-waits-for-other-thread.fixed', 'cases/managed-free-waits-for-other-thread'],
  ]) {
    assertFits(t, 'diff', await diff(...pair.map(open)));
  }
  assertFits(t, 'check', await checkTrace(jobWithAnOddRank()));
  assertFits(
    t,
    'diff',
    await compare((main, isB) => isB && main.call('cuMemAlloc'), { a: { rank: 1 }, b: { rank: 1 } }),
  );
  assertFits(t, 'diff', await compareRepeats(3, slowerInB));
  t.deepEqual([...unseen], []);
});

test('SARIF gives a finding its rule, level, place, history and fingerprint', async (t) => {
  const { version, runs } = JSON.parse(
    await printed(['check', '--format', 'sarif', recording('python')], { cwd: RELEASED }),
  );
  const place = (startLine) => ({ physicalLocation: { artifactLocation: { uri: 'demo.py' }, region: { startLine } } });
  t.is(version, '2.1.0');
  t.like(runs[0], { tool: { driver: { name: 'cutrace' } }, invocations: [{ executionSuccessful: true }] });
  t.like(runs[0].results[0], {
    ruleId: 'double-free',
    level: 'error',
    locations: [place(13)],
    relatedLocations: [place(13), place(10)],
    partialFingerprints: { 'cutrace/v1': '756b0e12964ff8c7' },
  });
  t.true(runs[0].results[0].stacks[0].frames.length > 0);
});

test('full SARIF marks what is suppressed, known or incomplete', async (t) => {
  const [{ results, invocations }] = JSON.parse(
    await printed(['check', '--format', 'sarif-full', RELEASED], { cwd: HERE }),
  ).runs;
  t.is(results.filter(({ suppressions }) => suppressions?.length > 0).length, 3);
  t.like(
    results.find(({ ruleId }) => ruleId === 'use-after-fork'),
    { baselineState: 'unchanged' },
  );
  t.false(invocations[0].executionSuccessful);
});

test('JUnit names its cases as it did', async (t) => {
  const xml = await printed(['check', '--format', 'junit', recording('python')], { cwd: RELEASED });
  const root = new DOMParser().parseFromString(xml, 'text/xml').documentElement;
  const cases = [...root.getElementsByTagName('testcase')].map((each) => {
    const verdict = each.getElementsByTagName('failure').length > 0 ? 'fails' : 'passes';
    return `${each.getAttribute('classname')}: ${each.getAttribute('name')} ${verdict}`;
  });
  t.deepEqual([root.tagName, root.getAttribute('failures')], ['testsuites', '1']);
  t.true(cases.includes('cutrace: the trace is complete passes'));
  t.true(cases.includes('cutrace.double-free: double-free at demo.py:13 [756b0e12964ff8c7] fails'));
});
