import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildTrace } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { assertSchema } from '../helpers/schemas.js';
import { cutrace, program } from './run.js';

function traceOf(finish) {
  const built = program();
  finish(built);
  return built.main.pack();
}

const clean = traceOf(() => {});
const faulty = traceOf(({ freeAgain }) => freeAgain());
const warned = traceOf(({ main }) => main.call('cuModuleLoad', {}, { result: 'CUDA_ERROR_FILE_NOT_FOUND' }));
const cut = traceOf(({ main }) => main.lose());
const faultyAndCut = traceOf(({ main, freeAgain }) => freeAgain() && main.wait(1000).lose());
const empty = buildTrace().pack();

const statuses = [
  ['a clean trace', [clean], 0],
  ['an error', [faulty], 1],
  ['an error with --fail-on never', [faulty, '--fail-on', 'never'], 0],
  ['a warning', [warned], 0],
  ['a warning with --fail-on warning', [warned, '--fail-on', 'warning'], 1],
  ['a warning made an error', [warned, '--rule', 'api-error=error'], 1],
  ['an unknown level', [warned, '--rule', 'api-error=fatal'], 2],
  ['no calls', [empty], 2],
  ['lost calls', [cut, '--fail-on', 'never'], 2],
  ['lost calls, allowed', [cut, '--allow-incomplete'], 0],
  ['lost calls and an error', [faultyAndCut], 1],
];

for (const [name, args, status] of statuses) {
  test(`${name} exits ${status}`, async (t) => {
    t.like(await cutrace(['check', ...args], { cwd: folderWith(t) }), { status });
  });
}

test('every command warns of lost calls on stderr', async (t) => {
  for (const command of ['check', 'show', 'stats', 'replay']) {
    t.regex((await cutrace([command, cut])).stderr, /^cutrace: warning: the trace is incomplete: /);
  }
});

test('the nearest configuration applies, and flags override it', async (t) => {
  const config = {
    rules: { 'api-error': 'off' },
    suppressions: [
      { rule: 'double-free', file: 'main.cu', reason: 'known' },
      { library: 'libgone', reason: 'stale' },
    ],
  };
  assertSchema(t, 'config', config);
  const cwd = join(folderWith(t, { 'cutrace.config.json': JSON.stringify(config), 'build/file': '' }), 'build');
  const { status, stdout, stderr } = await cutrace(['check', '--format', 'json', faulty], { cwd });
  t.is(status, 0);
  t.is(stderr, 'cutrace: warning: ../cutrace.config.json:1: this suppression matched nothing (stale)\n');
  assertSchema(t, 'check', JSON.parse(stdout));
  t.like(JSON.parse(stdout), { findings: [], suppressed: [{ rule: 'double-free', reason: 'known' }] });
  t.is((await cutrace(['check', '--no-config', faulty], { cwd })).status, 1);
  t.is((await cutrace(['check', '--rule', 'api-error=error', warned], { cwd })).status, 1);
});

test('with a baseline, only new findings fail', async (t) => {
  const cwd = folderWith(t);
  const check = (...args) => cutrace(['check', '--fail-on', 'warning', ...args], { cwd });
  t.is((await check('--write-baseline', 'known.json', faulty)).status, 0);
  assertSchema(t, 'baseline', JSON.parse(readFileSync(join(cwd, 'known.json'), 'utf8')));
  const again = await check('--baseline', 'known.json', faulty);
  t.is(again.status, 0);
  t.regex(again.stdout, /^No new errors or warnings, 1 in the baseline\./);
  t.is((await check('--baseline', 'known.json', warned)).status, 1);
});

test('an incomplete trace makes no baseline', async (t) => {
  const cwd = folderWith(t);
  t.is((await cutrace(['check', '--write-baseline', 'known.json', faultyAndCut], { cwd })).status, 2);
  t.false(existsSync(join(cwd, 'known.json')));
});
