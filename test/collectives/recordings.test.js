// Jobs of several ranks, as recorded on a real GPU.
import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import test from 'ava';
import { check, openTrace } from '../../dist/index.js';

const FOLDER = 'traces/ranks';

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith('.cutrace'))) {
  const [name, ...variant] = basename(file, '.cutrace').split('.');
  const isCorrect = variant.includes('fixed');
  test(`${file} ${isCorrect ? 'is quiet' : 'is one finding, of rank 1 and at the marked line'}`, async (t) => {
    const { summary, findings } = await check(openTrace(`${FOLDER}/${file}`));
    const alarms = findings.filter(({ severity }) => severity !== 'note');
    t.like(summary, { complete: true, unseen: undefined });
    t.is(summary.window !== undefined, variant.includes('keep'));
    t.deepEqual(
      alarms.map(({ rule, culpritRanks }) => [rule, culpritRanks]),
      isCorrect ? [] : [['collective-mismatch', [1]]],
    );
    for (const { call, related } of alarms) {
      const lines = [call, related[0].call].map(
        ({ location }) => readFileSync(`${FOLDER}/${basename(location.file)}`, 'utf8').split('\n')[location.line - 1],
      );
      t.regex(lines.join('\n'), new RegExp(`(//|#) .*\\b${name}\\b`));
    }
  });
}
