/** The second pass over a process: it is checked, and each of its calls is reduced to what will be compared. */

import { obtain } from '../../base/collections.js';
import { type CheckSettings, ProcessCheck, type ProcessResult } from '../../replay/check-process.js';
import type { CallDescriber } from '../../replay/describe.js';
import { patienceFor, SHORTEST_STALL_NS, waitKindOf } from '../../replay/model/blocking.js';
import { NOT_READY } from '../../replay/model/codes.js';
import type { Step } from '../../replay/model/view.js';
import { NO_RESULT } from '../../trace/call.js';
import type { Trace } from '../../trace/process.js';
import { Successions } from '../compare/swaps.js';
import { mix } from '../hash.js';
import type { Plan, Treatment } from '../match/plan.js';
import type { Source, Survey } from '../survey/survey.js';
import { Signer } from './call-hasher.js';
import { Durations } from './durations.js';
import { type Shelf, Tape } from './hash-log.js';

/** Calls that are alike. */
export interface Sighting {
  readonly source: Source;
  /** Of the first. */
  readonly index: number;
  count: number;
}

/** Questions beyond this many are not remembered. A program has a few thousand. */
const MOST_QUESTIONS = 1 << 16;

export interface DigestOptions {
  readonly trace: Trace;
  readonly shelf: Shelf;
  readonly settings: CheckSettings;
  readonly onProgress: (fraction: number) => void;
}

export class Digest {
  /** By source id. */
  readonly treatments: readonly (Treatment | undefined)[];
  /** By strand id. */
  readonly tapes: readonly Tape[];
  /** By place id: a checksum of its calls that ignores their order. */
  readonly sums: Int32Array;
  readonly durations: (Durations | undefined)[] = [];
  /** For places with slack: by function and inputs, the outcomes that they had. */
  readonly answers = new Map<number, Map<number, Sighting>>();
  readonly successions = new Successions();
  readonly check: ProcessResult;
  readonly describer: CallDescriber;
  private readonly signer: Signer;

  constructor(
    plan: Plan,
    readonly survey: Survey,
    { trace, shelf, settings, onProgress }: DigestOptions,
  ) {
    const check = new ProcessCheck(trace, survey.process, settings, { entered: (step) => this.add(step) });
    this.signer = new Signer(plan, survey, check.replay.model);
    this.describer = check.describer;
    this.treatments = this.signer.treatments;
    this.tapes = plan.strands.map(() => new Tape(shelf));
    this.sums = new Int32Array(plan.treatments.length);
    this.check = check.finish(onProgress);
  }

  private add(step: Step): void {
    const { call } = step;
    const { signer, sums } = this;
    const source = this.survey.sourceOf(call);
    const treatment = signer.treatmentOf(source);
    if (!source || !treatment || call.result === NOT_READY) return;
    const { place, slack, strand } = treatment;
    signer.follow(call, treatment);
    const inputs = signer.inputsOf(step, treatment);
    const outcome = signer.outcomeOf(call, treatment);
    if (!call.fn.domain.forwards && call.result !== NO_RESULT) this.time(step, source, place.id);
    if (slack) {
      this.remember(mix(place.nameHash, inputs), outcome, source, call.index);
      return;
    }
    const question = mix(place.id, inputs);
    this.tapes[strand.id]?.push(question, outcome, source.id, call.index);
    sums[place.id] = (sums[place.id] ?? 0) + mix(question, outcome);
    if (!strand.sequential && treatment.ordered && !call.parent) this.successions.add(call.thread.id, place.id);
  }

  private remember(question: number, outcome: number, source: Source, index: number): void {
    if (this.answers.size >= MOST_QUESTIONS && !this.answers.has(question)) return;
    const outcomes = obtain(this.answers, question, () => new Map<number, Sighting>());
    obtain(outcomes, outcome, () => ({ source, index, count: 0 })).count++;
  }

  private time(step: Step, source: Source, place: number): void {
    const { index, start, end } = step.call;
    this.durations[place] ??= new Durations();
    this.durations[place].add(index, end - start, end - start >= SHORTEST_STALL_NS && seemsToWait(step, source));
  }
}

/** Unlike a stall, this asks for no reason that the model knows, since a new driver may wait where others did not. */
function seemsToWait(step: Step, { first, caller }: Source): boolean {
  const { call, home, subject } = step;
  const kind = waitKindOf(step, call.index === first.index);
  const hasWork = ((subject?.context ?? home)?.busy.size ?? 0) > 0;
  return hasWork && call.end - call.start > patienceFor(step, kind, caller.byLibrary);
}
