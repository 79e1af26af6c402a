/** What a process's recorded properties say. */
import type { ProcessTrace } from './process.js';

/** Whether CUDA_LAUNCH_BLOCKING makes each launch wait for its kernel. */
export function launchesBlock({ properties }: ProcessTrace): boolean {
  return properties.get('env.CUDA_LAUNCH_BLOCKING')?.trim() === '1';
}

export function runsPython({ properties }: ProcessTrace): boolean {
  return properties.has('python.version');
}
