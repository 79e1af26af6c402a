/**
 * Which grid ids a launch can have had. A GPU dump gives the id, and launches with the same parameters differ in nothing
 * else. The driver counts launches from 1, failed ones too, and the memsets and copies that it runs as kernels. A graph's
 * nodes get theirs when it is instantiated, and keep them in every launch.
 */
import { sum } from '../../../base/collections.js';
import { arg, type Call } from '../../../trace/call.js';
import { fieldOf, inputOf } from '../../../trace/params.js';
import type { ProcessTrace } from '../../../trace/process.js';
import {
  type Context,
  type Graph,
  isGraph,
  type Resource,
  type Step,
  type Transfer,
  type Work,
} from '../../model/view.js';
import type { Checker, Watcher } from '../rule.js';
import type { Candidate } from './candidates.js';

type Range = readonly [least: number, most: number];
type Nodes = Graph['running'];

const NONE: Range = [0, 0];
const ONE: Range = [1, 1];
const MAYBE_ONE: Range = [0, 1];
const TRANSFER: Range = [0, 3];
const ANY: Range = [0, Number.POSITIVE_INFINITY];

/** The largest transfer that was measured. */
const MEASURED_BYTES = 128 << 20;

/** How many ids a transfer of one row takes with driver 580 on an H100. */
function measuredIds({ from, to, bytes }: Transfer): Range {
  if (bytes === 0) return NONE;
  if (bytes > MEASURED_BYTES) return TRANSFER;
  if (from === undefined) return to !== 'device' ? MAYBE_ONE : bytes <= 512 ? NONE : bytes > 4096 ? ONE : MAYBE_ONE;
  if (from === 'device' && to === 'device') return bytes <= 4096 ? ONE : [1, 2];
  const other = from === 'device' ? to : to === 'device' ? from : undefined;
  return other === 'pinned' || other === 'pageable' ? NONE : TRANSFER;
}

function isAsMeasured({ properties, devices: [device, other] }: ProcessTrace): boolean {
  const isHopper = device?.attributes.get('COMPUTE_CAPABILITY_MAJOR') === 9;
  return isHopper && !other && Number.parseInt(properties.get('driver.version') ?? '', 10) === 580;
}

/** Nodes that were captured from one stream are numbered in that order. Any others may be numbered in any. */
function isLine(nodes: Nodes): boolean {
  const streamOf = ({ fn, args }: Call) =>
    fn.traits.node || fn.traits.addsNode ? undefined : args[inputOf(fn, 'stream')];
  const streams = new Set(nodes.map(({ call }) => streamOf(call)));
  return streams.size === 1 && !streams.has(undefined);
}

export class GridIds implements Watcher {
  /** The ids that have surely been given out, and those that may have. Whether contexts share a count is left open. */
  private readonly given = new Map<Context | undefined, number>();
  private mayBeGiven: number;
  /** For a call that takes ids, how many came before its first. The most is known once it has returned. */
  private readonly before = new WeakMap<Call, [number, number | undefined]>();
  private readonly taken = new WeakMap<Call, Range>();
  private readonly instances = new WeakMap<Resource, { readonly call: Call; readonly nodes: Nodes }>();
  private readonly launched = new WeakMap<Work, Resource>();
  private readonly isMeasured: boolean;

  constructor(private readonly checker: Checker) {
    const { process } = checker;
    const missesCalls =
      process.window ||
      process.losses.length > 0 ||
      process.counts.some(({ fn, byProgram }) => fn.unknown && byProgram);
    this.mayBeGiven = missesCalls ? Number.POSITIVE_INFINITY : 0;
    this.isMeasured = isAsMeasured(process);
  }

  /** Where calls overlap on several threads, either may have been first. */
  entered(step: Step): void {
    const { call, work, subject } = step;
    if (work?.kind === 'graph' && subject) this.launched.set(work, subject);
    const ids = this.idsOf(step);
    if (ids === NONE) return;
    this.taken.set(call, ids);
    this.before.set(call, [this.given.get(step.home?.root) ?? 0, undefined]);
    this.mayBeGiven += ids[1];
  }

  returned({ call, subject, home, succeeded }: Step): void {
    const [ids, before] = [this.taken.get(call), this.before.get(call)];
    if (!ids || !before) return;
    before[1] = this.mostBefore(ids);
    this.given.set(home?.root, (this.given.get(home?.root) ?? 0) + ids[0]);
    if (succeeded && isGraph(subject) && !subject.uncertain)
      this.instances.set(subject, { call, nodes: subject.running });
  }

  allows({ work, call }: Candidate, id: number): boolean {
    const exec = this.launched.get(work);
    const instance = exec && this.instances.get(exec);
    const taker = work.kind === 'graph' ? instance?.call : call;
    const [ids, before] = [taker && this.taken.get(taker), taker && this.before.get(taker)];
    if (!ids || !before) return true;
    const [least, most] = (instance && this.nodesBefore(instance.nodes, work, call)) ?? [0, ids[1] - 1];
    return id > before[0] + least && id <= (before[1] ?? this.mostBefore(ids)) + most + 1;
  }

  private mostBefore([, most]: Range): number {
    return Number.isFinite(this.mayBeGiven) ? this.mayBeGiven - most : this.mayBeGiven;
  }

  /** The ids that a graph takes before this node's. An update gives a node other parameters, and leaves its place. */
  private nodesBefore(instantiated: Nodes, work: Work, call: Call): Range | undefined {
    const run = this.checker.model.graphRuns.get(work) ?? [];
    const place = run.findIndex((node) => node.call === call);
    if (place < 0 || run.length !== instantiated.length || !isLine(instantiated)) return undefined;
    return this.idsOfNodes(instantiated.slice(0, place));
  }

  /** A graph without branches takes one more for itself, first. */
  private idsOfNodes(nodes: Nodes): Range {
    const other = this.checker.model.hasConditionalNodes ? ANY : MAYBE_ONE;
    const each = nodes.map(({ kind }) =>
      kind === 'kernel' ? ONE : kind === 'copy' || kind === 'memset' ? TRANSFER : other,
    );
    return [sum(each, ([least]) => least), sum(each, ([, most]) => most) + 1];
  }

  private idsOf({ call, work, subject, transfer, failed }: Step): Range {
    const { fn } = call;
    if (fn.domain.forwards) return NONE;
    if (fn.params.some(({ type, out }) => out && type === 'graphExec')) {
      const ids = isGraph(subject) && !subject.uncertain ? this.idsOfNodes(subject.running) : ANY;
      return failed ? [0, ids[1]] : ids;
    }
    if (failed) return fn.traits.category === 'launch' ? MAYBE_ONE : NONE;
    if (work?.kind === 'kernel') return ONE;
    if (!transfer && work?.kind !== 'copy' && work?.kind !== 'memset') return NONE;
    if (!work && this.checker.model.captures.active.size > 0 && transfer?.async) return NONE;
    if (!transfer || call.items.length > 0) return ANY;
    return this.isMeasured && arg(call, fieldOf(fn, 'Height')) === 0 ? measuredIds(transfer) : TRANSFER;
  }
}

export function watchGridIds(checker: Checker): GridIds {
  return new GridIds(checker);
}
