// What marks made of faults and hangs on a real GPU.
import { readFileSync } from 'node:fs';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';

const open = (name) => openTrace([`traces/faults/${name}.cutrace`]);
const errorsIn = async (name) => (await check(open(name))).findings.filter(({ severity }) => severity === 'error');

function lineOf(file, text) {
  const lines = readFileSync(`traces/faults/${file}`, 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(text)) + 1;
}

const launchedAt = (role, line) => ({ role, call: { location: { line } } });

for (const [name, line] of [
  ...['streams', 'assertion', 'reset'].map((name) => [name, lineOf('scenes.cu', `// ${name}`)]),
  ['padding', lineOf('train.py', 'add_position_bias[')],
  ['label', lineOf('train.py', 'cross_entropy')],
]) {
  test(`${name}: the launch that faulted stands alone`, async (t) => {
    const [finding, ...others] = await errorsIn(name);
    t.like(finding, { rule: 'context-poisoned', candidateCount: 1, related: [launchedAt('faulted', line)] });
    t.deepEqual(others, []);
  });
}

test("beside other threads' streams, it leads a few candidates", async (t) => {
  const [{ candidateCount, related }] = await errorsIn('threads');
  t.like(related, [launchedAt('candidate', lineOf('scenes.cu', '// threads'))]);
  t.true(candidateCount <= 8);
});

test('under torch.compile, the line that was inlined is named', async (t) => {
  const line = lineOf('train.py', 'add_position_bias[');
  const [finding] = await errorsIn('compiled');
  t.like(finding, { candidateCount: 1, sites: [{ location: { line } }] });
  t.true(finding.message.endsWith(`kernel add_position_bias at train.py:${line} faulted.`));
});

test("the driver's assertion is quoted", async (t) => {
  t.regex((await errorsIn('label'))[0].message, /Assertion `t >= 0 && t < n_classes` failed at Loss\.cu:\d+/);
});

test('a hang is laid on the one kernel, and not on those that wait behind it on either stream', async (t) => {
  const related = [launchedAt('waited-for', lineOf('scenes.cu', '// hang'))];
  t.like(await errorsIn('hang'), [{ rule: 'unfinished-call', candidateCount: 1, related }]);
  t.regex((await check(open('hang'))).unfinished[0].threads[0].waitsFor, /^for kernel spin/);
});
