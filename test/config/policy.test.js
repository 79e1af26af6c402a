import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readBaseline, writeBaseline } from '../../dist/config/baseline.js';
import { applyPolicy, findingsForBaseline } from '../../dist/config/policy.js';
import { suppresses } from '../../dist/config/suppressions.js';
import { folderWith } from '../helpers/folder.js';
import { call, finding, frame, result } from '../report/samples.js';

const error = finding();
const stall = finding({ rule: 'implicit-sync', severity: 'warning', fingerprint: 'aaaa0002' });
const leak = finding({ rule: 'leak', severity: 'note', fingerprint: 'aaaa0003' });
const brief = (findings) => findings.map(({ severity, rule }) => `${severity} ${rule}`);

test('levels change severities, and the order follows', (t) => {
  const judged = applyPolicy(result([error, stall, leak]), {
    rules: { 'double-free': 'off', leak: 'error', 'implicit-sync': 'on' },
  });
  t.deepEqual(brief(judged.findings), ['error leak', 'warning implicit-sync']);
  t.deepEqual(judged.rulesOff, ['double-free']);
});

test('what was written for a former rule applies to the findings that were taken over from it', (t) => {
  const taken = finding({ rule: 'out-of-memory', formerRule: 'api-error' });
  const left = (policy) => brief(applyPolicy(result([taken]), policy).findings);
  const entry = { rule: 'api-error', severity: 'warning', fingerprint: taken.fingerprint };
  t.deepEqual(left({ suppressions: [{ rule: 'api-error', reason: 'known' }] }), []);
  t.deepEqual(left({ rules: { 'api-error': 'off' } }), []);
  t.deepEqual(left({ baseline: [entry] }), []);
  for (const policy of [
    { rules: { 'api-error': 'off', 'out-of-memory': 'on' } },
    { baseline: [{ ...entry, severity: 'note' }] },
    { baseline: [{ ...entry, rule: 'out-of-memory' }] },
  ]) {
    t.deepEqual(left(policy), ['error out-of-memory']);
  }
});

test('an empty policy changes nothing', (t) => {
  t.deepEqual(applyPolicy(result([error, leak]), {}), result([error, leak]));
});

test('suppressed findings keep their reason, and idle suppressions are listed', (t) => {
  const idle = { rule: 'leak', file: 'other.cu', reason: 'gone' };
  const suppressions = [{ rule: 'leak', reason: 'a cache' }, { rule: 'leak', function: 'main', reason: 'too' }, idle];
  const judged = applyPolicy(result([error, leak]), { suppressions });
  t.deepEqual(judged.findings, [error]);
  t.deepEqual(judged.suppressed, [{ ...leak, reason: 'a cache' }]);
  t.deepEqual(judged.unusedSuppressions, [idle]);
});

const deep = finding({
  call: call({
    via: 'cudaFree',
    stack: [
      frame({ function: null, file: null, module: '/usr/lib/libnccl.so.2' }),
      frame({ function: 'void mem::Pool<float>::release<int>(Block*) const', file: '/src/third_party/mem/pool.cuh' }),
      frame({ function: '(anonymous namespace)::flush(std::vector<Item> const&)' }),
      frame({ function: 'Trainer.step', file: 'train.py', module: null }),
    ],
  }),
});

const patterns = {
  function: {
    hit: ['cudaFree', 'cuMem*', 'release', 'Pool::release', 'mem::*', 'flush', 'step', 'Trainer.step', 'ma?n'],
    miss: ['cuMem', 'lease', 'Pool', 'Block', 'Item', 'vector', 'Trainer'],
  },
  file: {
    hit: ['pool.cuh', 'third_party', './third_party/', 'third_party/**', 'third_party\\mem', '/src', '**/train.py'],
    miss: ['ool.cuh', 'pool.cu', 'party', '/third_party', 'pool.cuh(', '*.cpp'],
  },
  library: { hit: ['libnccl', 'libnccl.so', 'libnccl.so.2', '*nccl*', 'app'], miss: ['libncc', 'libcublas'] },
};

for (const [criterion, { hit, miss }] of Object.entries(patterns)) {
  test(`patterns for a ${criterion}`, (t) => {
    const matching = [...hit, ...miss].filter((pattern) => suppresses({ [criterion]: pattern, reason: 'x' }, deep));
    t.deepEqual(matching, hit);
  });
}

test('a baseline excuses what it lists, once, and nothing that has grown graver', (t) => {
  const grown = { ...leak, severity: 'warning' };
  const milder = { ...stall, severity: 'note' };
  const judged = applyPolicy(result([error, { ...error }, grown, milder]), { baseline: [error, stall, leak] });
  t.deepEqual(brief(judged.findings), ['error double-free', 'warning leak']);
  t.deepEqual(brief(judged.baselined), ['error double-free', 'note implicit-sync']);
});

test('a written baseline excuses its run, whatever the levels become', (t) => {
  const path = join(folderWith(t), 'known.json');
  const found = result([error, stall, leak]);
  writeBaseline(path, findingsForBaseline(found, { suppressions: [{ rule: 'double-free', reason: 'x' }] }));
  const judged = applyPolicy(found, { baseline: readBaseline(path), rules: { leak: 'error' } });
  t.deepEqual(judged.findings, [error]);
});

test('a baseline replaces only a baseline', (t) => {
  const folder = folderWith(t, { 'run.cutrace': 'CUTRACE\0\x01', 'known.json': '{"findings": []}' });
  t.throws(() => writeBaseline(join(folder, 'run.cutrace'), [error]), { message: /exists and is not a baseline/ });
  t.is(readFileSync(join(folder, 'run.cutrace'), 'utf8'), 'CUTRACE\0\x01');
  t.throws(() => writeBaseline(join(folder, 'no/known.json'), [error]), { message: /no such file or directory$/ });
  writeBaseline(join(folder, 'known.json'), [error]);
  t.deepEqual(readBaseline(join(folder, 'known.json')), [
    { rule: 'double-free', fingerprint: 'aaaa0001', severity: 'error' },
  ]);
  t.deepEqual(readdirSync(folder), ['known.json', 'run.cutrace']);
});

test('a baseline that is empty, or from a newer release, is refused', (t) => {
  const folder = folderWith(t, { 'empty.json': '', 'known.json': '{"schemaVersion": 99, "findings": []}' });
  t.throws(() => readBaseline(join(folder, 'known.json')), { message: /known\.json:1: a newer cutrace/ });
  t.throws(() => readBaseline(join(folder, 'empty.json')), { message: /empty\.json is empty/ });
});
