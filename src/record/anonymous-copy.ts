/** What is made from an anonymised trace holds nothing that the trace does not, whatever its fields and words. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { writing } from '../trace/file.js';
import { openTrace } from '../trace/open.js';
import type { Trace } from '../trace/process.js';
import { anonymizer } from './anonymize.js';
import { type PackSettings, pack } from './pack.js';

export interface AnonymousCopy {
  /** Its processes are all in one temporary file. */
  readonly trace: Trace;
  /** By the copy's ids: a name that stands for the file which held the process. Like files get like names. */
  readonly files: ReadonlyMap<string, string>;
  /** Those of `files` that were found in a folder. */
  readonly listed: ReadonlySet<string>;
}

export async function withAnonymousCopy<Result>(
  trace: Trace,
  settings: Pick<PackSettings, 'interruption' | 'onProgress' | 'onWarning'>,
  use: (copy: AnonymousCopy) => Promise<Result>,
): Promise<Result> {
  const members = [...trace.processes, ...(trace.bystanders ?? [])];
  const rewrite = anonymizer(members);
  // The id of one of its processes takes the place of a file's folder.
  const names = new Map(
    members.map(({ path, info }) => [path, join(rewrite(info.id, 'id'), rewrite(basename(path), 'path'))]),
  );
  const files = new Map(members.map(({ path, info }) => [rewrite(info.id, 'id'), names.get(path) ?? '']));
  const listed = new Set([...(trace.listed ?? [])].flatMap((path) => names.get(path) ?? []));
  const folder = writing(tmpdir(), () => mkdtempSync(join(tmpdir(), 'cutrace-anonymous-')));
  try {
    const { path } = await pack(trace, join(folder, 'copy.cutrace'), {
      ...settings,
      anonymize: true,
      access: 'private',
    });
    return await use({ trace: openTrace([path]), files, listed });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
