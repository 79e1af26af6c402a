import { createHash } from 'node:crypto';
import { constants, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CutraceError } from '../base/errors.js';
import { canAccess } from './programs.js';

export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PACKAGE_BUILD = join(PACKAGE_ROOT, 'build', 'Release');

/** What the native parts are built from. native/generate.cmake depends on the same. */
const SOURCES = ['native', 'dist/base', 'dist/api', 'dist/trace', 'dist/codegen', 'src/trace'];

/** Where to build: in the package if it can be written, else in a cache of the user's own. Makes the folder. */
export function buildFolder(): string {
  if (makeWritable(PACKAGE_BUILD)) return PACKAGE_BUILD;
  const name = `${process.platform}-${process.arch}-${sourceDigest()}`;
  const cache = cacheFolder(name);
  if (cache && makeWritable(cache)) return cache;
  const spare = ownFolderIn(tmpdir(), name);
  if (spare) return spare;
  throw new CutraceError(
    'there is nowhere to build the native parts; set XDG_CACHE_HOME to a folder that you can write',
  );
}

function cacheFolder(name: string): string | undefined {
  try {
    return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cutrace', name);
  } catch {
    // Containers often run as a user without a home.
    return undefined;
  }
}

/** A lasting folder within a shared one. Code is loaded from it, so one that another user prepared is refused. */
export function ownFolderIn(shared: string, name: string): string | undefined {
  const user = process.getuid?.();
  const folder = join(shared, `cutrace-${user}-${name}`);
  return makeWritable(folder) && lstatSync(folder).uid === user ? folder : undefined;
}

function makeWritable(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: folder === PACKAGE_BUILD ? 0o777 : 0o700 });
  } catch {
    return false;
  }
  return canAccess(folder, constants.W_OK);
}

/** Keeps the builds of different installs apart in one cache. */
function sourceDigest(): string {
  const hash = createHash('sha256');
  for (const folder of SOURCES.map((source) => join(PACKAGE_ROOT, source)).filter(existsSync)) {
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
      const path = join(folder, name);
      if (statSync(path).isFile()) hash.update(name).update(readFileSync(path));
    }
  }
  return hash.digest('hex').slice(0, 16);
}
