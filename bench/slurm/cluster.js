// A Slurm cluster of two nodes, in namespaces of its own: it has no network but a loopback, and ends with this process.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const NODES = ['node1', 'node2'];
const INSIDE = 'CUTRACE_BENCH_NAMESPACES';
const PATIENCE_MS = 90_000;

/** Runs this script again in new namespaces, and exits as that does. A shell is their first process, to collect orphans. */
export function enterNamespaces() {
  if (process.env[INSIDE]) return;
  const namespaces = ['--net', '--uts', '--pid', '--mount-proc', '--kill-child'];
  const { status, error } = spawnSync('unshare', [...namespaces, 'sh', '-c', '"$@"; exit', 'sh', ...process.argv], {
    env: { ...process.env, [INSIDE]: '1' },
    stdio: 'inherit',
  });
  if (error) throw error;
  process.exit(status ?? 1);
}

export async function until(what, isSo) {
  for (const deadline = Date.now() + PATIENCE_MS; !isSo(); await sleep(200)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

function configuration(folder) {
  return `
ClusterName=bench
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthInfo=socket=${folder}/munge.socket
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool-%n
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/%n.pid
SlurmctldLogFile=${folder}/slurmctld.log
SlurmdLogFile=${folder}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=none
KillWait=10
${NODES.map((node, at) => `NodeName=${node} NodeAddr=127.0.0.1 Port=${7001 + at} CPUs=2`).join('\n')}
PartitionName=all Nodes=ALL Default=YES
`;
}

/** In each node, and nowhere else, `folder/scratch` is `folder/NODE`. Returns the variables that Slurm's commands need. */
export async function startCluster(folder) {
  const env = { PATH: `${process.env.PATH}:/usr/sbin`, SLURM_CONF: join(folder, 'slurm.conf') };
  const run = (program, ...args) => execFileSync(program, args, { env, encoding: 'utf8' });
  const daemon = (program, ...args) => spawn(program, args, { env, stdio: 'ignore' }).unref();
  run('hostname', 'login');
  run('ip', 'link', 'set', 'lo', 'up');
  // With 127.0.0.1 alone, getaddrinfo takes the host to have no IPv4.
  run('ip', 'address', 'add', '127.0.0.2/8', 'dev', 'lo');
  for (const name of ['state', 'scratch', ...NODES]) mkdirSync(join(folder, name));
  writeFileSync(env.SLURM_CONF, configuration(folder));
  writeFileSync(join(folder, 'munge.key'), randomBytes(128), { mode: 0o600 });

  const files = { socket: 'socket', 'key-file': 'key', 'pid-file': 'pid', 'seed-file': 'seed' };
  daemon('munged', '--foreground', ...Object.entries(files).map(([flag, name]) => `--${flag}=${folder}/munge.${name}`));
  await until('munged listens', () => existsSync(join(folder, 'munge.socket')));
  daemon('slurmctld', '-D');
  const node = 'hostname "$0" && mount --bind "$1/$0" "$1/scratch" && exec slurmd -D -N "$0"';
  for (const name of NODES) daemon('unshare', '--uts', '--mount', 'sh', '-c', node, name, folder);
  await until('the nodes are idle', () => run('sinfo', '-h', '-o', '%t %D').trim() === `idle ${NODES.length}`);
  return env;
}
