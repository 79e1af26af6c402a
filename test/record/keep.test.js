import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import test from 'ava';
import { sizeOrDuration } from '../../dist/cli/amounts.js';
import { openTrace } from '../../dist/index.js';
import { assertSchema } from '../helpers/schemas.js';
import { endlessProgram } from '../recorder/recording.js';
import { APP, workplace } from './cli.js';

const ENDLESS = endlessProgram();
const KEEP = ['record', '--keep', '256K'];
const SPAN = /window\W+the last [\d.]+ .?s, from [\d.]+ .?s to [\d.]+ .?s into the run/;

test('--keep takes sizes and durations as users type them', (t) => {
  const read = {
    '500M': '512000K',
    '500mb': '512000K',
    '1.5GiB': '1572864K',
    '90s': '90s',
    '10min': '600s',
    '10 minutes': '600s',
    '2H': '7200s',
    '1h30min': '5400s',
    '0.5s': '1s',
    '1d': '86400s',
  };
  for (const [typed, expected] of Object.entries(read)) t.is(sizeOrDuration(typed), expected, typed);
  for (const typed of ['0', '0s', '-5M', '10ms', '1h30m', 'all'])
    t.throws(() => sizeOrDuration(typed), { message: /such as 500M/ }, typed);
});

test('an ambiguous amount is refused before the run', async (t) => {
  const { run } = workplace(t);
  for (const [args, env] of [
    [['--keep', '10m'], {}],
    [[], { CUTRACE_KEEP: '10m' }],
  ]) {
    const { status, stdout, stderr } = await run(['record', ...args, 'echo', 'ran'], { env });
    t.like({ status, stdout }, { status: 125, stdout: '' });
    t.regex(stderr, /ambiguous: write 10min for minutes, or 10M for megabytes/);
  }
});

test('every command says what span it covers, and sets kept calls apart', async (t) => {
  const { run, folder } = workplace(t);
  t.regex((await run([...KEEP, '-o', 'w.cutrace', ENDLESS, 'steps', '40000'])).stderr, SPAN);
  const trace = openTrace(join(folder, 'w.cutrace'));
  const { fromNs } = trace.windowOf(trace.processes[0]);
  const calls = [...trace.calls()];
  t.true(calls.some(({ kept }) => kept));
  t.true(calls.every(({ kept, startNs, durationNs }) => Boolean(kept) === startNs + durationNs < fromNs));
  assertSchema(t, 'call', calls[0]);

  for (const format of ['text', 'sarif', 'junit']) {
    const { status, stdout } = await run(['check', '--format', format, 'w.cutrace']);
    t.is(status, 1);
    t.regex(stdout, SPAN);
    t.regex(stdout, /kept from outside the window/);
  }
  for (const command of ['show', 'replay']) {
    const { stdout, stderr } = await run([command, '--range', '0', 'w.cutrace']);
    t.regex(stdout, /cuInit.*\(kept from outside the window\)/);
    t.regex(stderr, SPAN);
  }

  t.regex((await run(['stats', 'w.cutrace'])).stdout, SPAN);
  const stats = JSON.parse((await run(['stats', '--format', 'json', 'w.cutrace'])).stdout);
  assertSchema(t, 'stats', stats);
  t.deepEqual(stats.functions.map(({ name }) => name).sort(), [
    'cuLaunchKernel',
    'cuMemFreeHost',
    'cuStreamSynchronize',
  ]);
  t.like(stats.processes[0], {
    window: { fromNs },
    steps: { warmUpCount: 0 },
    memory: { peak: { device: 4096, pinned: 0 } },
  });

  for (const [command, output] of [
    ['pack', 'p.cutrace'],
    ['export', 'w.pftrace'],
    ['report', 'w.html'],
  ]) {
    t.regex((await run([command, 'w.cutrace', '-o', output])).stderr, SPAN);
  }
  const exported = readFileSync(join(folder, 'w.pftrace'), 'utf8');
  t.regex(exported, SPAN);
  t.false(exported.includes('cuMemAllocHost'));
  const page = readFileSync(join(folder, 'w.html'), 'utf8');
  t.regex(page, /is a window:<\/b> the last/);
  const timeline = JSON.parse(gunzipSync(Buffer.from(/H4sI[\w+/=]+/.exec(page)[0], 'base64')));
  t.is(timeline.processes[0].start, 0);
});

test('diff compares the steps of windows and whole runs, or exits 2', async (t) => {
  const { run } = workplace(t);
  await run([...KEEP, '-o', 'a.cutrace', ENDLESS, 'steps', '40000']);
  await run(['record', '--keep', '400K', '-o', 'b.cutrace', ENDLESS, 'steps', '51234']);
  await run(['record', '-o', 'whole.cutrace', ENDLESS, 'steps', '3000']);
  for (const other of ['b.cutrace', 'whole.cutrace']) {
    const { status, stdout } = await run(['diff', 'a.cutrace', other]);
    t.is(status, 0, stdout);
    t.regex(stdout, /^No differences in the \d+ steps that were compared/m);
  }
  await run([...KEEP, '-o', 'none.cutrace', APP, 'much']);
  const { status, stdout, stderr } = await run(['diff', '--allow-incomplete', 'none.cutrace', 'none.cutrace']);
  t.is(status, 2);
  t.notRegex(stdout, /no differences/i);
  t.regex(stderr, /no steps were found in A and B/);
});

for (const option of ['--keep', '--max-size']) {
  test(`under ${option}, --hang-timeout sees progress, and ends a job that only polls`, async (t) => {
    const { run, processes } = workplace(t);
    const record = ['record', option, '2M', '--hang-timeout', '2', '-o', 'w.cutrace'];
    const working = await run([...record, APP, 'much-then-slow']);
    t.is(working.status, 0);
    t.notRegex(working.stderr, /--hang-timeout/);
    t.like(await run([...record, 'timeout', '20', ENDLESS, 'polling', '100000000000']), { status: 137 });
    t.like(processes('w.cutrace')[0], { ending: { kind: 'timeout' }, window: { asked: option === '--keep' } });
  });
}

test('pack takes the window of a job that goes on', async (t) => {
  const { start, run, processes } = workplace(t);
  const script =
    'timeout --foreground 60 "$0" slowly 100000000000 & until [ -n "$(find raw -size +200k)" ]; do sleep 0.1; done; sleep 0.5; echo; wait';
  const { child, finished } = start([...KEEP, '--no-pack', '--raw-dir', 'raw', 'sh', '-c', script, ENDLESS]);
  await once(child.stdout, 'readable');
  const ends = [];
  for (const output of ['1.cutrace', '2.cutrace']) {
    const { status, stderr } = await run(['pack', 'raw', '-o', output]);
    const [process] = status === 0 ? processes(output) : [];
    ends.push({ stderr, kind: process?.ending.kind, losses: process?.losses, from: process?.window?.from });
  }
  process.kill(-child.pid, 'SIGTERM');
  await finished;
  for (const end of ends) t.deepEqual([end.kind, end.losses], ['running', []], end.stderr);
  t.true(ends[1].from > ends[0].from);
});
