import { Command, type Option } from 'commander';

export const exitStatus = { ok: 0, found: 1, trouble: 2 } as const;

export interface SubcommandSpec {
  readonly name: string;
  /** A phrase, for the list of commands. */
  readonly summary: string;
  /** For the command's own help; the summary by default. */
  readonly description?: string;
  /** Whole command lines. */
  readonly examples: readonly [string, ...string[]];
  /** The exit status after bad usage or a thrown error. */
  readonly failureStatus?: number;
}

/**
 * A command of cutrace's. Its action imports heavy modules when it runs, sets `process.exitCode` for a verdict, and
 * throws `CutraceError` to fail.
 */
export class Subcommand extends Command {
  readonly failureStatus: number;

  constructor({ name, summary, description, examples, failureStatus }: SubcommandSpec) {
    super(name);
    this.failureStatus = failureStatus ?? exitStatus.trouble;
    this.summary(summary);
    this.description(description ?? `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`);
    this.addHelpText('after', examplesHelp(examples));
  }

  addOptions(options: readonly Option[]): this {
    for (const option of options) this.addOption(option);
    return this;
  }
}

export function examplesHelp(examples: readonly string[]): string {
  return [examples.length > 1 ? '\nExamples:' : '\nExample:', ...examples.map((line) => `  $ ${line}`)].join('\n');
}
