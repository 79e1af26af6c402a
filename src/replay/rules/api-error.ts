import { isQuery } from '../../api/names.js';
import { formatBytes } from '../../api/units.js';
import { arg, type Call, outermost } from '../../trace/call.js';
import { OUT_OF_MEMORY, PEER_ACCESS_ALREADY_ENABLED } from '../model/codes.js';
import type { ThreadState } from '../model/contexts.js';
import { inputOf } from '../model/semantics.js';
import type { Step } from '../model/step.js';
import type { Violation } from '../model/violation.js';
import type { Draft, Rule, Scene } from './rule.js';
import { actor, addressIn, capitalised, creation, resultWords } from './words.js';

/** The failure of these is an answer: programs try them and carry on either way. */
const attempts = /^cu(da)?GraphExecUpdate$/;
const allocates = /^cu(Mem(Alloc|HostAlloc|Create)|Array(3D)?Create|MipmappedArrayCreate)/;

function reasonOf(call: Call, violation: Violation): string | undefined {
  if (violation.kind === 'invalid') return violation.why;
  if (violation.kind === 'not-initialised') return 'cuInit has not been called';
  if (violation.kind === 'no-context') return 'the thread has no current context';
  if (violation.kind !== 'unknown-pointer') return undefined;
  const side = violation.use === 'read' ? 'source' : 'destination';
  return `its ${side}, ${addressIn(call, violation.address)}, should be device memory and is in no allocation`;
}

function hintFor(step: Step, reason: string | undefined): string {
  if (step.violations.some(({ kind }) => kind === 'unknown-pointer')) {
    return 'Check the order of the pointers and the direction of the copy; cudaMemcpyDefault infers the direction.';
  }
  return reason
    ? 'Correct that, and check the result of the call.'
    : "Compare the call's arguments with its documentation: `cutrace show` lists them.";
}

function describeFailure(scene: Scene, step: Step): Draft {
  const { call, violations } = step;
  const reason = violations.map((violation) => reasonOf(call, violation)).find(Boolean);
  const resource = violations.flatMap((violation) => (violation.kind === 'invalid' && violation.resource) || [])[0];
  const name = scene.describer.nameOf(call);
  const asks = isQuery(name) || attempts.test(name) || (step.byRuntime && isQuery(call.fn.name) && !call.parent);
  const harmless = asks || call.result === PEER_ACCESS_ALREADY_ENABLED;
  return {
    call,
    severity: harmless ? 'note' : 'warning',
    message: `${capitalised(actor(scene, call))} fails with ${resultWords(call)}${reason ? `: ${reason}` : ''}.`,
    hint: harmless
      ? 'Programs often make this call only to see whether it fails. If so, nothing is wrong.'
      : hintFor(step, reason),
    related: [creation(resource)],
  };
}

function describeShortage(scene: Scene, { call }: Step): Draft {
  const { device, pool, mapped, managed } = scene.model.memory.bytes;
  const size = allocates.test(call.fn.name) ? arg(call, inputOf(call.fn, 'size')) : 0;
  return {
    call,
    message: `${capitalised(actor(scene, call))} runs out of memory${size ? ` asking for ${formatBytes(size)}` : ''}, with ${formatBytes(device + pool + mapped + managed)} of device memory already allocated.`,
    hint: '`cutrace stats` shows memory over time. If the size is absurd, look for a negative or overflowed count.',
  };
}

/** Whether the call is given a null pointer or handle, as a failed allocation or creation leaves behind. */
function isGivenNull({ call, violations }: Step): boolean {
  return (
    violations.some((violation) => violation.kind === 'invalid' && / null/.test(violation.why)) && call.result !== 0
  );
}

export const apiError: Rule = {
  id: 'api-error',
  severity: 'warning',
  summary:
    'A call fails, and no other rule explains it (a note for a query, or for running out of memory and retrying)',
  watch(scene) {
    /** Allocations that ran out of memory, until their thread's next attempt tells whether that was a probe. */
    const shortages = new Map<ThreadState, Draft[]>();
    const lastFailure = new WeakMap<ThreadState, Call>();

    function settle(thread: ThreadState, retried: boolean): void {
      const drafts = shortages.get(thread) ?? [];
      shortages.delete(thread);
      for (const draft of drafts) {
        const hint = 'A later allocation on this thread succeeded, so the program seems to have coped.';
        scene.report(retried ? { ...draft, severity: 'note', hint } : { ...draft, about: [draft.call] });
      }
    }

    return {
      functions: allocates,
      returned({ thread, succeeded }) {
        if (succeeded && shortages.size > 0) settle(thread, true);
      },
      failed(step) {
        const { call, thread } = step;
        // The runtime call around it speaks for a driver call, unless only the driver call's arguments tell why.
        if (call.parent && (!outermost(call).result || (isQuery(call.fn.name) && step.violations.length === 0))) return;
        if (isGivenNull(step)) {
          settle(thread, false);
          if (scene.fold(lastFailure.get(thread), call)) return;
        }
        const waiting = shortages.get(thread) ?? [];
        if (waiting.some((draft) => outermost(draft.call) === call)) return;
        lastFailure.set(thread, call);
        if (call.result !== OUT_OF_MEMORY) scene.report({ ...describeFailure(scene, step), about: [call] });
        else if (waiting.length < 100) shortages.set(thread, [...waiting, describeShortage(scene, step)]);
      },
      finished() {
        for (const thread of [...shortages.keys()]) settle(thread, false);
      },
    };
  },
};
