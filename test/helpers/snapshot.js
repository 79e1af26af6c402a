import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export const SNAPSHOTS = fileURLToPath(new URL('../snapshots/', import.meta.url));
export const isUpdating = process.env.UPDATE_SNAPSHOTS === '1';

/** Holds `lines` to a text file in test/snapshots, so that a change shows in `git diff`. */
export function assertSnapshot(t, name, lines) {
  const path = SNAPSHOTS + name;
  const text = lines.map((line) => `${line}\n`).join('');
  if (isUpdating) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const kept = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  const actual = text.split('\n');
  if (kept.join('\n') === text) return t.pass();
  const [before, after] = differingParts(kept, actual);
  t.deepEqual(after, before, `test/snapshots/${name} differs. If that is meant, run again with UPDATE_SNAPSHOTS=1.`);
}

/** ava is slow to compare thousands of lines, so it gets those from just before the first difference. */
function differingParts(...sides) {
  const first = sides[1].findIndex((line, at) => line !== sides[0][at]);
  const from = Math.max(0, (first < 0 ? sides[1].length : first) - 8);
  return sides.map((lines) => lines.slice(from, from + 60));
}
