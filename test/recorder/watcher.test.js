import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import test from 'ava';
import { start } from '../helpers/standin.js';
import { canFilter, program } from './recording.js';

const root = resolve('native/interpose');
const parts = ['watcher/watcher.c', 'base/fork.c', 'base/system.c', 'log/clock.c'].map((part) => `${root}/${part}`);
// Builds are cached by their flags, and not by what these files hold.
const version = `-DVERSION_${hash('sha1', parts.map((part) => readFileSync(part)).join())}`;
const flags = [version, `-I${root}`, `-I${root}/arch/x86_64`, ...parts];
const watched = (how) => start([program('watched', { flags, link: [] }), how]).finished;
const filtered = (await canFilter()) ? test : test.skip;

test('the watcher takes no signal that the program waits for', async (t) => {
  t.like(await watched('signal'), { status: 0 });
});

filtered('the watcher opens no file, which could take the descriptor that the program expects next', async (t) => {
  t.like(await watched('files'), { status: 0 });
});

test('the child of a fork gets a watcher of its own', async (t) => {
  t.like(await watched('fork'), { status: 0 });
});

test('a process whose main thread has left ends with its own last thread', async (t) => {
  t.like(await watched('leave'), { status: 0, stdout: 'after the other thread\n' });
});
