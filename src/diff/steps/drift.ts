/**
 * Finds the arguments that change from step to step, such as a growing length or an offset into a data set. The steps
 * of two windows are not the same ones, so these would differ between equal runs.
 */
import { obtain } from '../../base/collections.js';
import { Replay } from '../../replay/replay.js';
import { CallHasher } from '../hashing/call-hasher.js';
import type { Plan } from '../match/plan.js';
import type { RunMember } from '../match/runs.js';
import type { Both } from '../sides.js';

/** By group id, the keys of its fields that change on both sides. */
export type Drift = ReadonlyMap<number, ReadonlySet<string>>;

/** A field's checksum over each step that has it. */
class Course {
  #step = -1;
  #sum = 0;
  #earlier: number | undefined;
  #changed = false;

  add(step: number, hash: number): void {
    if (step !== this.#step && this.#step >= 0) {
      this.#changed = this.changes;
      this.#earlier = this.#sum;
      this.#sum = 0;
    }
    this.#step = step;
    this.#sum = (this.#sum + hash) | 0;
  }

  get changes(): boolean {
    return this.#changed || (this.#earlier !== undefined && this.#earlier !== this.#sum);
  }
}

export function driftOf(plan: Plan, members: Both<RunMember>): Drift {
  const [a, b] = [coursesOf(plan, members.a), coursesOf(plan, members.b)];
  const drift = new Map<number, Set<string>>();
  for (const [group, courses] of a) {
    for (const [key, { changes }] of courses) {
      if (changes && b.get(group)?.get(key)?.changes) obtain(drift, group, () => new Set<string>()).add(key);
    }
  }
  return drift;
}

function coursesOf(plan: Plan, { survey, trace }: RunMember): Map<number, Map<string, Course>> {
  const byGroup = new Map<number, Map<string, Course>>();
  const replay = new Replay(survey.process, { trace });
  const hasher = new CallHasher(plan, survey, replay.model);
  const end = survey.steps?.spans.at(-1)?.to ?? 0;
  for (let step = replay.next(); step && step.call.start < end; step = replay.next()) {
    const { call } = step;
    const policy = hasher.policyOf(survey.callSiteOf(call));
    if (!policy) continue;
    hasher.follow(call, policy);
    const courses = obtain(byGroup, policy.group.id, () => new Map<string, Course>());
    const place = survey.steps?.stepOf(call) ?? 0;
    for (const { key, hash, out } of hasher.fieldsOf(step, policy)) {
      if (!out) obtain(courses, key, () => new Course()).add(place, hash);
    }
  }
  return byGroup;
}
