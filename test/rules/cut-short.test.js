// A job that a scheduler ends, and that exits in good order from a handler or another thread.
import test from 'ava';
import { at, scenario } from './scenario.js';

const SECOND = 1e9;

for (const [seconds, code, expected] of [
  [0.2, 143, []],
  [5, 143, ['note@11 waited-for@10']],
  [600, 0, ['note@11 waited-for@10']],
  [600, 143, ['warning@11 waited-for@10']],
]) {
  for (const by of ['a handler', 'another thread']) {
    test(`a wait of ${seconds} s that ${by} ends with status ${code}`, async (t) => {
      const p = scenario();
      p.launch(0, 10);
      p.main.call('cuCtxSynchronize', {}, at(11, { returns: false }));
      p.main.wait(seconds * SECOND);
      if (by === 'a handler') p.main.leave();
      p.main.end('exit', { code });
      const { findings } = await p.check();
      t.deepEqual(
        findings.map(
          ({ severity, call, related: [cause] }) =>
            `${severity}@${call.location.line} ${cause.role}@${cause.call.location.line}`,
        ),
        expected,
      );
    });
  }
}
