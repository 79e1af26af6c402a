/** Runs the command line in a folder of its own, where programs find the stand-in driver. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { stacksOf } from '../../dist/symbols/stacks.js';
import { openTrace } from '../../dist/trace/open.js';
import { CUTRACE } from '../cli/run.js';
import { callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { compile, standinFolder } from '../helpers/standin.js';

export const APP_SOURCE = fileURLToPath(new URL('programs/app.c', import.meta.url));
export const APP = compile(APP_SOURCE);
export const ALLOCATION_LINE = readFileSync(APP_SOURCE, 'utf8').split('// here')[0].split('\n').length;

export function workplace(t, files) {
  const folder = folderWith(t, files);
  const temporary = join(folder, 'tmp');
  mkdirSync(temporary);

  /** `under` is a command that starts cutrace, and `bin` another copy of it. */
  function start(args, { env = {}, under = [], bin = CUTRACE } = {}) {
    const [program, ...rest] = [...under, process.execPath, bin, ...args];
    const child = spawn(program, rest, {
      cwd: folder,
      env: { PATH: process.env.PATH, LD_LIBRARY_PATH: standinFolder(), TMPDIR: temporary, ...env },
      detached: true,
    });
    const finished = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
    return { child, finished: finished.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })) };
  }

  return {
    folder,
    temporary,
    start,
    run: (args, options) => start(args, options).finished,
    processes: (name) => openTrace([join(folder, name)]).processes,
  };
}

export function allocationSite(process) {
  const { site } = callsOf(process).find((call) => call.fn.name === 'cuMemAlloc');
  return stacksOf(process).location(site);
}
