/** The findings that a project already knows of, so that only new ones fail. */
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { CutraceError, messageOf, reasonOf } from '../base/errors.js';
import { type Finding, SCHEMA_VERSION, type Severity } from '../replay/report-types.js';
import { type JsonValue, readJsonFile } from './json-file.js';
import { severities } from './levels.js';

export interface BaselineFile {
  readonly schemaVersion?: typeof SCHEMA_VERSION;
  readonly findings: readonly BaselineEntry[];
}

export interface BaselineEntry {
  /** The list of rules can grow. */
  readonly rule?: string;
  /** A graver finding is new. */
  readonly severity?: Severity;
  readonly fingerprint: string;
  /** For people to read. */
  readonly call?: string;
  /** For people to read. */
  readonly file?: string;
}

export interface KnownFinding {
  readonly rule?: string | undefined;
  readonly fingerprint: string;
  readonly severity: Severity;
}

export type Baseline = readonly KnownFinding[];

/** The JSON of a check also serves as a baseline. */
export function readBaseline(path: string): Baseline {
  const root = readJsonFile(path, 'baseline');
  if (!root) throw new CutraceError(`the baseline ${path} is empty; --write-baseline makes one`);
  const members = root.members();
  const version = members.get('schemaVersion');
  if (version && version.amount() > SCHEMA_VERSION) version.fail('a newer cutrace wrote this baseline; upgrade');
  const findings = members.get('findings') ?? root.fail('a baseline needs "findings"; --write-baseline makes one');
  return findings.items().map(readKnownFinding);
}

function readKnownFinding(item: JsonValue): KnownFinding {
  const members = item.members();
  return {
    rule: members.get('rule')?.string(),
    fingerprint: members.get('fingerprint')?.string().trim() ?? item.fail('a finding needs a "fingerprint"'),
    severity: members.get('severity')?.oneOf('severity', severities) ?? 'error',
  };
}

/** Replaces an earlier baseline at once, and nothing else at all. */
export function writeBaseline(path: string, findings: readonly Finding[]): void {
  const known = findings.map(entryOf).sort((a, b) => (a.rule + a.fingerprint < b.rule + b.fingerprint ? -1 : 1));
  const file: BaselineFile = { schemaVersion: SCHEMA_VERSION, findings: known };
  const draft = `${path}.${process.pid}.tmp`;
  try {
    refuseOtherFile(path);
    writeFileSync(draft, `${JSON.stringify(file, null, 2)}\n`);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new CutraceError(`cannot write the baseline ${path}: ${reasonOf(error)}`);
  }
}

/** Nothing here changes from run to run, so the file changes only when the findings do. */
function entryOf({ rule, severity, fingerprint, call }: Finding) {
  const file = call.location?.file ?? call.location?.module;
  return { rule, severity, fingerprint, call: call.via ?? call.function, file: file ? basename(file) : undefined };
}

function refuseOtherFile(path: string): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (!existing) return;
  if (!existing.isFile()) throw new CutraceError('it is not a regular file');
  try {
    if (existing.size > 0) readBaseline(path);
  } catch (error) {
    throw new CutraceError(`the file exists and is not a baseline (${messageOf(error)})`);
  }
}
