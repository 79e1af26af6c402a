/** Kinds of number in the JSON outputs. Their tags end up in the schemas. */

/**
 * @asType integer
 * @minimum 0
 */
export type UInt = number;

/** @minimum 0 */
export type NonNegative = number;
