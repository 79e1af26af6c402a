// PyTorch jobs on a real GPU, of which one rank is stuck, killed or slow: traces/programs/torch_ranks.py.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import test from 'ava';
import { cutrace } from '../cli/run.js';

const SOURCE = readFileSync('traces/programs/torch_ranks.py', 'utf8').split('\n');

for (const [scenario, rule, message, source] of [
  ['stuck-watchdog', 'unfinished-call', /^Rank 2 had been outside CUDA/, 'queue.Queue().get()'],
  ['killed-launcher', 'unfinished-call', /^Rank 2 died first/, 'batch[0].item()'],
  ['straggles', 'straggler', /^Rank 2 comes to ncclAllReduce 6\d\.\d ms late/, 'time.sleep(0.06)'],
]) {
  const path = resolve(`traces/programs/torch_ranks.${scenario}.cutrace`);

  test(`${scenario} is one finding, with the rank and its line, on one screen`, async (t) => {
    const { findings } = JSON.parse((await cutrace(['check', '--format', 'json', path])).stdout);
    const alarms = findings.filter(({ severity }) => severity !== 'note');
    t.like(alarms, [{ rule, culpritRanks: [2], ranks: [0, 1] }]);
    t.is(alarms.length, 1);
    t.regex(alarms[0].message, message);
    t.is(SOURCE[alarms[0].sites[0].location.line - 1].trim(), source);
    t.true((await cutrace(['check', path])).stdout.split('\n').length <= 32);
  });
}
