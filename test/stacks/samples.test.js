import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { Replay } from '../../dist/replay/replay.js';
import { Whereabouts } from '../../dist/replay/whereabouts.js';
import { openTrace } from '../../dist/trace/open.js';
import { packTrace } from '../../dist/trace/pack.js';
import { sourceState } from '../../dist/trace/sources.js';
import { compile, record } from '../helpers/standin.js';
import { pythons } from './pythons.js';
import { entriesOf, program } from './recording.js';

const script = fileURLToPath(program('away.py'));
const lines = readFileSync(script, 'utf8').split('\n');
const [anyPython] = pythons.keys();
const withPython = anyPython ? test.serial : test.skip;

async function away(t, situation, { python = anyPython, env, before = [] } = {}) {
  const { folder, ...outcome } = await record(t, [...before, python, script, situation], { env });
  const { processes } = openTrace([folder]);
  return { ...outcome, folder, processes, process: processes[0] };
}

const samplesOf = (process) => entriesOf(process).filter(({ kind }) => kind === 'sample');

/** The frames at marked lines, as `function:comment`. */
function marksAt(process, site) {
  const marks = process.site(site).python.flatMap(({ file, line, function: name }) => {
    const comment = file === script && /# (\w+)$/.exec(lines[line - 1])?.[1];
    return comment ? `${name}:${comment}` : [];
  });
  return marks.join(' ');
}

function staysOf(process, thread = process.threads[0]) {
  const whereabouts = new Whereabouts(process);
  const replay = new Replay(process, { observer: whereabouts });
  while (replay.next());
  return whereabouts.between(thread, 0, process.ending.time);
}

const STEP = ['batches:loads moves:asks <module>:starts', 'wärme:logs moves:calls <module>:starts'];
const sleepsOf = (process) =>
  staysOf(process)
    .map(({ site }) => marksAt(process, site))
    .filter((marks) => /loads|logs/.test(marks));

for (const python of pythons.keys()) {
  test.serial(`${python}: a thread that is away is seen once at each place`, async (t) => {
    const { process, status, folder } = await away(t, 'moves', { python });
    t.is(status, 0);
    t.deepEqual(sleepsOf(process), [...STEP, ...STEP]);
    const packed = join(folder, '../packed.cutrace');
    packTrace({ processes: [process] }, packed, {});
    t.deepEqual(sleepsOf(openTrace([packed]).processes[0]), [...STEP, ...STEP]);
  });

  test.serial(`${python}: no sample is torn while code and threads come and go`, async (t) => {
    const { process, status, stderr } = await away(t, 'churns', { python });
    t.is(status, 0, stderr);
    const stacks = samplesOf(process)
      .filter(({ thread }) => thread.id > 1)
      .map(({ site }) => process.site(site).python);
    t.true(stacks.some((frames) => frames.some((frame) => frame.function === 'visit')));
    for (const frames of stacks) {
      t.is(frames.at(-1).function, '_bootstrap');
      for (const [at, { function: name, file }] of frames.entries()) {
        if (name.startsWith('made_')) t.deepEqual([file, frames[at + 1].function], [`<made ${name.slice(5)}>`, 'spin']);
        if (name === 'spin') t.regex(lines[frames[at + 1].line - 1], /spin\(number\)/);
      }
    }
  });
}

withPython('a killed process shows where it was, and until when it lived', async (t) => {
  const { process, signal } = await away(t, 'killed');
  t.is(signal, 'SIGKILL');
  const last = staysOf(process).at(-1);
  t.is(marksAt(process, last.site), 'killed:hangs <module>:starts');
  t.true(process.ending.time > samplesOf(process).at(-1).start);
});

withPython("a window keeps an idle thread's last sample, and its last call", async (t) => {
  const { process } = await away(t, 'left_behind', { env: { CUTRACE_KEEP: '256K' } });
  const [stay, ...others] = staysOf(process, process.threads[1]);
  t.deepEqual([marksAt(process, stay.site), stay.before.fn.name, others], ['wait:idles', 'cuCtxSynchronize', []]);
  t.true(samplesOf(process).findLast(({ thread }) => thread.id === 2).start < process.window.from);
});

withPython('samples grow rarer as a thread stays away', async (t) => {
  const { process } = await away(t, 'restless');
  const since = staysOf(process).at(-1).before.end;
  const ages = samplesOf(process).flatMap(({ start }) => (start > since ? start - since : []));
  t.true(ages.length > 2);
  for (let at = 2; at < ages.length; at++) t.true(ages[at] > ages[at - 2] * (1 + 1 / 32));
});

withPython('a forked child is sampled on its own', async (t) => {
  const { processes } = await away(t, 'forks');
  t.deepEqual(
    processes.map(sleepsOf),
    [1, 2].map(() => [...STEP, ...STEP]),
  );
});

withPython('without the source, the calls around an absence stand in', async (t) => {
  const { process } = await away(t, 'moves', { env: { CUTRACE_WITHOUT: 'samples' } });
  t.deepEqual(samplesOf(process), []);
  const long = staysOf(process).filter(({ from, to, after }) => after && to - from >= 0.6e9);
  t.like(long.at(-1), {
    site: 0,
    before: { fn: { name: 'cuCtxSynchronize' } },
    after: { fn: { name: 'cuCtxSetCurrent' } },
  });
});

withPython('where the system forbids the reading, the trace says so', async (t) => {
  const code = `#include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
      struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
      if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 2;
      return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) ? 2 : execv(argv[1], argv + 1);
    }`;
  const { process, status } = await away(t, 'moves', { before: [compile({ code }, { link: [] })] });
  t.is(status, 0);
  t.is(sourceState(process, 'samples'), 'limited');
  t.deepEqual(samplesOf(process), []);
});
