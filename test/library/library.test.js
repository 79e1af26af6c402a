import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import test from 'ava';
import { CutraceError, check, openTrace } from 'cutrace';

const SAMPLE = 'traces/cases/free-after-owner-context-destroyed.cutrace';

test('the documented example prints what the page says', (t) => {
  const [, code, output] = /```js\n(.*?)```\n\n```text\n(.*?)```/s.exec(readFileSync('docs/library.md', 'utf8'));
  t.is(execFileSync(process.execPath, ['--input-type=module', '--eval', code], { encoding: 'utf8' }), output);
});

test("a rule of one's own can lead back to an earlier call", async (t) => {
  let first;
  const secondContext = {
    id: 'second-context',
    severity: 'error',
    functions: /^cuCtxCreate$/,
    inspect(call) {
      first ??= call;
      return call === first ? undefined : { message: 'Another.', related: [{ label: 'the first', call: first }] };
    },
  };
  const { findings } = await check(openTrace(SAMPLE), { rules: [secondContext] });
  const { call, related, fingerprint } = findings.find(({ rule }) => rule === 'second-context');
  t.deepEqual([call.location.line, related[0].call.location.line], [10, 9]);
  t.regex(fingerprint, /^[0-9a-f]{16}$/);
});

test('misuse is a CutraceError', async (t) => {
  t.throws(() => openTrace('package.json'), { instanceOf: CutraceError, message: /package\.json/ });
  await t.throwsAsync(check(SAMPLE), { instanceOf: CutraceError, message: /openTrace/ });
  const rules = [{ id: 'leak', severity: 'note', inspect() {} }];
  await t.throwsAsync(check(openTrace(SAMPLE), { rules }), { instanceOf: CutraceError, message: /built-in/ });
});
