import { createHash } from 'node:crypto';
import { constants, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CutraceError } from '../base/errors.js';
import { canAccess } from './programs.js';

export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PACKAGE_BUILD = join(PACKAGE_ROOT, 'build', 'Release');
export const PREBUILT_ROOT = join(PACKAGE_ROOT, 'prebuilt');

/** What the native parts are built from. native/generate.cmake depends on the same. */
const SOURCES = ['native', 'dist/base', 'dist/api', 'dist/trace', 'dist/codegen'];
const SINGLE_SOURCES = ['CMakeLists.txt', 'src/trace/trace.proto'];
/** What editors and merges leave about, and npm keeps out of a tarball. */
const LITTER = /\/\.[^/]*$|\.orig$/;

let nameOfBuild: string | undefined;

/** Where a tarball has the parts that were built for this platform from these very sources. */
export function prebuiltFolder(): string {
  return join(PREBUILT_ROOT, buildName());
}

/** Where to build: in the package if it can be written, else in a cache of the user's own. Makes the folder. */
export function buildFolder(): string {
  if (makeWritable(PACKAGE_BUILD)) return PACKAGE_BUILD;
  const name = buildName();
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

/** Keeps apart the builds for different platforms and from different sources. */
function buildName(): string {
  nameOfBuild ??= `${process.platform}-${process.arch}-${sourceDigest()}`;
  return nameOfBuild;
}

function sourceDigest(): string {
  const inFolders = SOURCES.filter((folder) => existsSync(join(PACKAGE_ROOT, folder))).flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  );
  const hash = createHash('sha256');
  for (const name of [...SINGLE_SOURCES, ...inFolders].filter((each) => !LITTER.test(each)).sort()) {
    const path = join(PACKAGE_ROOT, name);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(name).update(readFileSync(path));
  }
  return hash.digest('hex').slice(0, 16);
}
