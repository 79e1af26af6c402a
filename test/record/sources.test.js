import test from 'ava';
import { sources } from '../../dist/api/sources.js';
import { sourceState } from '../../dist/trace/sources.js';
import { compile } from '../helpers/standin.js';
import { recorded } from '../recorder/recording.js';
import { workplace } from './cli.js';

const program = () => compile({ code: '#include "check.h"\nint main(void) { OK(cuInit(0)); }' });
const turnedOff = (process) => sources.filter((source) => sourceState(process, source) === 'off');

test('the recorder knows each source by its name, however the list is typed', async (t) => {
  t.deepEqual(turnedOff((await recorded(t, [program()])).process), []);
  for (const source of sources) {
    const { process } = await recorded(t, [program()], { env: { CUTRACE_WITHOUT: source } });
    t.deepEqual(turnedOff(process), [source]);
  }
  const { process, stderr } = await recorded(t, [program()], { env: { CUTRACE_WITHOUT: ' NCCL, mark,blocks,\r' } });
  t.deepEqual(turnedOff(process), ['blocks', 'nccl']);
  t.regex(stderr, /ignoring mark in CUTRACE_WITHOUT: expected marks,/);
});

test('check says what was not seen, and diff finds no difference in that', async (t) => {
  const { run } = workplace(t);
  await run(['record', '-o', 'all.cutrace', '--', program()]);
  await run(['record', '--without', 'Marks, nccl', '--without=crashes', '-o', 'less.cutrace', '--', program()]);
  const { status, stdout } = await run(['check', 'less.cutrace']);
  t.is(status, 0);
  t.regex(stdout, /^Not seen: how far each stream got \(recorded --without marks\); NCCL.*; crashes/m);
  t.notRegex((await run(['check', 'all.cutrace'])).stdout, /Not seen/);
  const compared = await run(['diff', '--format=json', 'all.cutrace', 'less.cutrace']);
  t.like(JSON.parse(compared.stdout), { differences: { length: 0 }, environment: { length: 0 } });
});

test('record refuses an unknown source before it runs anything', async (t) => {
  const { status, stdout, stderr } = await workplace(t).run(['record', '--without', 'marks,ncl', '--', 'echo', 'ran']);
  t.is(status, 125);
  t.is(stdout, '');
  t.regex(stderr, /"ncl" is no source\. Expected any of marks, samples/);
});

test('doctor lists the sources', async (t) => {
  const { status, stdout } = await workplace(t).run(['doctor'], { env: { CUTRACE_WITHOUT: 'blocks' } });
  t.is(status, 0);
  t.regex(stdout, /^ok +crashes +crashes on the host, /m);
  t.regex(stdout, /^ok +marks /m);
  t.regex(stdout, /^ok +samples /m);
  t.regex(stdout, /^warning +blocks +turned off by CUTRACE_WITHOUT$/m);
});
