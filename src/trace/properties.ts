/** What a process's recorded properties say. */
import { basename } from 'node:path';
import type { ProcessTrace } from './process.js';

/** Whether CUDA_LAUNCH_BLOCKING makes each launch wait for its kernel. */
export function launchesBlock({ properties }: ProcessTrace): boolean {
  return properties.get('env.CUDA_LAUNCH_BLOCKING')?.trim() === '1';
}

export function runsPython({ properties }: ProcessTrace): boolean {
  return properties.has('python.version');
}

export const DEVICE_ASSERTION = 'device.assertion';

export interface DeviceAssertion {
  /** As in "main.cu:12". */
  readonly place: string;
  /** Its name or its whole declaration, as the compiler gave it. It need not be a kernel. */
  readonly function: string;
  readonly block: string;
  readonly thread: string;
  readonly condition: string;
}

const ASSERTION_MIDDLE = /: block: \[([\d,]+)\], thread: \[([\d,]+)\] Assertion `/;

/** The first assertion that failed on the device. Its line may have been cut short. */
export function deviceAssertion({ properties }: ProcessTrace): DeviceAssertion | undefined {
  const [head = '', block, thread = '', tail = ''] = (properties.get(DEVICE_ASSERTION) ?? '').split(ASSERTION_MIDDLE);
  const [path = '', ...name] = head.split(': ');
  const [condition = ''] = tail.split('` failed.');
  return block === undefined
    ? undefined
    : { place: basename(path), function: name.join(': '), block, thread, condition };
}

export const LAUNCH_LINE = 'launchLine.';

/** The line that launches this Triton kernel, where torch.compile has inlined that. */
export function launchLine({ properties }: ProcessTrace, kernel: string): { file: string; line: number } | undefined {
  const [, file, line] = /^(.+):(\d+)$/.exec(properties.get(LAUNCH_LINE + kernel) ?? '') ?? [];
  return file === undefined ? undefined : { file, line: Number(line) };
}
