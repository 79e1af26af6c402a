// What `record` and `check` together say of jobs that lose processes, and what they leave alone.
import { once } from 'node:events';
import { chmodSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import test from 'ava';
import { CUTRACE } from '../cli/run.js';
import { assertSchema } from '../helpers/schemas.js';
import { compile } from '../helpers/standin.js';
import { APP, workplace } from './cli.js';

const asRoot = process.getuid() === 0 ? test.serial : test.skip;
const shell = (script) => ['--', 'sh', '-c', script, APP];
const traces = (folder) => readdirSync(folder).filter((name) => name.endsWith('.cutrace'));
const modeOf = (...path) => statSync(join(...path)).mode & 0o777;
const UMASK = ['sh', '-c', 'umask 022; exec "$@"', 'sh'];
/** No file can be made, as on a full disk. */
const NO_ROOM = '(ulimit -f 0; exec "$0" $1) 2>/dev/null';

async function checked(t, run, ...args) {
  const { status, stdout } = await run(['check', '--format', 'json', ...args]);
  const result = JSON.parse(stdout);
  assertSchema(t, 'check', result);
  return { status, ...result.summary };
}

test.serial("the program's exit status is in the trace, also where a script ran it", async (t) => {
  const { run } = workplace(t);
  await run(['record', APP]);
  t.like(await checked(t, run, 'app.cutrace'), { status: 0, endings: [{ kind: 'exit', exitCode: 0 }] });
  const { stderr } = await run(['record', '--check', ...shell('"$0"; exit 7')]);
  t.regex(stderr, /^No errors or warnings, but pid \d+ exited with status 7\.$/m);
  t.like(await checked(t, run, 'sh.cutrace'), {
    status: 0,
    processes: 1,
    endings: [{ kind: 'exit' }, { exitCode: 7 }],
  });
});

const losses = [
  ['cannot make its file', `"$0"; ${NO_ROOM}`, /^pid \d+ could not record: file too large$/],
  ['has its raw file removed', '"$0"; rm "$CUTRACE_OUTPUT"/*; "$0"', /^the raw file of pid \d+ was removed$/],
  ['is the only one, and has its folder removed', '"$0"; rm -r "$CUTRACE_OUTPUT"', /was removed$/],
];
for (const [how, script, reason] of losses) {
  test.serial(`a process that ${how} makes the trace incomplete`, async (t) => {
    const { run } = workplace(t);
    t.like(await run(['record', '--check', ...shell(script)]), { status: 2 });
    const summary = await checked(t, run, 'sh.cutrace');
    t.like(summary, { status: 2, complete: false });
    t.regex(summary.losses.join(), reason);
  });
}

test.serial('a loss stays with the raw files, and through packing and diff', async (t) => {
  const { run } = workplace(t);
  await run(['record', '--no-pack', '--raw-dir', 'raw', ...shell(`"$0"; ${NO_ROOM}`)]);
  await run(['pack', 'raw', '--anonymize', '-o', 'a.cutrace']);
  for (const trace of ['raw', 'a.cutrace']) t.like(await checked(t, run, trace), { status: 2, processes: 1 });
  t.like(await run(['diff', 'raw', 'a.cutrace']), { status: 2 });
});

asRoot('a process that changes its user is recorded only with --shared, which the loss says', async (t) => {
  const { run, folder } = workplace(t);
  chmodSync(folder, 0o755);
  const options = { env: { BECOME: '65534' }, under: UMASK };
  const refused = await run(['record', '--check', APP], options);
  t.is(refused.status, 2);
  t.regex(refused.stderr, /could not record: permission denied; .* --shared/);
  t.like(await run(['record', '--check', '--shared', APP], options), { status: 0 });
});

test.serial('a rank that makes no CUDA call is not absent, under a launcher or around one', async (t) => {
  const { run } = workplace(t, { 'each/keep': '', 'all/keep': '' });
  await run(['record', '-o', 'each/job.cutrace', APP], { env: { RANK: '0', WORLD_SIZE: '2' } });
  t.like(await checked(t, run, 'each'), { status: 2, missingRanks: [1] });
  await run(['record', '--anonymize', '-o', 'each/job.cutrace', APP, 'idle'], { env: { RANK: '1', WORLD_SIZE: '2' } });
  t.like(await checked(t, run, 'each'), {
    status: 0,
    endings: [{ kind: 'exit' }, { process: { rank: 1 }, exitCode: 0 }],
  });

  // The script itself is the second of two Slurm tasks, which is no rank of the inner job.
  const outer = { env: { SLURM_PROCID: '1', SLURM_STEP_NUM_TASKS: '2' } };
  const script = 'env true; export WORLD_SIZE=4 LOCAL_RANK=0; RANK=0 "$0"; RANK=2 "$0" idle; RANK=3 "$0"';
  await run(['record', '-o', 'all/%r.cutrace', ...shell(script)], outer);
  t.deepEqual((await checked(t, run, 'all')).missingRanks, [1]);
});

test.serial('ranks with an inherited RANK, or from a launcher that gives no size, each get a file', async (t) => {
  const { run, folder } = workplace(t);
  const launchers = {
    mpi: (rank) => ({ RANK: '0', OMPI_COMM_WORLD_RANK: rank, OMPI_COMM_WORLD_SIZE: '2' }),
    pals: (rank) => ({ PALS_RANKID: rank }),
    pmix: (rank) => ({ PMIX_RANK: rank }),
  };
  for (const [name, env] of Object.entries(launchers)) {
    await Promise.all(['0', '1'].map((rank) => run(['record', '-o', `${name}.cutrace`, APP], { env: env(rank) })));
  }
  t.deepEqual(
    traces(folder),
    Object.keys(launchers).flatMap((name) => [`${name}.0.cutrace`, `${name}.1.cutrace`]),
  );
});

test.serial('a trace that another recording wrote meanwhile is kept, and so is that of a failed attempt', async (t) => {
  const { run, start, folder } = workplace(t);
  const { child, finished } = start(['record', '-o', 'a.cutrace', ...shell('"$0"; echo; read line')]);
  await once(child.stdout, 'readable');
  await run(['record', '-o', 'a.cutrace', APP]);
  child.stdin.end('\n');
  t.regex((await finished).stderr, /a\.cutrace is another recording of this run, so this one is a\..+\.cutrace/);

  const attempt = (TORCHELASTIC_RESTART_COUNT) =>
    run(['record', '-o', 'b.cutrace', APP], { env: { RANK: '0', WORLD_SIZE: '2', TORCHELASTIC_RESTART_COUNT } });
  for (const count of ['0', '0', '1']) await attempt(count);
  for (const restarts of [{}, {}, { SLURM_RESTART_COUNT: '1' }]) {
    await run(['record', '-o', 'c.cutrace', APP], { env: { SLURM_JOB_ID: '7', ...restarts } });
  }
  t.deepEqual(
    traces(folder).map((name) => name[0]),
    ['a', 'a', 'b', 'b', 'c', 'c'],
  );
});

test.serial('a record within a record has its own processes, and leaves a sibling to the outer', async (t) => {
  const { run, processes } = workplace(t);
  const inner = `"$NODE" "$CUTRACE" record -o inner.cutrace -- sh -c '"$0" inner; echo; cat gate' "$0"`;
  const script = `mkfifo gate; ${inner} | { read line; "$0" sibling; echo >gate; cat; }`;
  const env = { NODE: process.execPath, CUTRACE };
  t.like(await run(['record', '-o', 'outer.cutrace', ...shell(script)], { env }), { status: 0 });
  const words = (name) => processes(name).map(({ info }) => info.command[1]);
  t.deepEqual(['inner.cutrace', 'outer.cutrace'].map(words), [['inner'], ['sibling']]);
});

test('a child that uses the GPU without the recorder makes the trace incomplete', async (t) => {
  const code = `#include <fcntl.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int main(int count, char **words) { mmap(0, 1, PROT_READ, MAP_SHARED, open(words[1], O_RDONLY), 0); sleep(3); }`;
  const { run } = workplace(t);
  const env = { STRAY: compile({ code }, { link: [] }) };
  const verdict = (file) => {
    const script = `mkdir -p dev; echo >${file}; "$0" one; env -u LD_PRELOAD "$STRAY" ${file}`;
    return run(['record', '--check', '-o', `${basename(file)}.cutrace`, ...shell(script)], { env });
  };
  const [withContext, without] = await Promise.all(['dev/nvidia-uvm', 'dev/nvidiactl'].map(verdict));
  t.is(withContext.status, 2);
  t.regex(withContext.stderr, /\(pid \d+\) used the GPU without the recorder; pass LD_PRELOAD/);
  t.is(without.status, 0, without.stderr);
});

const unseen = [
  ['has no room for its file', [], '(ulimit -f 0; exec "$0" slow) 2>/dev/null', /could not record/],
  [
    'has its raw folder removed',
    [],
    '"$0" slow & until rm "$CUTRACE_OUTPUT"/* 2>/dev/null; do sleep 0.05; done; wait',
    /was removed/,
  ],
  ['runs without the recorder', [], 'env -u LD_PRELOAD "$0" slow', /without the recorder/],
  ['is past a limit on file size', [], '(ulimit -f 256; exec "$0" much-then-slow)', /has stopped: the disk/],
];
for (const [how, flags, script, reason] of unseen) {
  test(`--hang-timeout leaves alone a process that ${how}, and says so`, async (t) => {
    const { status, stderr } = await workplace(t).run(['record', '--hang-timeout', '2', ...flags, ...shell(script)]);
    t.is(status, 0);
    t.regex(stderr.split('\n').find((line) => line.includes('--hang-timeout leaves the job alone')) ?? stderr, reason);
  });
}

test.serial('traces, pages and exports are private unless shared, and packing in place keeps the mode', async (t) => {
  const { run, folder } = workplace(t);
  const modeAfter = async (output, args, env) => {
    await run([args[0], '-o', output, ...args.slice(1)], { under: UMASK, env });
    return modeOf(folder, output);
  };
  t.is(await modeAfter('a.cutrace', ['record', APP], { CUTRACE_SHARED: '1' }), 0o644);
  t.is(await modeAfter('a.cutrace', ['record', '--raw-dir', 'raw', ...shell('"$0"; touch raw/stays')]), 0o600);
  t.is(modeOf(folder, 'raw'), 0o700);
  t.is(await modeAfter('a.html', ['report', 'a.cutrace']), 0o600);
  t.is(await modeAfter('a.pftrace', ['export', '--shared', 'a.cutrace']), 0o644);
  chmodSync(join(folder, 'a.cutrace'), 0o660);
  t.is(await modeAfter('b.cutrace', ['pack', 'a.cutrace']), 0o600);
  t.is(await modeAfter('a.cutrace', ['pack', 'a.cutrace']), 0o660);
});

test.serial('a file that is cut short is named', async (t) => {
  const { run, folder } = workplace(t);
  await run(['record', '-o', 'a.cutrace', APP]);
  const path = join(folder, 'a.cutrace');
  truncateSync(path, statSync(path).size - 10);
  for (const command of ['check', 'stats']) {
    t.regex((await run([command, '.'])).stderr, /incomplete: a\.cutrace: the file is cut short at byte \d+/);
  }
});

test.serial('a cap without a unit gets a hint', async (t) => {
  t.regex((await workplace(t).run(['record', '--max-size', '500', APP])).stderr, /only 500 bytes.*as in 500M/);
  t.regex((await workplace(t).run(['record', '--max-size', '100K', APP])).stderr, /only 102,400 bytes.*128K, holds$/m);
});

/** A symboliser that counts its runs, and first runs `script`. */
function withSymbolizer(t, script = '') {
  const place = workplace(t, { 'bin/llvm-symbolizer': `#!/bin/sh\necho >>runs\n${script}\ncat >/dev/null\n` });
  chmodSync(join(place.folder, 'bin/llvm-symbolizer'), 0o755);
  return { ...place, env: { PATH: `${join(place.folder, 'bin')}:${process.env.PATH}` } };
}

test.serial('Ctrl-C while record packs leaves the raw files, and says how to pack them', async (t) => {
  const { run, env, folder, processes } = withSymbolizer(t, 'kill -INT $PPID');
  const { status, stderr } = await run(['record', '--raw-dir', 'raw', '--anonymize', APP], { env });
  t.is(status, 130);
  t.regex(stderr, /To pack them: cutrace pack \S+\/raw -o app\.cutrace --anonymize\n/);
  t.deepEqual(readdirSync(folder).sort(), ['bin', 'raw', 'runs', 'tmp']);
  t.is(processes('raw').length, 1);
});

test.serial('check starts one symboliser for all raw ranks, with worker threads or without', async (t) => {
  for (const mode of ['double-free', 'much']) {
    const { run, env, folder } = withSymbolizer(t);
    await run(['record', '--no-pack', '--raw-dir', 'raw', ...shell(`for r in 0 1 2; do RANK=$r "$0" ${mode}; done`)]);
    await run(['check', '--verbose', 'raw'], { env });
    t.is(statSync(join(folder, 'runs')).size, 1, mode);
  }
});
