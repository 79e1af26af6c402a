// node test/released/extract.js CHECKOUT: writes what the tests here expect, from a built checkout of the release.
// It is run on commit 4d32e93 and on nothing later: a test that fails here is mended in the product.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { commandsOf, HERE, outputOf, RELEASED, unpack, views } from './observe.js';

const checkout = resolve(process.argv[2]);
const bin = join(checkout, 'bin/cutrace.js');

const commit = execFileSync('git', ['-C', checkout, 'rev-parse', 'HEAD'], { encoding: 'utf8' });
if (!commit.startsWith('4d32e93')) throw new Error(`${checkout} is not the release`);

const { rules } = await import(join(checkout, 'dist/replay/rules/index.js'));
const library = await import(join(checkout, 'dist/index.js'));
const released = { commands: await commandsOf(bin), rules: rules.map(({ id }) => id), exports: Object.keys(library) };
writeFileSync(join(HERE, 'interface.json'), JSON.stringify(released));

cpSync(join(checkout, 'schemas'), join(HERE, 'schemas'), { recursive: true });

const writeBaseline = ['--no-sync-in', 'step', '--allow-incomplete', '--write-baseline', join(HERE, 'baseline.json')];
execFileSync(process.execPath, [bin, 'check', '--no-config', ...writeBaseline, RELEASED]);

mkdirSync(join(RELEASED, 'outputs'), { recursive: true });
for (const name of readdirSync(join(RELEASED, 'raw'))) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-released-'));
  unpack(name, folder);
  const outputs = { 'packed.cutrace': {}, raw: {} };
  for (const [trace, byView] of Object.entries(outputs)) {
    for (const view of Object.keys(views)) byView[view] = await outputOf(view, trace, folder, bin);
  }
  writeFileSync(join(RELEASED, 'outputs', `${name}.json.br`), brotliCompressSync(JSON.stringify(outputs)));
  rmSync(folder, { recursive: true });
}
