/** How every report words a call, a frame, a thread and a process. */
import { basename } from 'node:path';
import { counted } from '../api/units.js';
import type { ArgValue, CallReport, ProcessRef } from '../replay/report-types.js';
import type { Frame } from '../symbols/frame.js';
import { shortenName } from '../symbols/names.js';
import type { Sources } from './sources.js';
import { bold, red, type Text, yellow } from './text.js';

const MAX_ROWS = 4;
const successes = ['CUDA_SUCCESS', 'cudaSuccess'];
const notReady = ['CUDA_ERROR_NOT_READY', 'cudaErrorNotReady'];

/** The function as the user wrote it. */
export function nameOf(call: CallReport): string {
  return call.via ?? call.function;
}

/** The function, and the kernel if it launched one. */
export function formatBrief(call: CallReport): string {
  return call.kernel ? `${nameOf(call)} of ${shortenName(call.kernel)}` : nameOf(call);
}

/** As in `cuMemFree(dptr=0x7f3a00000000) = CUDA_SUCCESS`. */
export function formatCall(call: CallReport): Text {
  const kernel = call.kernel ? [shortenName(call.kernel)] : [];
  const args = [...kernel, ...formatFields(call.args)].join(', ');
  return [bold(call.function), `(${args}) `, formatResult(call), call.via ? ` via ${call.via}` : ''];
}

function formatFields(fields: CallReport['args']): string[] {
  return Object.entries(fields).map(([name, value]) => `${name}=${formatValue(value)}`);
}

function formatValue(value: ArgValue): string {
  if (value === null) return '?';
  if (typeof value !== 'object') return String(value);
  const rows = value.slice(0, MAX_ROWS).map((row) => `{${formatFields(row).join(', ')}}`);
  if (value.length > MAX_ROWS) rows.push(`${value.length - MAX_ROWS} more`);
  return `[${rows.join(', ')}]`;
}

function formatResult({ result, repeats }: CallReport): Text {
  if (result === null) return yellow('did not return');
  const name = successes.includes(result) || notReady.includes(result) ? result : red(result);
  return ['= ', name, repeats ? ` (and ${counted(repeats, 'repeat')})` : ''];
}

/** As in "train.cu:42", or without debug information, "app+0x1a2b". */
export function formatPlace(frame: Frame | null, sources?: Sources): string {
  if (frame?.file) return `${sources?.path(frame.file) ?? frame.file}${frame.line ? `:${frame.line}` : ''}`;
  if (frame?.module) return `${basename(frame.module)}${frame.offset ? `+${frame.offset}` : ''}`;
  return frame?.offset ?? 'unknown location';
}

/** As in "train.cu:42 in step". */
export function formatFrame(frame: Frame | null, sources?: Sources): string {
  return `${formatPlace(frame, sources)}${frame?.function ? ` in ${shortenName(frame.function)}` : ''}`;
}

export function formatThread({ thread, threadName }: Pick<CallReport, 'thread' | 'threadName'>): string {
  return threadName ? `thread ${thread} "${threadName}"` : `thread ${thread}`;
}

export function formatProcess({ rank, pid, host }: ProcessRef): string {
  const where = host ? `pid ${pid} on ${host}` : `pid ${pid}`;
  return rank === null ? where : `rank ${rank} (${where})`;
}

/** As in `call 12, thread 2 "loader", context 1, in range step > forward`. */
export function formatCircumstances(call: CallReport, withProcess: boolean): string {
  return [
    withProcess && formatProcess(call.process),
    `call ${call.index}`,
    formatThread(call),
    call.context === null ? 'no context' : `context ${call.context}`,
    call.ranges?.length && `in range ${call.ranges.join(' > ')}`,
  ]
    .filter(Boolean)
    .join(', ');
}
