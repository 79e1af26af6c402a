/** Options and value parsers that several commands share. */
import { InvalidArgumentError, Option } from 'commander';
import { type Source, sources } from '../api/sources.js';
import type { IndexRange } from '../report/show.js';
import type { Access } from '../trace/replace-file.js';

export const TRACE_HELP = 'a .cutrace file, a raw file, or a folder of either';

/** The first format is the default. */
export function formatOption(...formats: readonly [string, ...string[]]): Option {
  return new Option('--format <format>', 'output format').choices(formats).default(formats[0]);
}

export function allowIncompleteOption(): Option {
  return new Option('--allow-incomplete', 'exit 0 even if the trace has no calls or lost some');
}

export function anonymizeOption(output = 'trace'): Option {
  return new Option('--anonymize', `keep host names, user names and folders out of the ${output}`);
}

export function sharedOption(): Option {
  return new Option(
    '--shared',
    'let other users read what is written, as far as the umask allows (env: CUTRACE_SHARED=1)',
  );
}

/** The variable is read as the recorder reads it. */
export function isOn(variable: string): boolean {
  return !['', '0'].includes(process.env[variable] ?? '');
}

export function accessOf({ shared }: { readonly shared?: boolean }): Access {
  return shared || isOn('CUTRACE_SHARED') ? 'shared' : 'private';
}

export function processOption(only = 'only'): Option {
  return new Option('--process <name>', `${only} the process with this rank, pid or id`);
}

export function rangeOption(): Option {
  return new Option('--range <first-last>', 'only the calls with these indexes; either end may be left out').argParser(
    indexRange,
  );
}

function indexRange(value: string): IndexRange {
  const [, from, separator, to] = /^(\d*)(-|:|\.\.)?(\d*)$/.exec(value) ?? [];
  const first = Number(from || 0);
  const last = separator ? Number(to || Number.POSITIVE_INFINITY) : first;
  if (!(from || to) || last < first) throw new InvalidArgumentError('Expected an index or a range, as in 100-200.');
  return { first, last };
}

/** The part of `checkOptions` that a replay needs. */
export function replayOptions(): Option[] {
  const noSyncIn = new Option(
    '--no-sync-in <range>',
    'make any synchronising call in this NVTX range an error (repeatable)',
  );
  // Commander would take this for the negation of a --sync-in.
  noSyncIn.negate = false;
  return [
    noSyncIn.argParser(repeated),
    new Option(
      '--stall-threshold <ms>',
      'the total at one site from which a stall is a warning (default: 20)',
    ).argParser(nonNegativeNumber),
    new Option('--config <file>', 'the configuration (default: the nearest cutrace.config.json)'),
    new Option('--no-config', 'read no configuration file'),
  ];
}

/** What decides a check's findings. `settingsOf` reads them. */
export function checkOptions(): Option[] {
  return [
    ...replayOptions(),
    new Option('--rule <id=level>', 'set a rule to off, on, note, warning or error (repeatable)').argParser(
      commaSeparated,
    ),
    new Option('--baseline <file>', 'leave out the findings that this file lists'),
  ];
}

/** For an option that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** For an option that may be given several times, or once with commas. */
export function commaSeparated(value: string, earlier: readonly string[] = []): string[] {
  const items = value.split(',').map((item) => item.trim());
  if (items.includes('')) throw new InvalidArgumentError('Expected one or more names, separated by commas.');
  return [...earlier, ...items];
}

/** Read as the recorder reads them. */
export function sourceNames(value: string, earlier: readonly Source[] = []): Source[] {
  const named = (value.match(/[^,\s]+/g) ?? []).map((name) => {
    const source = sources.find((known) => known === name.toLowerCase());
    if (!source) throw new InvalidArgumentError(`"${name}" is no source. Expected any of ${sources.join(', ')}.`);
    return source;
  });
  return [...earlier, ...named];
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(value);
}

export function nonNegativeNumber(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(value)) throw new InvalidArgumentError('Expected a number, 0 or more.');
  return Number(value);
}
