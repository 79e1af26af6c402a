// The recorder's NCCL domain, over a stand-in for NCCL 2.18.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { arg, slotOf } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { callsOf } from '../helpers/build-trace.js';
import { compile } from '../helpers/standin.js';
import { workplace } from '../record/cli.js';
import { named, recorded } from '../recorder/recording.js';
import { mismatchesIn } from './jobs.js';

const source = (name) => fileURLToPath(new URL(`programs/${name}.c`, import.meta.url));
const library = () => compile(source('nccl'), { shared: true, flags: ['-Wl,-soname,libnccl.so'] });
const graphs = () => compile(source('graphs'), { shared: true });
const linked = () => compile(source('job'), { flags: [graphs(), library(), `-Wl,-rpath,${dirname(library())}`] });

const valuesOf = (call, ...names) => names.map((name) => arg(call, slotOf(call.fn, name)));
const ncclNames = (calls) => calls.filter(({ fn }) => fn.domain.name === 'nccl').map(({ fn }) => fn.name);
const alarmsIn = ({ findings }) => findings.filter(({ severity }) => severity !== 'note').map(({ rule }) => rule);

/** Gives each rank's calls, in order of rank, and what `check` says. */
async function run(t, command, options) {
  const { files, processes } = await recorded(t, command, options);
  const rankOf = (calls) => valuesOf(named(calls, 'ncclCommInitRank')[0], 'rank')[0];
  const ranks = processes.map(callsOf).filter((calls) => named(calls, 'ncclCommInitRank').length > 0);
  return { ranks: ranks.sort((a, b) => rankOf(a) - rankOf(b)), result: await check(openTrace(files)) };
}

test('linked calls are recorded once each, with their arguments and their place', async (t) => {
  const { ranks, result } = await run(t, [linked(), 'operations']);
  const [, , calls] = ranks;
  t.deepEqual(
    ncclNames(calls).map((name) => name.slice('nccl'.length)),
    ['CommInitRank', 'AllReduce', 'Bcast', 'GroupStart', 'Send', 'Recv', 'GroupEnd', 'CommDestroy'],
  );
  const of = (name, ...names) => valuesOf(named(calls, name)[0], ...names);
  const [[buffer], [stream]] = [of('cuMemAlloc', 'dptr'), of('cuStreamCreate', 'phStream')];
  t.deepEqual(of('ncclAllReduce', 'recvbuff', 'count', 'datatype', 'op', 'stream'), [buffer, 16, 7, 2, stream]);
  t.deepEqual(of('ncclBcast', 'root', 'rank', 'nranks', 'sequence'), [3, 2, 4, 2]);
  t.deepEqual(of('ncclSend', 'peer', 'sequence'), [3, 1]);
  t.is(new Set(ranks.map((own) => valuesOf(named(own, 'ncclBcast')[0], 'identity')[0])).size, 1);
  t.deepEqual(alarmsIn(result), []);
});

test('the ranks of a split share an identity that no others have, whether or not it blocks', async (t) => {
  const { ranks, result } = await run(t, [linked(), 'splits']);
  const places = ranks.flatMap((calls) =>
    named(calls, 'ncclAllReduce').map((call) => valuesOf(call, 'identity', 'rank', 'nranks')),
  );
  const identities = [...new Set(places.map(([identity]) => identity))];
  t.deepEqual(
    places.map(([identity, rank, size]) => `${'abc'[identities.indexOf(identity)]} ${rank}/${size}`),
    ['a 0/2', 'b 0/2', 'c 0/2', 'a 1/2', 'b 1/2', 'c 1/2'],
  );
  t.deepEqual(alarmsIn(result), []);
});

test("a graph's collectives count at each launch", async (t) => {
  const { ranks, result } = await run(t, [linked(), 'graph']);
  t.deepEqual(
    named(ranks[0], 'ncclAllReduce').flatMap((call) => valuesOf(call, 'sequence')),
    [0, 0, 7],
  );
  const [found] = mismatchesIn(result);
  t.deepEqual(found.culpritRanks, [1]);
  t.regex(found.message, /collective 5 /);
});

test('windows that begin at different steps are lined up', async (t) => {
  const { ranks, result } = await run(t, [linked(), 'long_run'], { env: { CUTRACE_KEEP: '256K' } });
  const held = ranks.map((calls) => named(calls, 'ncclAllReduce').length);
  t.true(new Set(held).size > 1 && Math.max(...held) < 4000, `${held}`);
  t.deepEqual(alarmsIn(result), ['collective-mismatch']);
  t.regex(mismatchesIn(result)[0].message, /^At collective 4990 .* rank 1 calls ncclAllReduce with count 1,/);
});

test('a graph that was captured before the window still has its collectives', async (t) => {
  const { ranks, result } = await run(t, [linked(), 'old_graph'], { env: { CUTRACE_KEEP: '256K' } });
  t.true(named(ranks[2], 'cuGraphLaunch').length < 50);
  t.deepEqual(alarmsIn(result), ['collective-mismatch']);
  t.regex(mismatchesIn(result)[0].message, /collective 197 .* rank 3 .* count 4, but ranks 0-2 .* count 1\b/);
});

test('a call that NCCL refuses is an api-error and nothing more', async (t) => {
  const { result } = await run(t, [linked(), 'bad_root']);
  t.deepEqual(alarmsIn(result), ['api-error']);
});

test('functions found by dlsym are recorded, and those that a process lacks stay missing', async (t) => {
  const { calls } = await recorded(t, [compile(source('loader'), { flags: ['-fPIC'] }), library()]);
  t.deepEqual(ncclNames(calls), ['ncclGetUniqueId', 'ncclCommInitRank', 'ncclBcast']);
});

test('an NCCL that is linked statically, or switched off, is said to be unseen', async (t) => {
  const code = ['nccl', 'job'].map((name) => readFileSync(source(name), 'utf8')).join('\n');
  const embedded = await run(t, [
    compile({ code }, { flags: [graphs(), `-I${dirname(source('job'))}`] }),
    'operations',
  ]);
  t.regex(embedded.result.summary.unseen.join(), /NCCL.*linked statically/);
  const off = await run(t, [linked(), 'graph'], { env: { CUTRACE_WITHOUT: 'nccl' } });
  t.deepEqual([off.ranks, alarmsIn(off.result)], [[], []]);
  t.regex(off.result.summary.unseen.join(), /NCCL/);
  t.notRegex(off.result.summary.unseen.join(), /statically/);
});

test('--hang-timeout spares a long call of NCCL that keeps calling the driver', async (t) => {
  const command = ['record', '--hang-timeout', '2', '--', 'env', 'JOINS_SLOWLY=1', linked(), 'operations'];
  t.like(await workplace(t).run(command), { status: 0 });
});
