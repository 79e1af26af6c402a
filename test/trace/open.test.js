import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import test from 'ava';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace, callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { reasonsOf } from './contents.js';
import { openBytes } from './craft.js';
import { buildLong, buildSample } from './sample.js';

const refuses = (t, action, message) => t.throws(action, { name: 'CutraceError', message });

test('what is not a trace gets one line that says so', (t) => {
  const folder = folderWith(t, { 'notes.txt': 'not a trace at all', empty: '' });
  const at = (name) => join(folder, name);
  symlinkSync('loop', at('loop'));
  execFileSync('mkfifo', [at('pipe')]);
  refuses(t, () => openTrace([]), 'no trace was given');
  refuses(t, () => openTrace([at('absent')]), `cannot read ${at('absent')}: no such file or directory`);
  refuses(t, () => openTrace([at('loop')]), `cannot read ${at('loop')}: too many symbolic links encountered`);
  refuses(t, () => openTrace([at('notes.txt')]), `${at('notes.txt')} is not a cutrace trace`);
  refuses(t, () => openTrace([at('empty')]), `${at('empty')} is empty, not a cutrace trace`);
  refuses(t, () => openTrace([at('pipe')]), /cannot be read from a pipe$/);
  refuses(t, () => openTrace([folder]), `${folder} holds no .cutrace or .cutraw file`);
});

test('a newer format says to upgrade', (t) => {
  const sample = buildSample();
  const raw = readFileSync(sample.raw()[0]);
  const packed = readFileSync(sample.pack());
  raw.writeUInt32LE(3, 8);
  packed.writeUInt32LE(3, 8);
  packed.writeUInt32LE(crc32(packed.subarray(0, 12)), 12);
  for (const bytes of [raw, packed]) {
    refuses(
      t,
      () => openBytes(folderWith(t), bytes),
      /has trace format 3, and this cutrace reads up to 2: upgrade cutrace$/,
    );
  }
});

test('a folder gives its packed files and the raw files in it and one level down', (t) => {
  const folder = folderWith(t, { 'notes.txt': 'text', '.making.cutraw': 'text' });
  buildLong(2, 1, { pid: 1 }).pack(join(folder, 'a.cutrace'));
  buildLong(2, 1, { pid: 2 }).raw(folder);
  buildLong(2, 1, { pid: 3 }).raw(join(folder, 'rank3'));
  buildLong(2, 1, { pid: 4 }).raw(join(folder, 'old', 'run'));
  buildLong(2, 1, { pid: 5 }).pack(join(folder, 'old', 'b.cutrace'));
  t.deepEqual(
    openTrace([folder]).processes.map(({ info }) => info.pid),
    [1, 2, 3],
  );
});

test('files that cannot be read are named, and do not hide the rest', (t) => {
  const folder = folderWith(t, { 'host-9-0.cutraw': '', 'foreign.cutrace': 'some text' });
  const at = (name) => join(folder, name);
  symlinkSync('gone', at('link.cutrace'));
  const [good] = buildLong(2).raw(folder);
  for (const paths of [[folder], [at('foreign.cutrace'), at('host-9-0.cutraw'), at('link.cutrace'), good]]) {
    const { processes, losses } = openTrace(paths);
    t.deepEqual(
      processes.map((process) => callsOf(process).length),
      [2],
    );
    t.deepEqual(losses, [
      `${at('foreign.cutrace')} is not a cutrace trace`,
      `${at('host-9-0.cutraw')} is empty, not a cutrace trace`,
      `cannot read ${at('link.cutrace')}: no such file or directory`,
    ]);
  }
  refuses(t, () => openTrace([good, at('mistyped')]), /mistyped: no such file or directory$/);
});

test('gzipped files are read, and one that is cut is a loss', (t) => {
  const folder = folderWith(t);
  const gzipped = (path) => gzipSync(readFileSync(path));
  writeFileSync(join(folder, 'a.cutrace.gz'), gzipped(buildLong(2, 1, { pid: 1 }).pack()));
  writeFileSync(join(folder, 'b.cutraw.gz'), gzipped(buildLong(4, 1, { pid: 2 }).raw()[0]));
  const trace = openTrace([folder]);
  t.deepEqual([trace.processes.map((process) => callsOf(process).length), reasonsOf(trace)], [[2, 4], []]);
  writeFileSync(join(folder, 'cut.gz'), gzipped(buildSample().pack()).subarray(0, -40));
  t.regex(reasonsOf(openTrace([join(folder, 'cut.gz')]))[0], /cut short/);
});

test('a process given twice counts once, from its better copy', (t) => {
  const sample = buildSample();
  const [raw] = sample.raw();
  const packed = sample.pack();
  const cut = join(folderWith(t), 'cut.cutrace');
  writeFileSync(cut, readFileSync(packed).subarray(0, -50));
  const chosen = (...paths) => openTrace(paths).processes.map(({ path }) => path);
  t.deepEqual(chosen(raw, raw), [raw]);
  t.deepEqual(chosen(raw, packed), [packed]);
  t.deepEqual(chosen(packed, raw), [packed]);
  t.deepEqual(chosen(cut, raw), [raw]);
});

test('processes come by rank, then by host and start', (t) => {
  const main = buildTrace({ pid: 6, host: 'b' });
  main.process({ pid: 5, host: 'a', origin: 9n });
  main.process({ pid: 4, host: 'a', origin: 8n });
  main.process({ pid: 3, rank: 10 });
  main.process({ pid: 2, rank: 2 });
  main.process({ pid: 1, rank: 0, host: 'z' });
  t.deepEqual(
    main.trace().processes.map(({ info }) => info.pid),
    [1, 2, 3, 4, 5, 6],
  );
});

test('more files than descriptors can be read side by side', (t) => {
  const main = buildLong(2, 1);
  for (let rank = 1; rank < 200; rank++) main.process({ rank }).call('cuInit');
  const folder = folderWith(t);
  main.raw(folder);
  const script = `
    const { openTrace } = await import('${new URL('../../dist/trace/open.js', import.meta.url)}');
    const cursors = openTrace([process.argv[1]]).processes.map((each) => each.cursor());
    console.log(cursors.filter((cursor) => cursor.next()).length);`;
  const limited = [
    '-c',
    'ulimit -n 100 && exec "$@"',
    'sh',
    process.execPath,
    '--input-type=module',
    '-e',
    script,
    folder,
  ];
  t.is(execFileSync('sh', limited, { encoding: 'utf8' }), '200\n');
});

test('a file that is replaced or removed after it was opened is not misread', (t) => {
  const folder = join(folderWith(t), 'traces');
  mkdirSync(folder);
  const path = buildSample().pack(join(folder, 'a.cutrace'));
  const [opened] = openTrace([path]).processes;
  copyFileSync(path, join(folder, 'b'));
  renameSync(join(folder, 'b'), path);
  refuses(t, () => callsOf(opened), `${path} was replaced while it was being read`);
  rmSync(path);
  refuses(t, () => callsOf(opened), `cannot read ${path}: no such file or directory`);
});
