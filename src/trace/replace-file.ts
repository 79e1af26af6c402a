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
import { CutraceError } from '../base/errors.js';
import { writing } from './file.js';

/** Writes a file beside `path` and renames it, so that what is there is replaced only by something complete. */
export function replaceFile<T>(path: string, fill: (write: (bytes: Uint8Array) => void) => T): T {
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

/** Renaming would put the file in the place of a link, or of a device such as /dev/null. */
function targetOf(path: string): string {
  if (!existsSync(path)) return path;
  if (!statSync(path).isFile()) throw new CutraceError(`cannot write ${path}: it is not a regular file`);
  return realpathSync(path);
}
