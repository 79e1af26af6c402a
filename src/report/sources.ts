import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { attempt } from '../base/errors.js';
import { memoize } from '../base/memoize.js';
import type { Frame } from '../symbols/frame.js';

const MAX_SOURCE_BYTES = 16 << 20;

/** A trace can name any path, and reports get shared, so only what looks like source code is ever quoted. */
const sourceExtension = /\.(cuh?|[chit](pp|xx|\+\+)|cc?|hh?|in[lc]|tcc|py[xw]?|rs|go|jl|zig|f(or|\d\d)?|cuf)$/i;

/** Finds the source files that frames name: where they were, else beside the traces or in the working directory. */
export class Sources {
  readonly workingDirectory: string;
  readonly #roots: readonly string[];
  readonly #locate = memoize((file: string) => (sourceExtension.test(file) ? this.#search(file) : undefined));
  readonly #shorten = memoize((path: string) => within(this.workingDirectory, path));
  readonly #read = memoize(readLines);

  /** `traces` are the paths of trace files or folders. */
  constructor(traces: readonly string[] = [], workingDirectory = process.cwd()) {
    const folders = traces.map((trace) => resolve(workingDirectory, trace));
    this.workingDirectory = workingDirectory;
    this.#roots = [...new Set([...folders.map((path) => (isFolder(path) ? path : dirname(path))), workingDirectory])];
  }

  /** The path by which to open a frame's file: relative if it is under the working directory. */
  path(file: string): string {
    return this.#shorten(this.#locate(file) ?? file);
  }

  /** A file's lines; none if it is not at hand. */
  lines(file: string): readonly string[] {
    const path = this.#locate(file);
    return path === undefined ? [] : this.#read(path);
  }

  line(frame: Frame | null): string | undefined {
    return frame?.file && frame.line ? this.lines(frame.file)[frame.line - 1] : undefined;
  }

  /** A frame's line without its indentation, cut to a width; empty if it is not at hand. */
  excerpt(frame: Frame | null, width: number): string {
    const line = this.line(frame)?.replaceAll('\t', ' ').trim() ?? '';
    return line.length > width ? `${line.slice(0, width)}...` : line;
  }

  #search(file: string): string | undefined {
    if (isAbsolute(file) && isQuotable(file)) return file;
    const parts = file.split('/').filter((part) => part !== '' && part !== '..');
    for (let dropped = 0; dropped < parts.length; dropped++) {
      const found = this.#roots.map((root) => join(root, ...parts.slice(dropped))).find(isQuotable);
      if (found) return found;
    }
    // An anonymised trace has lost its folders. A name that only one subfolder holds is still no guess.
    if (isAbsolute(file)) return undefined;
    const below = new Set(this.#roots.flatMap(subfolders).map((folder) => join(folder, basename(file))));
    const [only, another] = [...below].filter(isQuotable);
    return another === undefined ? only : undefined;
  }
}

function within(folder: string, path: string): string {
  if (!isAbsolute(path)) return path;
  const inside = relative(folder, path);
  return inside === '' || /^\.\.([\\/]|$)/.test(inside) ? path : inside;
}

/** A source that cannot be read is merely not at hand. */
function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory(), false);
}

function isQuotable(path: string): boolean {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }), undefined);
  return stats?.isFile() === true && stats.size <= MAX_SOURCE_BYTES;
}

function subfolders(folder: string): string[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true }), [])
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(folder, entry.name));
}

function readLines(path: string): string[] {
  return attempt(() => new TextDecoder().decode(readFileSync(path)).split(/\r?\n/), []);
}
