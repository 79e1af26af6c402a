import { readFileSync } from 'node:fs';

/** The folder in which cutrace is installed. */
export const packageRoot = new URL('../../', import.meta.url);

export function packageVersion(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(new URL('package.json', packageRoot), 'utf8'));
  return manifest.version;
}
