/**
 * Matches processes across runs, and decides whether two runs are of the same program at all.
 *
 * Where both runs have ranks, only processes of one rank can match. Of several candidates, the pairs with the best score go
 * first: the similarity of their calls, from 0 to 1, plus a bonus for the same command and one for both being forks or
 * neither. Ties go by the order of their starts.
 *
 * Two runs are related if any of these holds:
 *
 * 1. They share a command, or enough of the names of the user's files and functions.
 * 2. One makes no driver call but queries, so that nothing can be told.
 * 3. One launches no kernel, and they share enough driver functions.
 * 4. They share enough kernels, or nearly all driver functions.
 *
 * The shares below are chosen, not measured. They err towards "related": a full comparison is never wrong, only long.
 */
import { groupBy, obtain, sum } from '../../base/collections.js';
import { stableCommand } from '../survey/names.js';
import type { Survey } from '../survey/survey.js';

/** Every program has these. */
const IN_EVERY_PROGRAM = new Set(['main', '<module>', '_start']);
const LEAST_SHARE_OF_SYMBOLS = 0.5;
const LEAST_SHARE_OF_KERNELS = 0.2;
const LEAST_SHARE_OF_FUNCTIONS = 0.5;
/** With no kernel in common, the rest must be nearly the same. */
const MOST_OF_THE_FUNCTIONS = 0.9;
/** The two bonuses together weigh as much as identical calls. */
const BONUS = 0.5;

/** How many calls a process makes of each kind. */
type Profile = ReadonlyMap<string, number>;

function profileOf(survey: Survey): Profile {
  survey.read(Number.POSITIVE_INFINITY);
  const profile = new Map<string, number>();
  for (const { fn, kernel, count, caller } of survey.callSites) {
    if (fn.traits.query) continue;
    for (const key of [`${fn.name} ${kernel}`, `${fn.name} ${kernel} ${caller.path.functions}`]) {
      profile.set(key, (profile.get(key) ?? 0) + count);
    }
  }
  return profile;
}

/** From 0 to 1. Each kind of call weighs the same, however often it is made. */
function similarity(a: Profile, b: Profile): number {
  const shared = [...a].filter(([key]) => b.has(key));
  const agreement = sum(shared, ([key, count]) => Math.min(count, b.get(key) ?? 0) / Math.max(count, b.get(key) ?? 0));
  return (shared.length + agreement) / 2 / Math.max(1, a.size + b.size - shared.length);
}

/** For each of `ours` that has one, its counterpart. */
export function matchProcesses(ours: readonly Survey[], theirs: readonly Survey[]): Map<Survey, Survey> {
  const profiles = new Map<Survey, Profile>();
  const profile = (survey: Survey) => obtain(profiles, survey, () => profileOf(survey));
  const command = ({ process }: Survey) => stableCommand(process.info.command);
  const isFork = ({ process }: Survey) => process.info.forkedFrom !== undefined;
  const score = (a: Survey, b: Survey): number =>
    similarity(profile(a), profile(b)) + BONUS * (Number(command(a) === command(b)) + Number(isFork(a) === isFork(b)));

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

function featuresOf(surveys: readonly Survey[]) {
  const callSites = surveys.flatMap((survey) => survey.callSites);
  const userSymbols = callSites
    .flatMap(({ caller }) => caller.userSymbols)
    .filter((name) => !IN_EVERY_PROGRAM.has(name));
  return {
    commands: new Set(surveys.map(({ process }) => stableCommand(process.info.command))),
    userSymbols: new Set(userSymbols),
    kernels: new Set(callSites.map(({ kernel }) => kernel).filter(Boolean)),
    functions: new Set(callSites.flatMap(({ fn }) => (!fn.domain.forwards && !fn.traits.query ? fn.name : []))),
  };
}

function inCommon(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  return sum(a, (item) => Number(b.has(item)));
}

export function areRelated(ours: readonly Survey[], theirs: readonly Survey[]): boolean {
  const [a, b] = [featuresOf(ours), featuresOf(theirs)];
  const share = (key: keyof typeof a) => inCommon(a[key], b[key]) / Math.min(a[key].size, b[key].size);
  if (
    share('commands') > 0 ||
    share('userSymbols') >= LEAST_SHARE_OF_SYMBOLS ||
    a.functions.size === 0 ||
    b.functions.size === 0
  )
    return true;
  const functions = inCommon(a.functions, b.functions) / new Set([...a.functions, ...b.functions]).size;
  if (a.kernels.size === 0 || b.kernels.size === 0) return functions >= LEAST_SHARE_OF_FUNCTIONS;
  const kernels = inCommon(a.kernels, b.kernels) / Math.max(a.kernels.size, b.kernels.size);
  return kernels >= LEAST_SHARE_OF_KERNELS || functions >= MOST_OF_THE_FUNCTIONS;
}
