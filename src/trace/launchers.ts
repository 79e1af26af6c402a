/** What launchers tell a process through its variables. The recorder's table is generated from this one. */

export interface Launcher {
  readonly rank: string;
  /** The number of ranks in the job. */
  readonly size?: string;
  /** The number of ranks on this host. */
  readonly hostSizes: readonly string[];
  /** Together, these differ from one job to the next. */
  readonly ids: readonly string[];
}

/** Scripts and container images set RANK too, and their children inherit it, so it comes last. */
export const launchers: readonly Launcher[] = [
  {
    rank: 'OMPI_COMM_WORLD_RANK',
    size: 'OMPI_COMM_WORLD_SIZE',
    hostSizes: ['OMPI_COMM_WORLD_LOCAL_SIZE'],
    ids: [],
  },
  { rank: 'PMIX_RANK', hostSizes: [], ids: ['PMIX_NAMESPACE'] },
  { rank: 'PMI_RANK', size: 'PMI_SIZE', hostSizes: ['MPI_LOCALNRANKS'], ids: [] },
  { rank: 'PALS_RANKID', hostSizes: ['PALS_LOCAL_SIZE'], ids: ['PALS_APID'] },
  { rank: 'MV2_COMM_WORLD_RANK', size: 'MV2_COMM_WORLD_SIZE', hostSizes: ['MV2_COMM_WORLD_LOCAL_SIZE'], ids: [] },
  { rank: 'SLURM_PROCID', size: 'SLURM_STEP_NUM_TASKS', hostSizes: [], ids: ['SLURM_JOB_ID', 'SLURM_STEP_ID'] },
  { rank: 'RANK', size: 'WORLD_SIZE', hostSizes: ['LOCAL_WORLD_SIZE', 'LOCAL_SIZE'], ids: ['TORCHELASTIC_RUN_ID'] },
];

/** Marks the processes of one `cutrace record`. */
export const RECORDING_VARIABLE = 'CUTRACE_JOB';
/** A job that Slurm requeues keeps its id, and counts its steps from 0 again. */
const RESTARTS = ['TORCHELASTIC_RESTART_COUNT', 'SLURM_RESTART_COUNT'];
/** As in `4(x2),3`, for the nodes in order. */
const SLURM_SPREAD = 'SLURM_STEP_TASKS_PER_NODE';
const SLURM_NODE = 'SLURM_NODEID';

const idVariables = launchers.flatMap(({ ids }) => ids);

/** These differ between two runs of the same job. */
export const runVariables = [...idVariables, RECORDING_VARIABLE, ...RESTARTS];

export const launchVariables = [
  ...launchers.flatMap(({ rank, size, hostSizes }) => [rank, size ?? [], hostSizes].flat()),
  ...runVariables,
  'LOCAL_RANK',
  SLURM_SPREAD,
  SLURM_NODE,
];

export type Variables = Readonly<Record<string, string | undefined>>;

/** A larger number is no job's size, and must not be counted up to. */
const LARGEST_JOB = 1 << 20;

function numberIn(variables: Variables, name: string | undefined): number | undefined {
  const text = (name && variables[name]) ?? '';
  return /^\d+$/.test(text) && Number(text) <= 0xffffffff ? Number(text) : undefined;
}

function claimsOf(variables: Variables) {
  return launchers.flatMap((launcher) => {
    const rank = numberIn(variables, launcher.rank);
    const size = numberIn(variables, launcher.size);
    return rank === undefined ? [] : [{ launcher, rank, size: size !== undefined && size > rank ? size : undefined }];
  });
}

/**
 * Launchers nest, and a process inherits the variables of all. One that sets LOCAL_RANK beside RANK, as torchrun does,
 * is the innermost. Otherwise that is the one with the most ranks. The recorder's environment.c chooses alike.
 */
export function rankIn(variables: Variables): number | undefined {
  const weightOf = ({ launcher, rank, size }: ReturnType<typeof claimsOf>[number]) => {
    if (launcher.rank === 'RANK' && (size ?? 0) > 1 && variables.LOCAL_RANK !== undefined) return 2 ** 40;
    if (size !== undefined) return 2 * size + 1;
    // Slurm sets a rank outside any step too, as in a batch script.
    return launcher.rank === 'SLURM_PROCID' ? 1 : 2 * (rank + 1);
  };
  return claimsOf(variables).sort((a, b) => weightOf(b) - weightOf(a))[0]?.rank;
}

/** Whether other ranks may be running the same command line. Some launchers never say how many there are. */
export function hasPeers(variables: Variables): boolean {
  const claims = claimsOf(variables);
  if (claims.some(({ rank, size = 1 }) => rank > 0 || size > 1)) return true;
  const ofMpi = claims.filter(({ launcher }) => launcher.rank !== 'RANK');
  return ofMpi.some(({ launcher }) => !launcher.size) && ofMpi.every(({ size }) => size === undefined);
}

/** What is known of the job that a rank belongs to. */
export interface Launch {
  readonly size: number | undefined;
  readonly hostSize: number | undefined;
  /** Empty if no launcher named the job. */
  readonly id: string;
  /** The launcher has started this rank anew, within the same job. */
  readonly isRestart: boolean;
}

export function launchOf(variables: Variables, rank: number): Launch {
  const agreeing = claimsOf(variables).filter((claim) => claim.rank === rank);
  const largest = Math.max(0, ...agreeing.map((claim) => claim.size ?? 0));
  const isInnermost = variables.LOCAL_RANK !== undefined && agreeing.at(-1)?.launcher.rank === 'RANK';
  const size = (isInnermost && agreeing.at(-1)?.size) || largest;
  const hostSizes = agreeing
    .filter((claim) => (claim.size ?? size) === size)
    .flatMap(({ launcher }) =>
      launcher.rank === 'SLURM_PROCID'
        ? slurmHostSize(variables)
        : launcher.hostSizes.map((name) => numberIn(variables, name)),
    );
  // torchrun's id is "none" unless it was given one.
  const ids = idVariables.map((name) => variables[name]).filter((id) => id && id !== 'none');
  return {
    size: size > 0 && size <= LARGEST_JOB ? size : undefined,
    hostSize: hostSizes.findLast(Boolean),
    id: ids.join(' '),
    isRestart: RESTARTS.some((name) => numberIn(variables, name)),
  };
}

function slurmHostSize(variables: Variables): number | undefined {
  let node = numberIn(variables, SLURM_NODE) ?? Number.POSITIVE_INFINITY;
  for (const [, tasks, nodes = '1'] of variables[SLURM_SPREAD]?.matchAll(/(\d+)(?:\(x(\d+)\))?/g) ?? []) {
    node -= Number(nodes);
    if (node < 0) return Number(tasks);
  }
  return undefined;
}
