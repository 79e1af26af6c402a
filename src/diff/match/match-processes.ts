/** Which processes are the same process, and whether two runs are of the same program at all. */
import { groupBy, obtain, sum } from '../../base/collections.js';
import { stableCommand } from '../survey/names.js';
import type { Survey } from '../survey/survey.js';

/** Every program has these. */
const COMMONPLACE = new Set(['main', '<module>', '_start']);
const LEAST_SHARE_OF_KERNELS = 0.2;
const LEAST_SHARE_OF_FUNCTIONS = 0.5;
/** With no kernel in common, the rest must be nearly the same. */
const MOST_OF_THE_FUNCTIONS = 0.9;

type Profile = ReadonlyMap<string, number>;

function profileOf(survey: Survey): Profile {
  survey.read(Number.POSITIVE_INFINITY);
  const profile = new Map<string, number>();
  for (const { fn, kernel, count, caller } of survey.sources) {
    if (fn.traits.query) continue;
    for (const key of [`${fn.name} ${kernel}`, `${fn.name} ${kernel} ${caller.path.functions}`]) {
      profile.set(key, (profile.get(key) ?? 0) + count);
    }
  }
  return profile;
}

/** From 0 to 1. Each kind of call weighs the same, however often it is made. */
function likeness(a: Profile, b: Profile): number {
  const shared = [...a].filter(([key]) => b.has(key));
  const agreement = sum(shared, ([key, count]) => Math.min(count, b.get(key) ?? 0) / Math.max(count, b.get(key) ?? 0));
  return (shared.length + agreement) / 2 / Math.max(1, a.size + b.size - shared.length);
}

/** For each of `ours` that has one, its counterpart: by rank, then by what they do, then by the order of their starts. */
export function matchProcesses(ours: readonly Survey[], theirs: readonly Survey[]): Map<Survey, Survey> {
  const profiles = new Map<Survey, Profile>();
  const profile = (survey: Survey) => obtain(profiles, survey, () => profileOf(survey));
  const command = ({ process }: Survey) => stableCommand(process.info.command);
  const isFork = ({ process }: Survey) => process.info.forkedFrom !== undefined;
  const score = (a: Survey, b: Survey): number =>
    likeness(profile(a), profile(b)) + (Number(command(a) === command(b)) + Number(isFork(a) === isFork(b))) / 2;

  const ranked = [ours, theirs].every((surveys) => surveys.some(({ process }) => process.info.rank !== undefined));
  const own = new Set(ours);
  const matches = new Map<Survey, Survey>();
  for (const peers of groupBy([...ours, ...theirs], ({ process }) => (ranked ? process.info.rank : undefined))) {
    const [left, right] = [peers.filter((peer) => own.has(peer)), peers.filter((peer) => !own.has(peer))];
    const pairs = left.flatMap((a) => right.map((b) => ({ a, b, score: peers.length === 2 ? 0 : score(a, b) })));
    const taken = new Set<Survey>();
    for (const { a, b } of pairs.sort((x, y) => y.score - x.score)) {
      if (matches.has(a) || taken.has(b)) continue;
      matches.set(a, b);
      taken.add(b);
    }
  }
  return matches;
}

function traitsOf(surveys: readonly Survey[]) {
  const sources = surveys.flatMap((survey) => survey.sources);
  const landmarks = sources.flatMap(({ caller }) => caller.landmarks).filter((name) => !COMMONPLACE.has(name));
  return {
    commands: new Set(surveys.map(({ process }) => stableCommand(process.info.command))),
    landmarks: new Set(landmarks),
    kernels: new Set(sources.map(({ kernel }) => kernel).filter(Boolean)),
    functions: new Set(sources.flatMap(({ fn }) => (!fn.domain.forwards && !fn.traits.query ? fn.name : []))),
  };
}

function inCommon(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  return sum(a, (item) => Number(b.has(item)));
}

/** Errs towards yes, since a full comparison is never wrong, only long. */
export function areRelated(ours: readonly Survey[], theirs: readonly Survey[]): boolean {
  const [a, b] = [traitsOf(ours), traitsOf(theirs)];
  const share = (key: keyof typeof a) => inCommon(a[key], b[key]) / Math.min(a[key].size, b[key].size);
  if (share('commands') > 0 || share('landmarks') >= 0.5 || a.functions.size === 0 || b.functions.size === 0)
    return true;
  const functions = inCommon(a.functions, b.functions) / new Set([...a.functions, ...b.functions]).size;
  if (a.kernels.size === 0 || b.kernels.size === 0) return functions >= LEAST_SHARE_OF_FUNCTIONS;
  const kernels = inCommon(a.kernels, b.kernels) / Math.max(a.kernels.size, b.kernels.size);
  return kernels >= LEAST_SHARE_OF_KERNELS || functions >= MOST_OF_THE_FUNCTIONS;
}
