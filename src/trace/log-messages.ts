/** What the driver logged during calls. */
import { groupBy } from '../base/collections.js';
import type { Call } from './call.js';

/** `LogMessage` in trace.proto says which calls it holds for. */
export interface LogMessage {
  readonly time: number;
  readonly tid: number;
  /** A function's id. */
  readonly function: number;
  readonly result: number;
  readonly text: string;
}

const keyOf = (tid: number, fn: number, result: number) => `${tid} ${fn} ${result}`;

/** Returns a function that gives the lines which were logged during a call. */
export function loggedDuring(messages: readonly LogMessage[]): (call: Call) => string[] {
  if (messages.length === 0) return () => [];
  const key = (message: LogMessage) => keyOf(message.tid, message.function, message.result);
  const series = new Map(groupBy(messages, key).map((group) => [key(group[0]), group]));
  return ({ thread, fn, result, start, end }) => {
    const latest = series.get(keyOf(thread.tid, fn.id, result))?.findLast(({ time }) => time <= end);
    // The recorder does not say when a call that succeeds has no message.
    if (!latest || (result === 0 && latest.time < start)) return [];
    return latest.text.split('\n').filter(Boolean);
  };
}
