// The programs of traces/memory, as recorded on a real GPU. Their comments mark the lines that findings must name.
import { readFileSync } from 'node:fs';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';

const open = (name) => openTrace([`traces/memory/${name}.cutrace`]);

async function alarmsOf(name) {
  const { findings, summary } = await check(open(name));
  if (!summary.complete) throw new Error(`${name} is not whole`);
  return findings.filter(({ severity }) => severity !== 'note');
}

const sourceOf = ({ file, line }) => readFileSync(`traces/memory/${file}`, 'utf8').split('\n')[line - 1];

const OOM = 'error out-of-memory';

/** A recording, its one finding, what that says, and the source of a line that it leads with. */
const FAULTY = [
  ['evaluate', OOM, /asking for 16 MiB, at its cap: .* evaluate\.py:14 grows by 16 MiB a step/, /softmax/],
  ['evaluate.async', OOM, /at its cap: .* evaluate\.py:14 grows by 16 MiB a step/, /softmax/],
  ['fills_device', OOM, /asking for 2 GiB: the program holds 78 GiB, and .* grows/, /holds: fills_device/],
  ['asks_too_much', OOM, /asking for 4 TiB: the device has 79\.2 GiB in all/, /expect: asks_too_much/],
  ['fragments', OOM, /480 MiB free, but fragmented into pieces of at most 60 MiB/, /holds: fragments/],
  ['captures_each_size', OOM, /455 MiB more is set aside in the private pools/, /holds: captures_each_size/],
  ['loads_too_much', OOM, /the program holds 384 MiB\.$/, /holds: loads_too_much/],
  ['validates_with_gradients', OOM, /grows by 17 MiB a step/, /total \+= scores/],
  ['skips_failed_batches', 'warning out-of-memory', /grows by 16 MiB a step/, /holds: skips_failed_batches/],
  ['shortage.cache', OOM, /^cudaMalloc .* holds 78 GiB, and shortage\.cu:33 grows by 1 GiB a step/, /holds: cache/],
  ['shortage.pool', OOM, /at the pool's limit of 256 MiB: .* grows by 8 MiB a step/, /holds: pool/],
  ['shortage.crowded', OOM, /holds 1 GiB of the device's .* at least 70\.2 GiB is other processes'/, /holds: crowded/],
  ['shortage.overflow', OOM, /the size is a negative number/, /expect: overflow/],
  ['shortage.pinned', OOM, /out of pinned host memory/, /holds: pinned/],
  [
    'keeps_outputs.expandable',
    'warning leak',
    /39 MiB in 39 tensors, and grows by 1 MiB a step/,
    /holds: keeps_outputs/,
  ],
  ['keeps_outputs.async', 'warning leak', /39 MiB in 39 tensors, and grows by 1 MiB a step/, /holds: keeps_outputs/],
  ['keeps_graphs', 'warning leak', /^This line and 1 other pile up/, /holds: keeps_graphs/],
  ['creeps.keep', 'warning leak', /400 MiB in 25 tensors/, /torch\.empty\(mebibytes/],
  ['pooled.leak', 'warning leak', /30 MiB in 30 blocks, and grows by 512 KiB a step/, /expect: leak/],
  ['pooled.stale', 'error use-after-free', /reads a block of 1 MiB/, /cause: stale/],
  ['pooled.race', 'error stream-race', /is handed the memory of a block/, /cause: race/],
];

for (const [name, kind, words, line] of FAULTY) {
  test(`${name}: ${kind}`, async (t) => {
    const alarms = await alarmsOf(name);
    t.deepEqual(
      alarms.map(({ severity, rule }) => `${severity} ${rule}`),
      [kind],
    );
    const [{ message, call, related, sites = [] }] = alarms;
    t.regex(message, words);
    const leading = [call, ...related.slice(0, 3).map((link) => link.call), ...sites.slice(0, 1)];
    t.regex(leading.map(({ location }) => sourceOf(location)).join('\n'), line);
  });
}

for (const name of [
  'evaluate.fixed',
  'frees_and_retries',
  'pooled.leak.fixed',
  'pooled.race.fixed',
  'pooled.stale.fixed',
  'searches_batch_size',
  'shortage.search',
  'train',
]) {
  test(`${name} gets no error or warning`, async (t) => {
    t.deepEqual(
      (await alarmsOf(name)).map(({ message }) => message),
      [],
    );
  });
}
