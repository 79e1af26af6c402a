import type { EntryPoint } from './table.js';

/** Whether a success shows that the job still works, rather than waits or winds up. */
export function isProgress({ domain, traits, params }: Pick<EntryPoint, 'domain' | 'traits' | 'params'>): boolean {
  const idles = traits.query || traits.lastError || traits.setsThreadState || traits.teardown;
  return !domain.forwards && !idles && !params.some(({ role }) => role === 'destroyed');
}
