// The long runs in traces/windows, recorded on a real GPU with `--keep 2M`.
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';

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
