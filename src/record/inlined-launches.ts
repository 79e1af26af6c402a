/**
 * torch.compile inlines the launch of a user's Triton kernel, so its stack has only the first line of the compiled
 * function. The line as written is found in the sources, while those are still at hand.
 */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { attempt } from '../base/errors.js';
import { isGenerated, originOfSource } from '../symbols/origin.js';
import type { ProcessTrace } from '../trace/process.js';
import { LAUNCH_LINE } from '../trace/properties.js';

/** How Inductor's output introduces a kernel of the user's: the file that defines it, and its name. */
const USERS_KERNEL = /^# Original path: (.+):\d+\n\w+ = async_compile\.triton\('(\w+)'/gm;

function launchesIn(file: string, kernel: string): string[] {
  // As in `kernel[grid](x)` or `wrap_triton(kernel)[grid](x)`.
  const launch = new RegExp(String.raw`^[^#]*\b${kernel}\)?\[`);
  return textOf(file)
    .split('\n')
    .flatMap((line, at) => (launch.test(line) ? `${file}:${at + 1}` : []));
}

function textOf(file: string): string {
  return attempt(() => readFileSync(file, 'utf8'), '');
}

/** A property for each such kernel that is launched on one line only. */
export function* inlinedLaunches(process: ProcessTrace): Generator<[key: string, value: string]> {
  const stacks = Array.from({ length: process.siteCount }, (_, at) => process.site(at + 1).python);
  const named = new Set([...new Set(stacks)].flat().map(({ file }) => file));
  const files = [...named].filter((file) => file.endsWith('.py')).map((file) => resolve(process.info.directory, file));
  const definitions = files.filter(isGenerated).flatMap((file) => [...textOf(file).matchAll(USERS_KERNEL)]);
  const own = files.filter((file) => originOfSource(file) === 'user');
  for (const [kernel, home] of new Map(definitions.map(([, home = '', kernel = '']) => [kernel, home]))) {
    const searched = new Set([resolve(process.info.directory, home), ...own]);
    const [line, other] = [...searched].flatMap((file) => launchesIn(file, kernel));
    if (line && !other && !process.properties.has(LAUNCH_LINE + kernel)) yield [LAUNCH_LINE + kernel, line];
  }
}
