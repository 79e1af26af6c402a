import test from 'ava';
import { compile } from '../helpers/standin.js';
import { named, recorded } from './recording.js';

test('no call returns before one that the driver served earlier was entered', async (t) => {
  const tickets = `int cuMemAlloc_v2(unsigned long *ticket) {
    static _Atomic unsigned long last;
    return *ticket = ++last, 0;
  }`;
  const code = `#include <pthread.h>
    #include "standin.h"
    static void *take(void *unused) { CUdeviceptr ticket; for (int i = 0; i < 50000; i++) cuMemAlloc(&ticket, 1); return 0; }
    int main(void) {
      pthread_t threads[4];
      for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, take, 0);
      for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
    }`;
  const driver = compile({ code: tickets }, { link: [], shared: true, flags: ['-O2'] });
  const { calls } = await recorded(t, compile({ code }, { link: [], flags: [driver] }));
  const served = named(calls, 'cuMemAlloc').sort((a, b) => a.args[0] - b.args[0]);
  t.is(served.length, 200_000);
  t.is(served.filter((call, at) => at > 0 && call.end < served[at - 1].start).length, 0);
});
