import type { Step } from '../model/view.js';

/**
 * Whether a failure that the model has no reason for can be put down to the current context, as its result suggests.
 * Not where the call names a context itself, may be a probe, or is one that the runtime tries again.
 */
export function isRefusedUnforeseen({ call: { fn }, violations, byRuntime }: Step): boolean {
  if (fn.domain.forwards || byRuntime || violations.length > 0) return false;
  const mayProbe = fn.traits.query && !fn.traits.needsContext;
  return !mayProbe && !fn.params.some(({ type }) => type === 'context' || type === 'greenContext');
}
