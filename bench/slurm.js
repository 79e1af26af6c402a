// `record`, `digest` and `export` under a real Slurm and Open MPI, on the stand-ins for the driver and NCCL.
//
//   node bench/slurm.js [NAME…] [--keep]
//
// It needs root, for its namespaces, and Debian's slurm-wlm, munge, openmpi-bin and iproute2. It needs no GPU, and uses
// none of the machine's own Slurm or network. It exits 1 if a scenario fails.
// --keep leaves its folder, with Slurm's logs.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { CUTRACE } from '../test/cli/run.js';
import { compile } from '../test/helpers/standin.js';
import { enterNamespaces, NODES, startCluster, until } from './slurm/cluster.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { keep: { type: 'boolean' } } });
enterNamespaces();

const root = mkdtempSync(join(tmpdir(), 'cutrace-slurm-'));
// munged refuses a socket that not everyone can reach.
chmodSync(root, 0o755);
const slurm = await startCluster(root);
mkdirSync(join(root, 'bin'));
symlinkSync(CUTRACE, join(root, 'bin/cutrace'));
const source = fileURLToPath(new URL('../test/collectives/programs/nccl.c', import.meta.url));
const nccl = compile(source, { shared: true, flags: ['-Wl,-soname,libnccl.so'] });
const flags = [`-I${dirname(source)}`, nccl, `-Wl,-rpath,${dirname(nccl)}`];
symlinkSync(compile(new URL('slurm/job.c', import.meta.url), { flags }), join(root, 'bin/job'));

const SRUN = 'srun -N 2 -n 4';
const MPIRUN = 'mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 4';
const RECORD = 'cutrace record --raw-dir $LOCAL -o $LOCAL/job.%r.cutrace --';
const EACH_NODE = 'srun -N 2 --ntasks-per-node 1';

/** A shared folder to work in, and $LOCAL, of which each node has its own. */
function session(name) {
  const cwd = join(root, name);
  const locals = NODES.map((node) => join(root, node, name));
  for (const folder of [cwd, join(cwd, 'digests'), join(cwd, 'ready'), ...locals]) mkdirSync(folder);
  const env = { ...slurm, PATH: `${root}/bin:${slurm.PATH}`, LOCAL: join(root, 'scratch', name) };
  const sh = (line, expected = 0) => {
    const { status, stdout, stderr } = spawnSync('sh', ['-c', line], { cwd, env, encoding: 'utf8', timeout: 90_000 });
    assert.equal(status, expected, `${line} exited with ${status}:\n${stdout}${stderr}`);
    return stdout.trim();
  };
  const check = (paths, status) => JSON.parse(sh(`cutrace check --format json ${paths}`, status));
  return {
    sh,
    check,
    list: (folder) => readdirSync(join(cwd, folder)),
    log: () => readFileSync(join(cwd, 'log'), 'utf8'),
    /** Returns the job's id, once so many ranks are ready. */
    async submit(line, ranks = 4) {
      writeFileSync(join(cwd, 'batch.sh'), `#!/bin/sh\n${line}\n`);
      const id = sh('sbatch --parsable -N 2 -n 4 -o log --open-mode append batch.sh');
      await until('the ranks are ready', () => readdirSync(join(cwd, 'ready')).length === ranks);
      return id;
    },
    ended: () => until('the job has ended', () => sh('squeue -h') === ''),
    /** Digests what each node holds, and returns what `check` finds in that and in the traces alike. */
    checkBothWays(status) {
      sh(`${EACH_NODE} cutrace digest $LOCAL -o digests/%h.cudigest`);
      const result = check('digests', status);
      assert.deepEqual(result, check(locals.join(' '), status));
      return result;
    },
  };
}

const alarms = ({ findings }) =>
  findings.filter(({ severity }) => severity !== 'note').map(({ rule, ranks }) => `${rule} ${ranks}`);
const blame = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ rule, culpritRanks }) => `${rule} ${culpritRanks}`);
const endings = ({ summary }) => summary.endings.map(({ kind, signal, exitCode }) => signal ?? exitCode ?? kind);

const scenarios = {
  async ranks({ sh, check, checkBothWays, list }) {
    sh(`${SRUN} ${RECORD} job double-free`);
    const result = checkBothWays(1);
    assert.deepEqual(alarms(result), ['double-free 2']);
    assert.deepEqual(
      result.summary.endings.map(({ process }) => `${process.rank} ${process.host}`),
      ['0 node1', '1 node1', '2 node2', '3 node2'],
    );
    sh(`${SRUN} cutrace digest $LOCAL/job.%r.cutrace -o digests/job.%r.cudigest`);
    assert.deepEqual(check('digests', 1), result, 'each process is in two digests');
    sh('rm digests/node* digests/job.2.cudigest');
    assert.deepEqual(check('digests', 2).summary.losses, ['the folder lacks rank 2 of 4']);
    sh('rm digests/job.3.cudigest');
    assert.deepEqual(check('digests', 0).summary.missingRanks, [2, 3]);
    sh(`${SRUN} cutrace export $LOCAL/job.%r.cutrace --format parquet -o tables`);
    for (const table of list('tables')) assert.equal(list(`tables/${table}`).length, 4);
  },

  async mpirun({ sh, check }) {
    sh(`${MPIRUN} ${RECORD.replaceAll('$LOCAL', '.')} job mismatch`);
    sh(`${MPIRUN} cutrace digest job.%r.cutrace -o digests/job.%r.cudigest`);
    const result = check('digests', 1);
    assert.deepEqual(result, check('.', 1));
    assert.deepEqual(blame(result), ['collective-mismatch 2']);
  },

  // One rank's failure has mpirun kill the rest, whose `record` then has a second to pack. These ranks outlast it.
  async 'mpirun-abort'({ sh, check }) {
    const record = RECORD.replaceAll('$LOCAL', '.');
    const crash = 'until [ $(ls ready | wc -l) = 3 ]; do sleep 0.1; done; touch go';
    sh(`(${crash}) & ${MPIRUN} ${record} job stubborn-crash ready`, 134);
    sh(`${MPIRUN.replace('-n 4', '--map-by ppr:1:node')} cutrace digest . -o digests/%h.cudigest`);
    const result = check('digests', 1);
    assert.deepEqual(result, check('.', 1));
    assert.deepEqual(endings(result), ['abrupt', 'SIGABRT', 'abrupt', 'abrupt']);
  },

  // The ranks hang after a mismatch, which only the two nodes' digests together show.
  async 'scancel-mismatch'({ sh, submit, ended, checkBothWays }) {
    const id = await submit(`${SRUN} ${RECORD} job mismatch ready`);
    // A wait of a moment is no hang.
    sh(`sleep 6; scancel ${id}`);
    await ended();
    assert.deepEqual(blame(checkBothWays(1)), ['collective-mismatch 2']);
  },

  async running({ sh, submit, ended, check }) {
    const id = await submit(`${SRUN} ${RECORD} job mismatch ready`);
    sh(`${EACH_NODE} --jobid ${id} --overlap cutrace digest $LOCAL -o digests/%h.cudigest`);
    const result = check('digests', 1);
    assert.deepEqual(endings(result), Array(4).fill('running'));
    assert.deepEqual(blame(result), ['collective-mismatch 2']);
    assert.equal(sh('squeue -h -o %t'), 'R');
    sh(`scancel ${id}`);
    await ended();
  },

  async scancel({ sh, submit, ended, checkBothWays }) {
    sh(`scancel ${await submit(`${SRUN} ${RECORD} job hang ready`)}`);
    await ended();
    const result = checkBothWays(1);
    assert.deepEqual(endings(result), Array(4).fill('SIGTERM'));
    assert.deepEqual(alarms(result), ['unfinished-call 0,1,2,3']);
  },

  // SIGKILL then ends `record` too, and only raw files are left.
  async 'ignored-sigterm'({ sh, submit, ended, checkBothWays }) {
    sh(`scancel ${await submit(`${SRUN} ${RECORD} job stubborn ready`)}`);
    await ended();
    assert.deepEqual(alarms(checkBothWays(1)), ['unfinished-call 0,1,2,3']);
  },

  // Slurm ends a step, as against a job, with SIGKILL at once.
  async 'scancel-step'({ sh, submit, ended, checkBothWays }) {
    sh(`scancel ${await submit(`${SRUN} ${RECORD} job hang ready`)}.0`);
    await ended();
    assert.deepEqual(alarms(checkBothWays(1)), ['unfinished-call 0,1,2,3']);
  },

  async 'kill-on-bad-exit'({ sh, submit, ended, checkBothWays }) {
    await submit(`${SRUN} --kill-on-bad-exit ${RECORD} job crash ready`, 3);
    sh('touch go');
    await ended();
    assert.deepEqual(endings(checkBothWays(1)), ['SIGTERM', 'SIGABRT', 'SIGTERM', 'SIGTERM']);
  },

  async 'signal-once'({ sh, submit, ended, checkBothWays, log }) {
    sh(`scancel --signal USR1 ${await submit(`${SRUN} ${RECORD} job checkpoint ready`)}`);
    await ended();
    assert.deepEqual(log().match(/warnings: \d+/g), Array(4).fill('warnings: 1'));
    assert.deepEqual(endings(checkBothWays(0)), [0, 0, 0, 0]);
  },

  // The second attempt has the first one's job id and step id.
  async requeue({ sh, submit, ended, checkBothWays }) {
    const id = await submit(`${SRUN} ${RECORD} job rerun ready`);
    sh(`scontrol requeue ${id}`);
    await until('the job is pending', () => sh('squeue -h -o %t') === 'PD');
    sh(`scontrol update JobId=${id} StartTime=now`);
    await ended();
    const result = checkBothWays(1);
    assert.deepEqual(endings(result), Array(4).fill(['SIGTERM', 0]).flat());
  },
};

console.log(session('version').sh('srun --version'));
for (const name of positionals.length > 0 ? positionals : Object.keys(scenarios)) {
  const tools = session(name);
  try {
    await scenarios[name](tools);
    console.log(`ok    ${name}`);
  } catch (error) {
    console.log(`FAIL  ${name}: ${error.message}`);
    process.exitCode = 1;
    tools.sh('scancel --user root');
    await tools.ended();
  }
}
if (values.keep) console.log(root);
else rmSync(root, { recursive: true, force: true });
