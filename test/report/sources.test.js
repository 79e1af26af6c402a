import { join } from 'node:path';
import test from 'ava';
import { Sources } from '../../dist/report/sources.js';
import { folderWith } from '../helpers/folder.js';

function sourcesIn(t) {
  const folder = folderWith(t, {
    'work/src/net/util.cu': '\ufeffnet\r\nsecond\r\n',
    'work/util.cu': 'top',
    'work/one/twice.py': 'one',
    'work/two/twice.py': 'two',
    'work/notes.txt': 'private',
    'shared/run.cutrace': '',
    'shared/beside.cu': 'beside',
    'shared/programs/below.cu': 'below',
  });
  const sources = new Sources(['../shared/run.cutrace'], join(folder, 'work'));
  return { folder, sources, line: (file, line = 1) => sources.line({ file, line }) };
}

test('a file is read where the trace says, and named from the working directory', (t) => {
  const { folder, sources, line } = sourcesIn(t);
  const file = join(folder, 'work/src/net/util.cu');
  t.deepEqual([line(file), line(file, 2), line(file, 9)], ['net', 'second', undefined]);
  t.is(sources.path(file), 'src/net/util.cu');
});

test('a file that was built elsewhere is found by the longest end of its path', (t) => {
  const { sources, line } = sourcesIn(t);
  t.is(line('/ci/job7/src/net/util.cu'), 'net');
  t.is(sources.path('/ci/job7/missing.cu'), '/ci/job7/missing.cu');
});

test("an anonymised trace's files are found beside it or one folder down, unless that is ambiguous", (t) => {
  const { line } = sourcesIn(t);
  t.deepEqual([line('beside.cu'), line('below.cu'), line('twice.py')], ['beside', 'below', undefined]);
});

test('only source code is quoted', (t) => {
  const { folder, line } = sourcesIn(t);
  t.is(line(join(folder, 'work/notes.txt')), undefined);
  t.is(line('nul\0.cu'), undefined);
});
