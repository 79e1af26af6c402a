import { writeFileSync } from 'node:fs';
import { checkInputs, openInputs } from '../../dist/digest/check.js';
import { digestOf } from '../../dist/digest/digest.js';
import { encodeDigest } from '../../dist/digest/format.js';
import { openTrace } from '../../dist/trace/open.js';

/** Digests files or folders into `output`, and returns that. */
export async function writeDigest(paths, output, options) {
  writeFileSync(output, encodeDigest(await digestOf(openTrace([paths].flat()), options)));
  return output;
}

export function checkPaths(paths, options) {
  return checkInputs(openInputs([paths].flat()), options);
}
