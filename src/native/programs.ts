import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function canAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Where a program of this name may be, in the order that a shell would try. */
export function candidatesFor(name: string): string[] {
  if (name.includes('/')) return [resolve(name)];
  return (process.env.PATH ?? '/usr/bin:/bin').split(delimiter).map((folder) => resolve(folder, name));
}

/** The path of the first of these programs that is installed. */
export function findProgram(...names: readonly string[]): string | undefined {
  return names.flatMap(candidatesFor).find((path) => canAccess(path, constants.X_OK) && statSync(path).isFile());
}
