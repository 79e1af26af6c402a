import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { CutraceError } from '../api/errors.js';
import { writing } from './file.js';
import type { PackOptions } from './packed/describe.js';
import { ProcessWriter } from './packed/process-writer.js';
import { fileHeader } from './packed/sections.js';
import type { Trace } from './process.js';

export type { PackOptions, TextKind } from './packed/describe.js';

export interface PackResult {
  readonly bytes: number;
  /** Logged calls. */
  readonly calls: number;
}

/** Writes all of a trace's processes to one packed file. A file already there is replaced only by a complete one. */
export function packTrace(trace: Trace, outputPath: string, options: PackOptions = {}): PackResult {
  return replaceFile(outputPath, (writeToFile) => {
    let bytes = 0;
    const write = (part: Uint8Array) => {
      writeToFile(part);
      bytes += part.length;
    };
    write(fileHeader());
    const writers = trace.processes.map((process, place) => new ProcessWriter(process, place, options, write));
    // With every outline in front, a file that is cut still names the processes that it has lost.
    for (const writer of writers) writer.writeOutline();
    let calls = 0;
    for (let writer = writers.shift(); writer; writer = writers.shift()) calls += writer.writeBody();
    return { bytes, calls };
  });
}

function replaceFile<T>(path: string, fill: (write: (bytes: Uint8Array) => void) => T): T {
  const target = targetOf(path);
  const partial = join(dirname(target), `.cutrace-${randomBytes(6).toString('hex')}.partial`);
  const fd = writing(path, () => openSync(partial, 'wx'));
  try {
    const result = fill((bytes) => writing(path, () => writeFileSync(fd, bytes)));
    writing(path, () => fsyncSync(fd));
    writing(path, () => renameSync(partial, target));
    return result;
  } finally {
    closeSync(fd);
    rmSync(partial, { force: true });
  }
}

/** Renaming would put the trace in the place of a link, or of a device such as /dev/null. */
function targetOf(path: string): string {
  if (!existsSync(path)) return path;
  if (!statSync(path).isFile()) throw new CutraceError(`cannot write ${path}: it is not a regular file`);
  return realpathSync(path);
}
