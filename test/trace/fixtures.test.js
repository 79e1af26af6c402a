// The fixtures were written once, in format 1, from sample.js. They are never written again: every later cutrace must
// read them as it did then.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { openTrace } from '../../dist/trace/open.js';
import { contentsOf } from './contents.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const read = (name) => openTrace([fixture(name)]).processes.map(contentsOf);
const expected = JSON.parse(readFileSync(fixture('format-1.json'), 'utf8'));

test('a packed file of format 1 reads in full', (t) => {
  t.deepEqual(read('format-1.cutrace'), expected);
});

test('a raw file of format 1 reads in full', (t) => {
  const [first] = expected;
  const sites = first.sites.map((site) => ({ ...site, native: site.native.map(({ source: _, ...frame }) => frame) }));
  t.deepEqual(read('format-1.cutraw'), [{ ...first, sites }]);
});
