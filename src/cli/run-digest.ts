/** The work of `digest`. */

import { sum } from '../base/collections.js';
import { CutraceError } from '../base/errors.js';
import { counted, formatBytes } from '../base/units.js';
import { type DigestOptions, digestOf } from '../digest/digest.js';
import { type Digest, encodeDigest } from '../digest/format.js';
import { checkWritable, isSameFile, outputPattern, placement, prepareOutput } from '../record/output.js';
import { DIGEST_EXTENSION, isDigestPath } from '../trace/file.js';
import { openTrace } from '../trace/open.js';
import type { Trace } from '../trace/process.js';
import { replaceFile } from '../trace/replace-file.js';
import { warnOfLosses } from './incomplete.js';
import { anonymously, expandInputs, interruptibly } from './node-input.js';
import { accessOf } from './options.js';
import { withLoggedProgress } from './progress.js';
import { replaySettingsOf, type SettingFlags } from './settings.js';
import { inform, warn } from './terminal.js';

export interface DigestFlags extends SettingFlags {
  readonly output: string;
  readonly anonymize?: boolean;
  readonly shared?: boolean;
}

export async function runDigest(patterns: readonly string[], flags: DigestFlags): Promise<void> {
  const settings = replaySettingsOf(flags);
  // Which ranks are absent, and which files are of an earlier job, is for the check that has every node's digest.
  const trace = openTrace(expandInputs(patterns));
  const output = prepareOutput(outputPattern(flags.output, ''), placement().rank, process.pid, accessOf(flags));
  checkWritable(output, 'picture');
  if (trace.processes.some(({ path }) => isSameFile(path, output))) {
    throw new CutraceError(`cannot write ${output}: it is the trace that is being read`);
  }
  const digest = flags.anonymize
    ? await interruptibly(`${output} was not written`, (interruption) =>
        anonymously(trace, interruption, async (copy) => {
          const made = await replay({ ...copy.trace, listed: copy.listed }, settings, copy.files);
          await interruption.look();
          return made;
        }),
      )
    : await replay(trace, settings);
  const bytes = encodeDigest(digest);
  replaceFile(output, (write) => write(bytes), accessOf(flags));

  const results = digest.processes.map(({ result }) => result);
  const calls = counted(
    sum(results, (result) => result.calls),
    'call',
  );
  inform(
    `wrote ${output}: ${calls} of ${counted(results.length, 'process', 'processes')}, ${formatBytes(bytes.length)}`,
  );
  warnOfLosses([...digest.losses, ...results.flatMap(({ losses }) => losses)]);
  if (!isDigestPath(output))
    warn(`in a folder, \`cutrace check\` finds only digests whose names end in ${DIGEST_EXTENSION}`);
}

function replay(trace: Trace, settings: DigestOptions, files?: ReadonlyMap<string, string>): Promise<Digest> {
  return withLoggedProgress('Replaying', (onProgress) => digestOf(trace, { ...settings, onProgress }, files));
}
