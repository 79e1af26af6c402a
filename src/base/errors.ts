import { getSystemErrorMap } from 'node:util';

/** A failure that the user can mend. Its message is one plain line that names the cause. */
export class CutraceError extends Error {
  override readonly name = 'CutraceError';
}

/** One that calls for an exit status of its own. */
export class StatusError extends CutraceError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Like `messageOf`, but a system error's cause comes without the code and path that Node puts around it. */
export function reasonOf(error: unknown): string {
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

export function attempt<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
