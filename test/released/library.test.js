import { join } from 'node:path';
import test from 'ava';
import * as library from 'cutrace';
import { execute } from '../cli/run.js';
import { HERE, RELEASED, readJson } from './observe.js';

const cwd = join(HERE, '../..');

test('the library has every export of the release', (t) => {
  t.deepEqual(
    readJson('interface.json').exports.filter((name) => !Object.keys(library).includes(name)),
    [],
  );
});

test('a program written against the release compiles, and prints what it did', async (t) => {
  // Within the package, so that it can import the package by name.
  const outDir = 'build/released';
  const options = `--ignoreConfig --strict --skipLibCheck --module nodenext --target es2023 --types node --outDir ${outDir}`;
  const args = [...options.split(' '), '--rootDir', HERE, join(HERE, 'client.ts')];
  t.like(await execute('node_modules/.bin/tsc', args, { cwd }), { status: 0, stdout: '' });

  const { stdout, stderr } = await execute(process.execPath, [`${outDir}/client.js`, RELEASED], { cwd });
  t.is(stderr, '');
  t.deepEqual(stdout.trimEnd().split('\n'), [
    'host-c6d7f9 3745 1',
    '1 cuMemFree CUDA_ERROR_INVALID_VALUE demo.cu:56',
    '2 cuLaunchKernel CUDA_SUCCESS demo.cu:31',
    '1 cuGetExportTable CUDA_SUCCESS demo.cu:44',
    '1 6 true',
    'error double-free 1 demo.py:13 demo.py:13',
    'warning huge-allocation 1 demo.py:10 demo.py:18',
    '4',
    'result cuMemFreeAsync CUDA_ERROR_NOT_SUPPORTED CUDA_SUCCESS',
    'true',
  ]);
});
