import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchmodSync,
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

/** Who may read a file: its owner, whoever the umask allows, or whoever could read the file that it replaces. */
export type Access = 'private' | 'shared' | 'kept';

/** A file in the making, hidden beside its target, so that what is there is replaced only by something complete. */
export class Draft {
  readonly path: string;
  private readonly target: string;
  private readonly fd: number;

  constructor(
    private readonly name: string,
    access: Access = 'private',
  ) {
    this.target = targetOf(name);
    this.path = join(dirname(this.target), `.cutrace-${randomBytes(6).toString('hex')}.partial`);
    const kept = access === 'kept' ? writing(name, () => statSync(name).mode & 0o777) : undefined;
    this.fd = writing(name, () => openSync(this.path, 'wx', access === 'shared' ? 0o666 : 0o600));
    if (kept !== undefined) writing(name, () => fchmodSync(this.fd, kept));
  }

  readonly write = (bytes: Uint8Array): void => writing(this.name, () => writeFileSync(this.fd, bytes));

  sync(): void {
    writing(this.name, () => fsyncSync(this.fd));
  }

  /** Call `sync` first. */
  publish(as = this.target): void {
    writing(this.name, () => renameSync(this.path, as));
  }

  /** Removes the file, unless it was published. */
  close(): void {
    closeSync(this.fd);
    rmSync(this.path, { force: true });
  }
}

export function replaceFile<T>(path: string, fill: (write: (bytes: Uint8Array) => void) => T, access?: Access): T {
  const draft = new Draft(path, access);
  try {
    const result = fill(draft.write);
    draft.sync();
    draft.publish();
    return result;
  } finally {
    draft.close();
  }
}

/** Renaming would put the file in the place of a link, or of a device such as /dev/null. */
function targetOf(path: string): string {
  if (!existsSync(path)) return path;
  if (!statSync(path).isFile()) throw new CutraceError(`cannot write ${path}: it is not a regular file`);
  return realpathSync(path);
}
