// Packing in this process: what it checks before it replaces a file, and what it leaves when it stops.
import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { Interrupted } from '../../dist/record/interruption.js';
import { pack } from '../../dist/record/pack.js';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace, callsOf, entriesOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { buildLong } from '../trace/sample.js';

function packInto(folder, trace, settings) {
  const defaults = { access: 'private', interruption: { look() {} }, onProgress() {}, onWarning() {} };
  return pack(trace, join(folder, 'a.cutrace'), { ...defaults, ...settings });
}

function assertUntouched(t, folder) {
  t.deepEqual([readdirSync(folder), readFileSync(join(folder, 'a.cutrace'), 'utf8')], [['a.cutrace'], 'older']);
}

test('an interruption leaves the older file, and no hidden one', async (t) => {
  const folder = folderWith(t, { 'a.cutrace': 'older' });
  const look = () => {
    if (readdirSync(folder).length > 1) throw new Interrupted('interrupted', 130);
  };
  await t.throwsAsync(packInto(folder, buildLong(1000).trace(), { interruption: { look } }), {
    instanceOf: Interrupted,
  });
  assertUntouched(t, folder);
});

test('a file that does not read back whole replaces nothing', async (t) => {
  const folder = folderWith(t, { 'a.cutrace': 'older' });
  const onProgress = (fraction) => {
    if (fraction > 0.7 && fraction <= 0.8) truncateSync(join(folder, readdirSync(folder)[0]), 400);
  };
  await t.throwsAsync(packInto(folder, buildLong(1000).trace(), { onProgress }), {
    message: /does not read back whole/,
  });
  assertUntouched(t, folder);
});

test('endless and repetitive range names meet none of the limits, raw or packed', async (t) => {
  const nameOf = (step) => `${'x'.repeat(4000)} ${step}`;
  const steps = Array.from({ length: 16_000 }, (_, step) => step);
  const main = buildTrace();
  // The last two come back to a name that is in memory, and to one that is not.
  for (const step of [...steps, 0, 9000]) main.push(nameOf(step)).pop();
  const folder = folderWith(t);
  const raw = openTrace(main.raw());
  const { path } = await packInto(folder, raw);
  for (const [process] of [raw.processes, openTrace([path]).processes]) {
    const begun = entriesOf(process).filter(({ kind }) => kind === 'rangeBegin');
    t.true([...steps, 0, 9000].every((step, at) => begun[at].range.name === nameOf(step)));
    t.deepEqual(process.losses, []);
  }
});

test("an older raw file's secrets reach neither a reader nor a packed file", async (t) => {
  const properties = { 'env.NCCL_LAUNCH_MODE': 'https://ada:SECRET@host/' };
  const main = buildTrace({ command: ['train', '--hf-token', 'SECRET', '--key=SECRET'], properties });
  main.push('get s3://id:SECRET@bucket').call('cuInit');
  const raw = openTrace(main.raw());
  const { path } = await packInto(folderWith(t), raw);
  for (const [process] of [raw.processes, openTrace([path]).processes]) {
    t.deepEqual(
      [process.info.command.join(' '), ...process.properties.values(), callsOf(process)[0].range.name],
      ['train --hf-token *** --key=***', 'https://***@host/', 'get s3://***@bucket'],
    );
  }
});
