/** A failure that the user can mend. Its message is one plain line that names the cause. */
export class CutraceError extends Error {
  override readonly name = 'CutraceError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
