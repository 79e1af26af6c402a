// A trace that the release made, packed or raw, opens whole for ever.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import test from 'ava';
import { diff, openTrace } from 'cutrace';
import { cutrace } from '../cli/run.js';
import { folderWith } from '../helpers/folder.js';
import { missingFrom, missingFromText } from './missing.js';
import { outputOf, RELEASED, unpack } from './observe.js';

const NAMES = ['capped', 'crash', 'fork', 'hang', 'python', 'shared', 'static'];

test('no recording is left out', (t) => {
  t.deepEqual(readdirSync(join(RELEASED, 'raw')).sort(), NAMES);
});

for (const name of NAMES) {
  const outputs = JSON.parse(brotliDecompressSync(readFileSync(join(RELEASED, 'outputs', `${name}.json.br`))));

  for (const [kind, byView] of Object.entries(outputs)) {
    // It is one rank of two. As a folder it lacks the other, so its file is named.
    const trace = name === 'python' && kind === 'raw' ? 'raw/node1-3745-44577ef7.cutraw' : kind;
    test.serial(`${name}, ${trace}: show and stats give all that the release gave`, async (t) => {
      const folder = folderWith(t);
      unpack(name, folder);
      for (const [view, released] of Object.entries(byView)) {
        const missing = view.includes('json') ? missingFrom : missingFromText;
        t.is(missing(await outputOf(view, trace, folder), released), undefined, view);
      }
    });

    test.serial(`${name}, ${trace}: packed today, it has the same calls, and diff finds it the same`, async (t) => {
      const folder = folderWith(t);
      unpack(name, folder);
      const { status, stderr } = await cutrace(['pack', trace, '-o', 'repacked.cutrace'], { cwd: folder });
      t.is(status, 0, stderr);
      const open = (path) => openTrace(join(folder, path));
      const repacked = open('repacked.cutrace');
      t.is(missingFrom([...repacked.calls()], byView['show --format jsonl']), undefined);

      const { differences, summary } = await diff(open(trace), repacked);
      t.deepEqual(differences, []);
      t.like(summary, { related: true, complete: name !== 'capped' });
      // The binaries are gone, so what is packed from raw files has no source lines, by which findings are matched.
      t.deepEqual((await diff(open('packed.cutrace'), repacked, { ignore: ['finding'] })).differences, []);
    });
  }
}
