/** Options and value parsers that several commands share. */
import { InvalidArgumentError, Option } from 'commander';

export const TRACE_HELP = 'a .cutrace file, a raw file, or a folder of either';

/** The first format is the default. */
export function formatOption(...formats: readonly [string, ...string[]]): Option {
  return new Option('--format <format>', 'output format').choices(formats).default(formats[0]);
}

export function allowIncompleteOption(): Option {
  return new Option('--allow-incomplete', 'exit 0 even if the trace has no calls or lost some');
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

export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(value);
}

export function nonNegativeNumber(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(value)) throw new InvalidArgumentError('Expected a number, 0 or more.');
  return Number(value);
}
