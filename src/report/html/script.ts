import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { CutraceError } from '../../base/errors.js';

const BUNDLE = fileURLToPath(new URL('page.bundle.js', import.meta.url));

/** The modules under page/ as one, which `npm run bundle` makes. */
export function pageScript(): string {
  if (!existsSync(BUNDLE)) {
    throw new CutraceError(`the page's script ${BUNDLE} is not built; run "npm run bundle" in cutrace's folder`);
  }
  return readFileSync(BUNDLE, 'utf8');
}
