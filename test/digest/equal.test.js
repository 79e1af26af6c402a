// A check over digests is the check over their traces.
import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { ValueReader, ValueWriter } from '../../dist/digest/values.js';
import { check } from '../../dist/replay/check.js';
import { isTracePath } from '../../dist/trace/file.js';
import { openTrace } from '../../dist/trace/open.js';
import { packTrace } from '../../dist/trace/pack.js';
import { program } from '../cli/run.js';
import { folderWith } from '../helpers/folder.js';
import { checkPaths, writeDigest } from './helpers.js';

const recordings = readdirSync('traces', { recursive: true })
  .filter(isTracePath)
  .map((path) => join('traces', path));

test('every recording gives the same result through a digest', async (t) => {
  const digest = join(folderWith(t), 'one.cudigest');
  const rules = new Set();
  for (const [at, path] of recordings.entries()) {
    const options = { listExcuses: at % 2 === 0 };
    const direct = await check(openTrace([path]), options);
    const digested = await checkPaths(await writeDigest(path, digest), options);
    // As text, so that the order of keys counts too.
    t.is(JSON.stringify(digested), JSON.stringify(direct), path);
    for (const { rule } of direct.findings) rules.add(rule);
  }
  t.true(recordings.length > 300 && rules.size > 30);
});

test('so does each job whose processes are digested one by one, or only some of them', async (t) => {
  const rules = new Set();
  for (const path of recordings) {
    const trace = openTrace([path]);
    // A fork is replayed with its parent at hand.
    if (trace.processes.length < 2 || trace.processes.some(({ info }) => info.forkedFrom && !path.includes('ipc')))
      continue;
    const folder = folderWith(t);
    const files = trace.processes.map((process, at) => {
      packTrace({ ...trace, processes: [process] }, join(folder, `${at}.cutrace`));
      return join(folder, `${at}.cutrace`);
    });
    const digests = await Promise.all(files.map((file) => writeDigest(file, `${file}.cudigest`)));
    const direct = await check(openTrace(files));
    t.deepEqual(await checkPaths(digests.toReversed()), direct, path);
    t.deepEqual(await checkPaths([files[0], ...digests.slice(1)]), direct, path);
    t.deepEqual(await checkPaths([...files, ...digests]), direct, path);
    for (const { rule } of direct.findings) rules.add(rule);
  }
  t.true(rules.has('ipc-lifetime'));
});

/** Writes a trace for each of these ranks of a job of 4, with 2 on a host. */
function job(folder, ranks, { id = '7', epochMs = 1e12 } = {}) {
  mkdirSync(folder, { recursive: true });
  return ranks.map((rank) => {
    const env = { PROCID: rank, STEP_NUM_TASKS: 4, STEP_TASKS_PER_NODE: '2(x2)', NODEID: rank >> 1, JOB_ID: id };
    const properties = Object.fromEntries(
      Object.entries(env).map(([name, value]) => [`env.SLURM_${name}`, `${value}`]),
    );
    const host = `node${rank >> 1}`;
    const { main, freeAgain } = program({ id: `${id}-${rank}`, rank, host, bootId: host, epochMs, properties });
    if (rank === 3) freeAgain();
    return main.exit().pack(join(folder, `job.${rank}.cutrace`));
  });
}

async function digestEach(files, folder) {
  mkdirSync(folder);
  return Promise.all(files.map((file, at) => writeDigest(file, join(folder, `${at}.cudigest`))));
}

for (const [ranks, complete] of [
  [[0, 1, 2, 3], true],
  [[2, 3], true],
  [[0, 2, 3], false],
]) {
  test(`a folder with ranks ${ranks} of 4 lacks the same`, async (t) => {
    const at = (name, root = folder) => join(root, name);
    const folder = folderWith(t);
    const files = job(at('traces'), ranks);
    const digests = await digestEach(files, at('digests'));
    const direct = await checkPaths(at('traces'));
    t.like(direct.summary, { complete, processes: ranks.length });
    t.deepEqual(await checkPaths(at('digests')), direct);
    t.deepEqual(await checkPaths(await writeDigest(at('traces'), at('all.cudigest'))), direct);
    t.deepEqual(await checkPaths(digests), await checkPaths(files));
  });
}

test('what one task saw of a host is completed by the others, and counts once', async (t) => {
  const folder = folderWith(t);
  const [traces, digests] = ['traces', 'digests'].map((name) => join(folder, name));
  mkdirSync(digests);
  for (const rank of [0, 1, 2, 3]) {
    job(traces, [rank]);
    await writeDigest(traces, join(digests, `${rank}.cudigest`));
  }
  const result = await checkPaths(digests);
  t.deepEqual(result, await checkPaths(traces));
  t.like(result, { summary: { complete: true, processes: 4 }, findings: [{ count: 1, ranks: [3] }] });
});

test('an earlier job that a later one wrote over is left out, and one that it did not is checked', async (t) => {
  const folder = folderWith(t);
  const traces = join(folder, 'traces');
  const earlier = job(traces, [0, 1, 2, 3]);
  copyFileSync(earlier[0], join(folder, 'kept.cutrace'));
  job(traces, [0, 1], { id: '8', epochMs: 2e12 });
  const compare = async (name) => {
    await digestEach(
      readdirSync(traces).map((file) => join(traces, file)),
      join(folder, name),
    );
    const direct = await checkPaths(traces);
    t.deepEqual(await checkPaths(join(folder, name)), direct);
    return direct.summary;
  };
  t.deepEqual((await compare('replaced')).leftOut, earlier.slice(2));
  copyFileSync(join(folder, 'kept.cutrace'), join(traces, 'kept.cutrace'));
  t.is((await compare('both')).jobs, 2);
});

test('of two digests of one process, the later holds', async (t) => {
  const folder = folderWith(t);
  const { main, freeAgain } = program();
  const path = join(folder, 'app.cutrace');
  const early = await writeDigest(main.pack(path), join(folder, 'a.cudigest'));
  freeAgain();
  const late = await writeDigest(main.exit().pack(path), join(folder, 'b.cudigest'));
  const direct = await checkPaths(path);
  rmSync(path);
  t.is(direct.findings.length, 1);
  t.deepEqual(await checkPaths([early, late]), direct);
  t.deepEqual(await checkPaths([late, early]), direct);
});

test('any plain data comes back as it went in, and nothing else goes in', (t) => {
  const key = fc.oneof(fc.constantFrom('$', 'v', 'stack', 'shapes', '__proto__'), fc.string());
  const kinds = { key, withBigInt: true, withMap: true, withSet: true, maxDepth: 4 };
  const values = [fc.string(), fc.boolean(), fc.double().map((x) => x + 0), fc.constantFrom(null, undefined)];
  const reader = new ValueReader();
  fc.assert(
    fc.property(fc.anything({ ...kinds, values }), (value) => {
      const writer = new ValueWriter();
      const line = writer.write(value);
      reader.begin([...writer.frames.keys()], [...writer.stacks.keys()]);
      t.deepEqual(reader.read(line), value);
    }),
    { numRuns: 500 },
  );
  for (const value of [new Date(), new Uint8Array(1), () => {}]) {
    t.throws(() => new ValueWriter().write({ value }), { message: /only plain data/ });
  }
});
