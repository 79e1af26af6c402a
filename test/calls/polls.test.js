import test from 'ava';
import { NO_RESULT } from '../../dist/trace/call.js';
import { recordMain } from './recording.js';

const NOT_READY = 600;

/** The first `busy` polls are not ready, bar those of `done`. Poll number `fatal` never returns. */
const top = `static int busy, fatal = -1, polls;
  static CUevent events[3], done, polled;
  static CUresult answer(const char *symbol) {
    if (strcmp(symbol, "cuEventQuery") != 0 || (done && polled == done)) return 0;
    if (polls == fatal) raise(SIGKILL);
    return polls++ < busy ? CUDA_ERROR_NOT_READY : 0;
  }
  static void prepare(int count) {
    use_primary_context();
    for (int i = 0; i < 3; i++) OK(cuEventCreate(&events[i], 0));
    busy = count;
    standin_set_hook(answer);
  }`;

function summaries(calls) {
  return calls.map(({ result, detail }) => [result, detail?.repeats ?? 0]);
}

test('identical not-ready polls are folded into the first', async (t) => {
  const { named } = await recordMain(t, 'prepare(100000); while (cuEventQuery(events[0])) continue;', { top });
  const [first, last] = named('cuEventQuery');
  t.deepEqual(summaries(named('cuEventQuery')), [
    [NOT_READY, 99999],
    [0, 0],
  ]);
  t.true(first.end < first.detail.lastRepeat && first.detail.lastRepeat <= last.start);
});

test('a runtime poll is folded together with its driver call', async (t) => {
  const body = 'prepare(1000); while (cudaEventQuery(events[0])) continue;';
  const { named } = await recordMain(t, body, { top, link: ['runtime13', 'driver'] });
  for (const name of ['cudaEventQuery', 'cuEventQuery']) {
    const polls = summaries(named(name));
    t.true(polls.length <= 3);
    t.is(
      polls.reduce((sum, [, repeats]) => sum + 1 + repeats, 0),
      1001,
    );
  }
  t.true(named('cuEventQuery').every(({ parent }) => parent.fn.name === 'cudaEventQuery'));
});

test('a loop over several handles folds each apart', async (t) => {
  const { named } = await recordMain(t, 'prepare(300); for (int i = 0; i < 300; i++) cuEventQuery(events[i % 3]);', {
    top,
  });
  t.deepEqual(summaries(named('cuEventQuery')), Array(3).fill([NOT_READY, 99]));
});

test("one handle's being ready does not stop another's folding", async (t) => {
  const body = 'prepare(50); done = events[1]; for (int i = 0; i < 100; i++) cuEventQuery(polled = events[i % 2]);';
  const { named } = await recordMain(t, body, { top });
  t.deepEqual(summaries(named('cuEventQuery')), [[NOT_READY, 49], ...Array(50).fill([0, 0])]);
});

test('polls are not folded across another call, or across a ready answer', async (t) => {
  const { named } = await recordMain(
    t,
    `prepare(100);
     for (int i = 0; i < 9; i++) {
       if (i == 3) OK(cuEventRecord(events[0], NULL));
       done = i == 6 ? events[0] : NULL;
       cuEventQuery(polled = events[0]);
     }`,
    { top },
  );
  t.deepEqual(summaries(named('cuEventQuery')), [
    [NOT_READY, 2],
    [NOT_READY, 2],
    [0, 0],
    [NOT_READY, 1],
  ]);
});

test('no poll is lost where a run of them crosses chunks', async (t) => {
  const body =
    'prepare(40000); done = events[1]; for (int i = 0; i < 80000; i++) cuEventQuery(polled = events[i % 2]);';
  const { named } = await recordMain(t, body, { top });
  const waits = summaries(named('cuEventQuery')).filter(([result]) => result === NOT_READY);
  t.true(waits.length > 1 && waits.length < 20);
  t.is(
    waits.reduce((sum, [, repeats]) => sum + 1 + repeats, 0),
    40000,
  );
});

test('a poll that crashes is in the trace, after those that were folded', async (t) => {
  const body = 'prepare(100); fatal = 10; while (cuEventQuery(events[0])) continue;';
  const { named } = await recordMain(t, body, { top, signal: 'SIGKILL' });
  t.deepEqual(summaries(named('cuEventQuery')), [
    [NOT_READY, 9],
    [NO_RESULT, 0],
  ]);
});
