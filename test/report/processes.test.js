import test from 'ava';
import { listNames, nameProcesses } from '../../dist/report/processes.js';

/** `fork` is the pid that a process was forked from. */
function namesOf(...processes) {
  const traces = processes.map(({ kind = 'exit', fork, ...info }, id) => ({
    ending: { kind },
    info: {
      id,
      host: 'one',
      parentPid: fork ?? 1,
      executable: '/bin/app',
      forkedFrom: fork && { id: processes.findIndex(({ pid }) => pid === fork) },
      ...info,
    },
  }));
  const names = nameProcesses(traces);
  return traces.map(({ info }) => names.get(info.id));
}

const cases = {
  'ranks, their launcher and their helpers': [
    ['launcher', { pid: 2 }],
    ['rank 0', { pid: 3, parentPid: 2, rank: 0 }],
    ['rank 1', { pid: 4, parentPid: 2, rank: 1 }],
    ['forked worker #1 of rank 0', { pid: 5, fork: 3, rank: 0 }],
    ['forked worker #2 of rank 0', { pid: 6, fork: 5, rank: 0 }],
    ['child of rank 1', { pid: 7, parentPid: 4, rank: 1 }],
  ],
  "a launcher that has a rank of Slurm's": [
    ['launcher', { pid: 2, rank: 0 }],
    ['rank 0', { pid: 3, parentPid: 2, rank: 0 }],
    ['rank 1', { pid: 4, parentPid: 2, rank: 1 }],
  ],
  'a rank that starts the others': [
    ['rank 0', { pid: 2, rank: 0 }],
    ['forked worker of rank 0', { pid: 3, fork: 2, rank: 0 }],
    ['rank 1', { pid: 4, parentPid: 2, rank: 1 }],
  ],
  'one program that forks and execs': [
    ['main process before exec', { pid: 2, kind: 'exec' }],
    ['main process', { pid: 2 }],
    ['forked worker', { pid: 3, fork: 2 }],
  ],
  'unrelated programs, one with the pid of a parent on another host': [
    ['server', { pid: 2, executable: '/bin/server' }],
    ['app #1', { pid: 3, parentPid: 2, host: 'two' }],
    ['app #2', { pid: 4 }],
  ],
  'pids that make two processes the parents of each other': [
    ['child', { pid: 2, parentPid: 3 }],
    ['main process', { pid: 3, parentPid: 2 }],
  ],
};

for (const [title, rows] of Object.entries(cases)) {
  test(title, (t) => {
    t.deepEqual(
      namesOf(...rows.map(([, process]) => process)),
      rows.map(([name]) => name),
    );
  });
}

test('a long list of names is cut short', (t) => {
  const names = new Map([...'abcde'].map((id, rank) => [id, `rank ${rank}`]));
  t.is(listNames([...names.keys()], names), 'rank 0, rank 1, rank 2 and 2 more');
});
