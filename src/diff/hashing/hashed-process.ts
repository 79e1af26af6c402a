/** The second pass over a process: it is checked, and each of its calls is reduced to what will be compared. */

import { obtain } from '../../base/collections.js';
import { type CheckSettings, ProcessCheck, type ProcessResult } from '../../replay/check-process.js';
import type { CallDescriber } from '../../replay/describe.js';
import { MemoryLedger } from '../../replay/memory/ledger.js';
import { waitKindOf } from '../../replay/model/blocking.js';
import type { Step } from '../../replay/model/view.js';
import { MIN_STALL_NS, stallThresholdNs } from '../../replay/rules/stalls/thresholds.js';
import { NO_RESULT } from '../../trace/call.js';
import type { Trace } from '../../trace/process.js';
import type { PeakOfRun } from '../compare/holders.js';
import { mix } from '../hash.js';
import type { ComparePolicy, Plan } from '../match/plan.js';
import type { CallSite } from '../survey/call-site.js';
import type { Survey } from '../survey/survey.js';
import { CallHasher } from './call-hasher.js';
import { Durations } from './durations.js';
import { HashLog, type SpillStore } from './hash-log.js';
import { Predecessors } from './predecessors.js';

/** Calls with the same inputs and outcome. */
export interface OutcomeCount {
  readonly callSite: CallSite;
  /** Of the first. */
  readonly index: number;
  count: number;
}

/** Bounds the memory of `outcomesByInput`. A program has a few thousand. */
const MOST_INPUT_HASHES = 1 << 16;

export interface HashOptions {
  readonly trace: Trace;
  readonly store: SpillStore;
  readonly settings: CheckSettings;
  /** By group id, the fields that are not compared. */
  readonly drift: ReadonlyMap<number, ReadonlySet<string>>;
  readonly onProgress: (fraction: number) => void;
}

export class HashedProcess {
  /** By call site id. */
  readonly policies: readonly (ComparePolicy | undefined)[];
  /** By matched thread id. */
  readonly hashLogs: readonly HashLog[];
  /** By group id: a checksum of its calls that ignores their order. */
  readonly sums: Int32Array;
  readonly durations: (Durations | undefined)[] = [];
  /** For groups whose counts vary: by function and inputs, the outcomes that they had. */
  readonly outcomesByInput = new Map<number, Map<number, OutcomeCount>>();
  readonly predecessors = new Predecessors();
  readonly check: ProcessResult;
  readonly describer: CallDescriber;
  readonly memory: PeakOfRun;
  private readonly hasher: CallHasher;
  private readonly drift: HashOptions['drift'];

  constructor(
    plan: Plan,
    readonly survey: Survey,
    { trace, store, settings, drift, onProgress }: HashOptions,
  ) {
    this.drift = drift;
    const ledger = new MemoryLedger(() => check.replay.model);
    const peak = ledger.highWater();
    const check: ProcessCheck = new ProcessCheck(trace, survey.process, settings, {
      entered: (step) => {
        ledger.entered(step);
        this.add(step);
      },
      returned: (step) => ledger.returned(step),
      ended: (resource) => ledger.ended(resource),
    });
    this.hasher = new CallHasher(plan, survey, check.replay.model);
    this.describer = check.describer;
    this.policies = this.hasher.policies;
    this.hashLogs = plan.matchedThreads.map(() => new HashLog(store));
    this.sums = new Int32Array(plan.policies.length);
    this.check = check.finish(onProgress);
    this.memory = {
      describer: this.describer,
      accounts: ledger.accounts,
      peak: ledger.statement(peak),
      hasBlocks: check.replay.model.blocks.exist,
    };
  }

  private add(step: Step): void {
    const { call } = step;
    const { hasher, sums } = this;
    const callSite = this.survey.callSiteOf(call);
    const policy = hasher.policyOf(callSite);
    if (!callSite || !policy || call.result === call.fn.domain.notReady) return;
    const { group, variance, matchedThread } = policy;
    hasher.follow(call, policy);
    const drifting = this.drift.size > 0 && this.drift.get(group.id);
    const inputs = drifting ? hasher.inputsWithout(drifting, step, policy) : hasher.inputsOf(step, policy);
    const outcome = hasher.outcomeOf(call, policy);
    if (!call.fn.domain.forwards && call.result !== NO_RESULT) this.time(step, callSite, group.id);
    if (variance) {
      this.countOutcome(mix(group.nameHash, inputs), outcome, callSite, call.index);
      return;
    }
    const inputHash = mix(group.id, inputs);
    this.hashLogs[matchedThread.id]?.push(inputHash, outcome, callSite.id, call.index);
    sums[group.id] = (sums[group.id] ?? 0) + mix(inputHash, outcome);
    if (!matchedThread.sequential && !call.parent) this.predecessors.add(call.thread.id, group.id);
  }

  private countOutcome(inputHash: number, outcome: number, callSite: CallSite, index: number): void {
    if (this.outcomesByInput.size >= MOST_INPUT_HASHES && !this.outcomesByInput.has(inputHash)) return;
    const outcomes = obtain(this.outcomesByInput, inputHash, () => new Map<number, OutcomeCount>());
    obtain(outcomes, outcome, () => ({ callSite, index, count: 0 })).count++;
  }

  private time(step: Step, callSite: CallSite, group: number): void {
    const { index, start, end } = step.call;
    this.durations[group] ??= new Durations();
    this.durations[group].add(index, end - start, end - start >= MIN_STALL_NS && seemsToWait(step, callSite));
  }
}

/** Unlike a stall, this asks for no reason that the model knows, since a new driver may wait where others did not. */
function seemsToWait(step: Step, { first, caller }: CallSite): boolean {
  const { call, home, subject } = step;
  const kind = waitKindOf(step, call.index === first.index);
  // A library can take any time to unpack, and reaches no context until one of its kernels is wanted.
  if (caller.byLibrary && call.fn.traits.loads === 'library') return false;
  const hasWork = ((subject?.context ?? home)?.busy.size ?? 0) > 0;
  return hasWork && call.end - call.start > stallThresholdNs(step, kind, caller.byLibrary);
}
