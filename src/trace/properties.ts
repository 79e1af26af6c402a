/** What a process's recorded properties say. */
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

const ASSERTION_LINE = /([^/]*?:\d+): (?:(.*): )?block: \[(.*?)\], thread: \[(.*?)\] Assertion `(.*?)(?:` failed\.|$)/s;

/** The first assertion that failed on the device. */
export function deviceAssertion({ properties }: ProcessTrace): DeviceAssertion | undefined {
  const [, place, name = '', block = '', thread = '', condition = ''] =
    ASSERTION_LINE.exec(properties.get(DEVICE_ASSERTION) ?? '') ?? [];
  return place === undefined ? undefined : { place, function: name, block, thread, condition };
}

export const LAUNCH_LINE = 'launchLine.';

/** The line that launches this Triton kernel, where torch.compile has inlined that. */
export function launchLine({ properties }: ProcessTrace, kernel: string): { file: string; line: number } | undefined {
  const [, file, line] = /^(.+):(\d+)$/.exec(properties.get(LAUNCH_LINE + kernel) ?? '') ?? [];
  return file === undefined ? undefined : { file, line: Number(line) };
}
