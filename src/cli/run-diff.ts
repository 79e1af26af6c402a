/** The work of `diff`. */
import { diff } from '../diff/diff.js';
import { diffLines } from '../report/diff-text.js';
import { SideSources } from '../report/side-sources.js';
import { jsonLines } from '../report/text.js';
import { openTrace } from '../trace/open.js';
import { statusOf, warnOfLosses, warnOfNoCalls } from './incomplete.js';
import { withProgress } from './progress.js';
import { exitStatus } from './subcommand.js';
import { complain, print } from './terminal.js';

export interface DiffFlags {
  readonly format?: 'text' | 'json';
  readonly only?: readonly string[];
  readonly ignore?: readonly string[];
  readonly allowIncomplete?: boolean;
  readonly verbose?: boolean;
}

/** Returns the exit status. */
export async function runDiff(pathOfA: string, pathOfB: string, flags: DiffFlags): Promise<number> {
  const { only, ignore, verbose, allowIncomplete = false } = flags;
  const [a, b] = [openTrace([pathOfA]), openTrace([pathOfB])];
  const result = await withProgress('Comparing', (onProgress) => diff(a, b, { only, ignore, onProgress }));
  const { summary, differences } = result;
  for (const [side, path] of [
    [summary.a, pathOfA],
    [summary.b, pathOfB],
  ] as const) {
    warnOfLosses(side.losses, path);
    if (side.calls === 0) warnOfNoCalls(path);
  }
  const options = { sourcesOfA: new SideSources(pathOfA, a, b), sources: new SideSources(pathOfB, b, a), verbose };
  print(flags.format === 'json' ? jsonLines(result) : diffLines(result, options));
  // `--allow-incomplete` accepts a comparison of less, and not one that could not be made.
  if (summary.uncompared && differences.length === 0) {
    complain(`cannot compare windows: ${summary.uncompared.join('; ')}`);
    return exitStatus.trouble;
  }
  return statusOf({ found: differences.length > 0, complete: summary.complete, allowIncomplete });
}
