import { mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { RAW_EXTENSION, writing } from '../trace/file.js';
import { openTrace } from '../trace/open.js';
import type { ProcessTrace } from '../trace/process.js';
import { expand, placement } from './output.js';

const CLAIM = '.cutrace-recording';

/** The folder for one recording's raw files. It holds no other's, so all that appear in it can be packed and removed. */
export class RawFolder {
  private constructor(
    readonly path: string,
    private readonly madeHere: boolean,
  ) {}

  /** The given folder, or a new one within it if another recording has used it; by default, a temporary one. */
  static claim(pattern: string | undefined): RawFolder {
    const parent = resolve(pattern ? expand(pattern, placement().rank, process.pid) : tmpdir());
    return writing(`raw files to ${parent}`, () => {
      const madeHere = mkdirSync(parent, { recursive: true }) !== undefined;
      if (pattern && claimUnused(parent)) return new RawFolder(parent, madeHere);
      return new RawFolder(mkdtempSync(join(parent, 'cutrace-')), true);
    });
  }

  files(): string[] {
    return rawFilesIn(this.path);
  }

  /** As far as they have got by now. */
  processes(): readonly ProcessTrace[] {
    const files = this.files();
    return files.length > 0 ? openTrace(files).processes : [];
  }

  /** Gives up the folder. Only these files go, and the folder itself if it was made here and is then empty. */
  release(packed: readonly string[]): void {
    for (const path of [...packed, join(this.path, CLAIM)]) rmSync(path, { force: true });
    try {
      if (this.madeHere) rmdirSync(this.path);
    } catch {
      // It still holds something.
    }
  }
}

function claimUnused(folder: string): boolean {
  if (rawFilesIn(folder).length > 0) return false;
  try {
    writeFileSync(join(folder, CLAIM), '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

function rawFilesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => name.endsWith(RAW_EXTENSION))
      .map((name) => join(folder, name));
  } catch (error) {
    // The program itself may have removed the folder.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}
