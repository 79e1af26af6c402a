/** A pattern with `*` and `?`, as the source of a regular expression. */
export function wildcards(pattern: string): string {
  return pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
}
