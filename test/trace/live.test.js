import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { openTrace } from '../../dist/trace/open.js';
import { callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { compile, recordingInto, start } from '../helpers/standin.js';

const ENOUGH_TURNS = 10_000;

test('a file that threads are writing reads without gaps, and stops running when they die', async (t) => {
  const folder = folderWith(t);
  const { child, finished } = start(compile(new URL('programs/relay.c', import.meta.url)), {
    env: recordingInto(folder),
  });
  t.teardown(() => child.kill('SIGKILL'));
  await once(child.stdout, 'readable');

  const look = () => {
    const [process] = openTrace([folder]).processes;
    const sizes = callsOf(process).flatMap(({ fn, args }) => (fn.name === 'cuMemAlloc' ? args[1] : []));
    t.is(
      sizes.findIndex((size, at) => size !== at + 1),
      -1,
    );
    t.deepEqual(process.losses, []);
    return { kind: process.ending.kind, turns: sizes.length };
  };
  let seen;
  do {
    await sleep(1);
    seen = look();
    t.is(seen.kind, 'running');
  } while (seen.kind === 'running' && seen.turns < ENOUGH_TURNS);

  child.kill('SIGKILL');
  await finished;
  const last = look();
  t.is(last.kind, 'abrupt');
  t.true(last.turns >= seen.turns);
});
