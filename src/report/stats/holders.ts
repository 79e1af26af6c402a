/** Who holds a process's memory at one call, by source line. */
import { CutraceError } from '../../base/errors.js';
import type { NonNegative, UInt } from '../../base/numbers.js';
import { counted } from '../../base/units.js';
import type { CallDescriber } from '../../replay/describe.js';
import type { HeldKind } from '../../replay/memory/holdings.js';
import { MemoryLedger } from '../../replay/memory/ledger.js';
import { totalsOf } from '../../replay/memory/lines.js';
import { MemorySurvey } from '../../replay/memory/survey.js';
import type { ModelView, Resource, Step } from '../../replay/model/view.js';
import type { Observer } from '../../replay/replay.js';
import type { CallReport } from '../../replay/report-types.js';
import type { StepFinder } from '../../replay/steps/finder.js';
import { isWork } from '../../replay/steps/markers.js';
import type { Frame } from '../../symbols/frame.js';
import { type Call, isKept, outermost } from '../../trace/call.js';
import { runsPython } from '../../trace/properties.js';
import type { MemoryUse } from './memory.js';

/** A number is a call's index. */
export type Moment = 'peak' | 'end' | number;

export interface HolderStats {
  readonly location: Frame | null;
  /** Of the stacks through that line, the one that holds the most. Innermost first. */
  readonly stack: readonly Frame[];
  readonly kind: HeldKind;
  /** 0 for pinned memory. */
  readonly device: UInt;
  readonly bytes: UInt;
  readonly count: UInt;
  /** What `count` counts: an allocator's blocks, or the driver's allocations. */
  readonly unit: 'block' | 'allocation';
  /** Present if what the line holds has been rising from step to step. */
  readonly bytesPerStep?: NonNegative;
}

export interface MemoryHolders {
  readonly at: 'peak' | 'end' | 'index';
  /** The figures are those after this call. Null if the process made none. */
  readonly call: CallReport | null;
  /** What the lines hold. */
  readonly allocated: MemoryUse;
  /** That, and what allocators have got from CUDA and not handed out. */
  readonly reserved: MemoryUse;
  /** The part of device memory that is an allocator's: PyTorch's `memory_allocated` and `memory_reserved`. */
  readonly blocks: { readonly allocated: UInt; readonly reserved: UInt };
  /** Present if PyTorch's allocator ran and the trace lacks its blocks. A segment then goes to the line that needed it. */
  readonly lacksBlocks?: true;
  /** The largest first. */
  readonly lines: readonly HolderStats[];
}

/** Watches one replay to find the call that a moment stands for. */
export class MomentFinder implements Observer {
  readonly #ledger: MemoryLedger;
  readonly #peak;
  /** The latest call from each site. */
  readonly #latest: (Call | undefined)[] = [];
  #calls = 0;
  #call: Call | undefined = undefined;
  /** The first index at which a window begins, or resumes, after the moment. */
  #nextWhole: number | undefined = undefined;

  constructor(
    private readonly moment: Moment,
    private readonly model: () => ModelView,
  ) {
    this.#ledger = new MemoryLedger(model);
    this.#peak = this.#ledger.highWater();
  }

  entered(step: Step): void {
    const { call } = step;
    this.#ledger.entered(step);
    this.#latest[call.site] = call;
    this.#calls = call.index + 1;
    // A runtime call has its effect through the calls beneath it.
    if (call.index === this.moment || outermost(call).index === this.moment) this.#call = call;
    if (this.#call && !isKept(call)) this.#nextWhole ??= call.index;
  }

  returned(step: Step): void {
    this.#ledger.returned(step);
  }

  ended(resource: Resource): void {
    this.#ledger.ended(resource);
  }

  holders(describer: CallDescriber, finder: StepFinder): MemoryHolders {
    const survey = new MemorySurvey(describer.process, finder).advanceTo(this.#indexIn(describer));
    const { balances } = survey.ledger.statement();
    const blocks = totalsOf(
      balances.filter(({ account }) => account.unit === 'block'),
      ['device'],
    );
    const use = (part: (totals: ReturnType<typeof totalsOf>) => number): MemoryUse => {
      const of = (kind: HeldKind): number => part(totalsOf(balances, [kind]));
      return { device: of('device'), managed: of('managed'), pinned: of('pinned') };
    };
    const { areExpected, exist } = this.model().blocks;
    return {
      at: typeof this.moment === 'number' ? 'index' : this.moment,
      call: survey.call ? describer.describeOutermost(survey.call) : null,
      allocated: use(({ held }) => held),
      reserved: use(({ held, cached }) => held + cached),
      blocks: { allocated: blocks.held, reserved: blocks.held + blocks.cached },
      ...(areExpected && !exist && { lacksBlocks: true }),
      lines: survey.lines().map((line) => {
        const { account, bytes, count, growth } = line;
        const { location, stack } = describer.placeOf(account.site);
        const { kind, device, unit } = account;
        return {
          location,
          stack,
          kind,
          device,
          bytes,
          count,
          unit,
          ...(growth?.bytesPerStep !== undefined && { bytesPerStep: growth.bytesPerStep }),
        };
      }),
    };
  }

  #indexIn(describer: CallDescriber): number {
    const { moment } = this;
    if (typeof moment === 'number') {
      if (this.#call && !isKept(this.#call)) return this.#call.index;
      if (this.#call) {
        const next = this.#nextWhole === undefined ? '' : `; the next call inside it is ${this.#nextWhole}`;
        throw new CutraceError(`call ${moment} is from outside the window, so what was held then is not known${next}`);
      }
      const has = `process ${describer.process.info.pid} has ${counted(this.#calls, 'call')}`;
      throw new CutraceError(`there is no call ${moment}: ${has}, numbered from 0`);
    }
    const peak = moment === 'peak' ? this.#ledger.statement(this.#peak).call : undefined;
    return peak && this.#peak.bytes > 0 ? peak.index : this.#endIn(describer);
  }

  /** The program's last call, before the runtime clears away what it left. Python does that as each function returns. */
  #endIn({ process, stacks }: CallDescriber): number {
    const isPrograms = (call: Call): boolean =>
      runsPython(process)
        ? process.site(call.site).python.length > 0 && (isWork(call) || call.fn.traits.allocates === true)
        : stacks.isUsers(call.site);
    const calls = this.#latest.filter((call) => call !== undefined).sort((a, b) => b.index - a.index);
    return calls.find(isPrograms)?.index ?? this.#calls - 1;
  }
}
