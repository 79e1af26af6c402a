/** The last pass over a process, as far as the last call that a report shows: those calls, as the model saw them. */
import { CallDescriber } from '../replay/describe.js';
import { NOT_READY } from '../replay/model/codes.js';
import type { Step } from '../replay/model/step.js';
import type { Violation } from '../replay/model/violation.js';
import { Replay } from '../replay/replay.js';
import type { CallReport } from '../replay/report-types.js';
import { nounOf } from '../replay/rules/words.js';
import type { Call } from '../trace/call.js';
import type { Trace } from '../trace/process.js';
import { obtain } from './collections.js';
import type { Plan } from './plan.js';
import { type Field, Signer } from './signer.js';
import type { Survey } from './survey.js';

/** How many neighbours a call is shown with, on each side. */
export const NEIGHBOURS = 3;
/** How many later ones it takes to see which of them pair up, and how far past the call they are looked for. */
const LATER_NEIGHBOURS = 16;
const NEIGHBOUR_DISTANCE = 10_000;

export interface Exhibit {
  readonly call: Call;
  readonly fields: readonly Field[];
  /** Why its outcome is undefined. */
  misuse: string | undefined;
}

export interface Neighbourhood {
  readonly before: readonly Call[];
  /** Beginning with the call itself, or with the one that came next. */
  readonly from: Call[];
}

export interface Wanted {
  readonly calls: readonly number[];
  /** The call whose neighbours are wanted. One that is not whole stands for the point just after a call. */
  readonly centre: number | undefined;
}

export class Evidence {
  readonly describer: CallDescriber;
  neighbourhood: Neighbourhood | undefined = undefined;
  private readonly exhibits = new Map<number, Exhibit>();
  /** The driver call that did the work of a runtime call, by the index of that. */
  private readonly beneath = new Map<number, Call>();
  private readonly signer: Signer;
  /** By thread id. */
  private readonly latest = new Map<number, Call[]>();
  private thread: number | undefined = undefined;

  constructor(
    plan: Plan,
    private readonly survey: Survey,
    trace: Trace,
    { calls, centre }: Wanted,
  ) {
    const replay = new Replay(survey.process, { trace });
    this.describer = new CallDescriber(survey.process, replay.model.contexts);
    this.signer = new Signer(plan, survey, replay.model);
    const wanted = new Set(calls);
    const last = calls.reduce((most, index) => Math.max(most, index), centre ?? -1);
    const end = last < 0 ? last : last + NEIGHBOUR_DISTANCE;
    for (let step = end < 0 ? undefined : replay.next(); step && step.call.index <= end; step = replay.next()) {
      this.see(step, wanted.has(step.call.index), centre);
    }
  }

  exhibit(index: number | undefined): Exhibit | undefined {
    return index === undefined ? undefined : this.exhibits.get(index);
  }

  report(call: Call): CallReport {
    const inner = this.beneath.get(call.index);
    return inner && !call.parent ? this.describer.describeOutermost(inner) : this.describer.describe(call);
  }

  private see(step: Step, wanted: boolean, centre: number | undefined): void {
    const { call } = step;
    const treatment = this.signer.treatmentOf(this.survey.sourceOf(call));
    if (treatment && call.result !== NOT_READY) this.signer.follow(call, treatment);
    if (wanted) {
      const fields = treatment ? this.signer.fieldsOf(step, treatment) : [];
      this.exhibits.set(call.index, { call, fields, misuse: misuseOf(step) });
    }
    const outer = call.parent && this.exhibits.get(call.parent.index);
    if (outer) {
      outer.misuse ??= misuseOf(step);
      this.beneath.set(outer.call.index, call);
    }
    if (centre !== undefined) this.gather(call, centre, treatment !== undefined && !treatment.slack);
  }

  /** A runtime call's place among the neighbours is taken by the last driver call beneath it, which knows more. */
  private gather(call: Call, centre: number, compared: boolean): void {
    const { neighbourhood } = this;
    const calls = neighbourhood ? neighbourhood.from : obtain(this.latest, call.thread.id, () => []);
    if (neighbourhood && call.thread.id !== this.thread) return;
    const previous = calls.at(-1);
    const continues = call.parent !== undefined && (previous === call.parent || previous?.parent === call.parent);
    const isCentre = call.index === Math.floor(centre);
    const holdsCentre = previous !== undefined && previous.index === centre && previous.parent !== undefined;
    if (!isCentre && (!compared || (call.parent && (!continues || holdsCentre)))) return;
    if (continues) calls.pop();
    if (calls.length <= LATER_NEIGHBOURS || !neighbourhood) calls.push(call);
    if (neighbourhood) return;
    if (calls.length > NEIGHBOURS + 1) calls.shift();
    if (!isCentre) return;
    this.thread = call.thread.id;
    const from = call.index === centre ? calls.splice(-1) : [];
    this.neighbourhood = { before: calls.slice(-NEIGHBOURS), from };
  }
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
