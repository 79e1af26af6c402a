// Adds a domain to a copy of the recorder, with what docs/recorder.md says that takes: a row and a folder.
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { PACKAGE_ROOT } from '../../dist/native/folders.js';
import { arg, slotOf } from '../../dist/trace/call.js';
import { sanitizers } from '../helpers/standin.js';
import { countOf, named, program, recorded } from './recording.js';

const toy = {
  name: 'toy',
  prefix: 'toy',
  library: 'libtoy.so',
  notReady: 7,
  forwards: false,
  rows: `
toyGetVersion(out version: int) distinct
toyReserve(out address: pointer, size: size)
toyFits(size: size) counted; after log_if_large(size)
toyQuery(address: pointer) poll
`,
};

function buildRecorderWithToy(copy) {
  for (const path of ['native', 'dist', 'src/trace/trace.proto', 'package.json']) {
    cpSync(join(PACKAGE_ROOT, path), join(copy, path), { recursive: true });
  }
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(copy, 'node_modules'));
  appendFileSync(join(copy, 'dist/api/domains.js'), `\ndomains.push(${JSON.stringify(toy)});\n`);
  cpSync(new URL('toy-domain', import.meta.url), join(copy, 'native/interpose/domains/toy'), { recursive: true });
  const cmake = (...args) => execFileSync('cmake', args, { cwd: copy, encoding: 'utf8' });
  cmake('-S', 'native/interpose', '-B', 'build', '-DCMAKE_BUILD_TYPE=Unoptimised');
  cmake('--build', 'build', '--parallel', '2');
  return join(copy, 'build/Unoptimised/libcutrace.so');
}

// It builds a recorder of its own, so a run for the sanitizers would only repeat it.
(sanitizers ? test.skip : test)(
  'a new domain is recorded, linked or looked up, with the calls beneath it',
  async (t) => {
    const copy = mkdtempSync(join(tmpdir(), 'cutrace-domain-'));
    t.teardown(() => rmSync(copy, { recursive: true }));
    const recorder = buildRecorderWithToy(copy);
    const library = program('toy', { shared: true, flags: ['-Wl,-soname,libtoy.so'] });
    const commands = {
      linked: program('toy-user', { flags: [library, `-Wl,-rpath,${join(library, '..')}`] }),
      lookedUp: [program('toy-user', { flags: ['-DBY_DLSYM'] }), library],
    };

    for (const [way, command] of Object.entries(commands)) {
      const { calls, process } = await recorded(t, command, { preload: () => [recorder] });
      const [reserve] = named(calls, 'toyReserve');
      const rows = calls.slice(calls.indexOf(reserve)).map(({ fn, result }) => [fn.domain.name, fn.name, result]);
      t.deepEqual(
        rows,
        [
          ['toy', 'toyReserve', 0],
          ['driver', 'cuMemAlloc', 0],
          ['toy', 'toyFits', 0],
          ['toy', 'toyQuery', 7],
        ],
        way,
      );

      const [allocation] = named(calls, 'cuMemAlloc');
      t.is(allocation.parent, reserve);
      t.is(allocation.flags, 0);
      t.is(arg(reserve, slotOf(reserve.fn, 'size')), 4096);
      t.is(arg(reserve, slotOf(reserve.fn, 'address')), arg(allocation, slotOf(allocation.fn, 'dptr')));
      t.truthy(reserve.context);
      t.is(reserve.context, allocation.context);
      t.is(named(calls, 'toyQuery')[0].detail.repeats, 3);
      t.is(countOf(process, 'toyFits'), 2);
      t.is(process.properties.get('toy.version'), '22703');

      const unknown = process.counts
        .filter(({ fn }) => fn.unknown)
        .map(({ fn, byProgram }) => [fn.domain.name, fn.name, byProgram]);
      t.deepEqual(unknown, way === 'lookedUp' ? [['toy', 'toyFuture', 1]] : []);
    }
  },
);
