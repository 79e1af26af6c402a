/** The last passes over a process, as far as the last call that a report shows. */
import type { CallDescriber } from '../../replay/describe.js';
import type { Step, Violation } from '../../replay/model/view.js';
import { Replay } from '../../replay/replay.js';
import type { CallReport } from '../../replay/report-types.js';
import { nounOf } from '../../replay/rules/words.js';
import type { Call } from '../../trace/call.js';
import { CallHasher, type HashedField } from '../hashing/call-hasher.js';
import type { Plan } from '../match/plan.js';
import type { RunMember } from '../match/runs.js';
import { Neighbours } from './neighbours.js';

/** How far past a call its nested calls and its later neighbours are looked for. */
const REACH = 10_000;

export interface ShownCall {
  readonly call: Call;
  /** The driver call that did the work of a runtime call. */
  beneath: Call | undefined;
  /** For a call that was examined: what it was given, and why its outcome is undefined. */
  fields: readonly HashedField[];
  misuse: string | undefined;
}

/** Indices of calls. */
export interface WantedCalls {
  readonly shown: readonly number[];
  /** Those of them that are wanted as the model saw them, which takes much longer to reach. */
  readonly examined: readonly number[];
  /** As `Neighbours` takes it. */
  readonly centre: number | undefined;
}

export class Evidence {
  readonly neighbours: Neighbours | undefined;
  private readonly shownCalls = new Map<number, ShownCall>();

  /** `describer` is that of a whole replay. */
  constructor(
    private readonly plan: Plan,
    private readonly member: RunMember,
    readonly describer: CallDescriber,
    { shown, examined, centre }: WantedCalls,
  ) {
    this.neighbours = centre === undefined ? undefined : new Neighbours(centre);
    if (shown.length > 0 || centre !== undefined) this.collect(new Set(shown), endFor([...shown, centre ?? 0]));
    if (examined.length > 0) this.examine(endFor(examined));
  }

  shownCall(index: number | undefined): ShownCall | undefined {
    return index === undefined ? undefined : this.shownCalls.get(index);
  }

  report({ call, beneath }: ShownCall): CallReport {
    return beneath && !call.parent ? this.describer.describeOutermost(beneath) : this.describer.describe(call);
  }

  private collect(shown: ReadonlySet<number>, end: number): void {
    const { survey } = this.member;
    const policies = this.plan.policiesIn(survey);
    const cursor = survey.process.cursor();
    for (let call = cursor.next(); call; call = cursor.next()) {
      if (call.kind !== 'call') continue;
      if (call.index > end) return;
      if (shown.has(call.index))
        this.shownCalls.set(call.index, { call, beneath: undefined, fields: [], misuse: undefined });
      const outer = this.shownCall(call.parent?.index);
      if (outer) outer.beneath = call;
      const policy = this.neighbours && policies[survey.callSiteOf(call)?.id ?? -1];
      this.neighbours?.add(call, policy !== undefined && !policy.variance);
    }
  }

  private examine(end: number): void {
    const { survey, trace } = this.member;
    const replay = new Replay(survey.process, { trace });
    const hasher = new CallHasher(this.plan, survey, replay.model);
    for (let step = replay.next(); step && step.call.index <= end; step = replay.next()) {
      const { call } = step;
      const policy = hasher.policyOf(survey.callSiteOf(call));
      if (policy) hasher.follow(call, policy);
      const own = this.shownCall(call.index);
      if (own && policy) own.fields = hasher.fieldsOf(step, policy);
      if (step.violations.length === 0) continue;
      for (const shownCall of [own, this.shownCall(call.parent?.index)])
        if (shownCall) shownCall.misuse ??= misuseOf(step);
    }
  }
}

function endFor(indices: readonly number[]): number {
  return indices.reduce((last, index) => Math.max(last, index), 0) + REACH;
}

function misuseOf(step: Step): string | undefined {
  return step.contended ? undefined : step.violations.map(undefinedBy).find(Boolean);
}

/** What a driver makes of these is nothing that a program may rely on, even where those known so far agree. */
function undefinedBy(violation: Violation): string | undefined {
  switch (violation.kind) {
    case 'dead-handle': {
      const { resource } = violation;
      return `uses ${resource.lostWithContext ? `a destroyed context's` : 'a destroyed'} ${nounOf(resource)}`;
    }
    case 'dead-context':
      return violation.named && violation.context.kind !== 'primary' ? 'names a destroyed context' : undefined;
    case 'dead-memory': {
      const { allocation, use } = violation;
      const end = allocation.lostWithContext ? 'died with its context' : 'was already freed';
      return use === 'argument' ? undefined : `${use === 'free' ? 'frees' : 'uses'} ${nounOf(allocation)} that ${end}`;
    }
    case 'in-callback':
      return 'is made inside a host callback';
    default:
      return violation.outcome === 'undefined' ? 'breaks a rule of CUDA' : undefined;
  }
}
