/**
 * All printing. It writes to the descriptors directly: a slow reader then holds the producer back, and a pipe shared
 * with a recorded program is not switched to non-blocking mode, as Node's own streams would do.
 */
import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { CutraceError, reasonOf } from '../base/errors.js';
import { bold, red, render, type Text, yellow } from '../report/text.js';

export const STDOUT = 1;
export const STDERR = 2;

const BATCH_CHARACTERS = 1 << 16;
const sleeper = new Int32Array(new SharedArrayBuffer(4));

let statusShown = false;

/** Whether a person is watching this descriptor. */
export function isInteractive(descriptor: number): boolean {
  return isatty(descriptor) && process.env.TERM !== 'dumb';
}

function usesColour(descriptor: number): boolean {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== '0' && FORCE_COLOR !== 'false';
  return isInteractive(descriptor);
}

/** Writes text as it is. Returns false if the reader has gone, as `head` does. */
export function write(descriptor: number, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EAGAIN') Atomics.wait(sleeper, 0, 0, 1);
      else if (code === 'EPIPE' || code === 'ECONNRESET' || descriptor === STDERR) return false;
      else throw new CutraceError(`cannot write the output: ${reasonOf(error)}`);
    }
  }
  return true;
}

/** Prints results on stdout, and stops pulling lines once nobody reads them. Returns how many it took. */
export function print(lines: Iterable<Text>): number {
  const colour = usesColour(STDOUT);
  let batch = '';
  let count = 0;
  const flush = (): boolean => {
    const text = batch;
    batch = '';
    clearStatus();
    return write(STDOUT, text);
  };
  try {
    for (const line of lines) {
      batch += `${render(line, colour)}\n`;
      count++;
      if (batch.length >= BATCH_CHARACTERS && !flush()) break;
    }
  } finally {
    flush();
  }
  return count;
}

/** Prints lines on stderr as they are, for results that must stay off a recorded program's stdout. */
export function printAside(lines: Iterable<Text>): void {
  const colour = usesColour(STDERR);
  clearStatus();
  for (const line of lines) write(STDERR, `${render(line, colour)}\n`);
}

export function inform(message: Text): void {
  printAside([['cutrace: ', message]]);
}

export function warn(message: Text): void {
  inform([bold(yellow('warning: ')), message]);
}

export function complain(message: Text): void {
  inform([bold(red('error: ')), message]);
}

/** Shows a line on stderr that the next output replaces. */
export function showStatus(status: string): void {
  statusShown = true;
  write(STDERR, `\r${render(status)}\x1b[K`);
}

export function clearStatus(): void {
  if (statusShown) write(STDERR, '\r\x1b[K');
  statusShown = false;
}
