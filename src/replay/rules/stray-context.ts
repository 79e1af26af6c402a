import type { Call } from '../../trace/call.js';
import type { Context, Step, ThreadState } from '../model/view.js';
import { named, type Rule } from './rule.js';
import { creation, link, nameOf, threadName } from './words.js';

const ownContextHint =
  'The runtime uses whichever context is current, and binds the primary one only where there is none or cudaSetDevice is called. Make your context current first and leave cudaSetDevice out; or use the primary context (cuDevicePrimaryCtxRetain) in place of your own.';

export const strayContext: Rule = {
  id: 'stray-context',
  severity: 'warning',
  summary: "The runtime makes or binds a primary context beside the program's own, or on a device that is never used",
  needs: 'wholeRun',
  needsOnlyKept: true,
  watch(checker) {
    const { contexts } = checker.model;
    /** The runtime's first call that made or bound each primary context. */
    const bindings = new Map<Context, Call>();
    /** The runtime makes a primary context current before it retains it, so before the model knows what it is. */
    const earlyBindings = new WeakMap<ThreadState, Step>();
    const reported = new Set<Context>();
    const own = new Set<Context>();

    /** Whether the primary context is there only because of the runtime. */
    const isRuntimes = ({ device }: Context): boolean => device?.retains === device?.runtimeRetains;

    function reportBeside(primary: Context, call: Call, beside: Context): void {
      if (reported.has(primary)) return;
      reported.add(primary);
      checker.report({
        call,
        message: `${nameOf(checker, call)} makes the runtime use the primary context of device ${primary.device?.ordinal}, beside the program's own context ${beside.id}.`,
        hint: ownContextHint,
        related: [creation(beside, "the program's own context was ")],
      });
    }

    function reportReplaced(primary: Context, { call, thread }: Step, before: Context): void {
      reported.add(primary);
      const pushed = thread.top?.pushed;
      checker.report({
        call,
        message: `${nameOf(checker, call)} replaces the program's own context ${before.id} on ${threadName(call)} with the primary context of device ${primary.device?.ordinal}.`,
        hint: ownContextHint,
        related: [
          pushed === before.created ? undefined : link('switched', `context ${before.id} was pushed here`, pushed),
          creation(before, `context ${before.id} was `),
        ],
      });
    }

    function bound(step: Step, primary: Context): void {
      const { call, context: before } = step;
      if (!bindings.has(primary)) bindings.set(primary, call);
      const beside = [...own].find((context) => context.device === primary.device);
      if (before && own.has(before) && call.fn.name === 'cuCtxSetCurrent') reportReplaced(primary, step, before);
      else if (beside && isRuntimes(primary)) reportBeside(primary, call, beside);
    }

    return {
      functions: named('cuCtxCreate', 'cuCtxSetCurrent', 'cuDevicePrimaryCtxRetain'),
      returned(step) {
        const context = step.succeeded ? contexts.get(step.subject?.handle ?? 0) : undefined;
        const isLivePrimary = context?.kind === 'primary' && !context.ending;
        if (step.byRuntime && isLivePrimary) {
          bound(earlyBindings.get(step.thread) ?? step, context);
          earlyBindings.delete(step.thread);
        } else if (step.byRuntime && step.call.fn.name === 'cuCtxSetCurrent' && context?.kind !== 'created') {
          earlyBindings.set(step.thread, step);
        }
        if (context?.kind !== 'created' || step.call.fn.name !== 'cuCtxCreate') return;
        own.add(context);
        const primary = context.device?.primary;
        const binding = primary && !primary.ending && isRuntimes(primary) && bindings.get(primary);
        if (binding) reportBeside(primary, binding, context);
      },
      ended: (resource) => void (resource.type === 'context' && own.delete(resource as Context)),
      finished() {
        const used = new Set(contexts.all.flatMap((context) => (context.used ? [context.device] : [])));
        for (const [primary, call] of bindings) {
          if (used.size === 0 || used.has(primary.device) || reported.has(primary)) continue;
          checker.report({
            call,
            message: `${nameOf(checker, call)} makes the runtime create a context on device ${primary.device?.ordinal}, which the program never uses.`,
            hint: 'A context takes hundreds of MiB of that device. Call cudaSetDevice on every thread before its first other CUDA call, or hide the device with CUDA_VISIBLE_DEVICES.',
          });
        }
      },
    };
  },
};
