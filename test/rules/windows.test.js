// The long runs in traces/windows, recorded on a real GPU with `--keep 2M`.
import { resolve } from 'node:path';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { cutrace } from '../cli/run.js';

for (const [name, expected, cause] of [
  ['audio_plugin_host', [['free-after-context-loss', 61]], 27],
  ['ranker_final_eval', [['use-after-free', 63]], 39],
  ['ranker_final_eval.fixed', []],
  ['speech_gateway', [['leak', 39]]],
]) {
  test(`the window of ${name} gives what its source is marked with`, async (t) => {
    const { summary, findings } = await check(openTrace([`traces/windows/${name}.cutrace`]));
    const alarms = findings.filter(({ severity }) => severity !== 'note');
    t.truthy(summary.window);
    t.deepEqual(
      alarms.map(({ rule, call }) => [rule, call.location.line]),
      expected,
    );
    if (cause) t.true(alarms[0].related.some(({ call }) => call.location.line === cause));
  });
}

const [GOOD, FAULTY] = [
  resolve('traces/windows/ledger_close.fixed.cutrace'),
  resolve('traces/windows/ledger_close.cutrace'),
];

test('the gap that a flood of failing calls leaves is stated', async (t) => {
  for (const command of ['check', 'stats']) t.regex((await cutrace([command, FAULTY])).stdout, /but\s+for\s+292\s+ms/);
});

test('diff names a new error even where it finds no steps', async (t) => {
  const { stdout } = await cutrace(['diff', GOOD, FAULTY]);
  t.regex(stdout, /error context-poisoned is new in B/);
  t.regex(stdout, /no\s+steps\s+were\s+found\s+in\s+A/);
});

test('diff does not cut steps by time where threads run them side by side', async (t) => {
  const path = resolve('traces/windows/tile_render_farm.fixed.cutrace');
  const { stdout } = await cutrace(['diff', path, path]);
  t.regex(stdout, /several\s+threads\s+run\s+steps/);
});
