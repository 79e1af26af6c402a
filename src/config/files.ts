import { messageOf } from '../api/errors.js';

/** A file system error's cause, without the code and path that Node puts around it. */
export function reasonOf(error: unknown): string {
  return messageOf(error).replace(/^E[A-Z]+: (.+?), \w+.*$/s, '$1');
}
