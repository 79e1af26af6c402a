// Made-up jobs whose answers to the cluster guide's queries are known.
import { readFileSync } from 'node:fs';
import { at, MS, scenario } from '../rules/scenario.js';

export const STEPS = 6;
const [FLOAT32, SUM] = [7, 0];

/** Writes the trace of one of a job's two ranks. */
export function writeRank(path, { job, rank, driver, stepMs, oddStep, freesTwice, signal }) {
  const env = { SLURM_JOB_ID: job, SLURM_STEP_ID: 0, SLURM_PROCID: rank, SLURM_STEP_NUM_TASKS: 2 };
  const properties = Object.fromEntries(Object.entries(env).map(([name, value]) => [`env.${name}`, `${value}`]));
  const p = scenario({
    id: `${job}/${rank}`,
    rank,
    host: `node${rank}`,
    properties: { ...properties, 'driver.version': driver },
  });
  const [buffer, stream] = [p.allocate(), p.stream()];
  const place = { identity: job, rank, nranks: 2 };
  const { comm } = p.main.call('ncclCommInitRank', place, at(2));
  const start = p.main.now + MS;
  for (let step = 0; step < STEPS; step++) {
    p.main.push(`step ${step}`, { at: start + step * stepMs * MS });
    p.launch(stream, 10);
    const count = step === oddStep ? 8 : 16;
    const data = { sendbuff: buffer, recvbuff: buffer, count, datatype: FLOAT32, op: SUM };
    p.main.call('ncclAllReduce', { ...data, comm, stream, ...place, sequence: step + 1 }, at(11));
    p.main.call('cuStreamSynchronize', { hStream: stream }, at(12, { duration: 2 * MS }));
    p.main.pop();
  }
  p.main.call('cuMemFree', { dptr: buffer }, at(20));
  if (freesTwice) p.main.call('cuMemFree', { dptr: buffer }, at(21, { result: 'CUDA_ERROR_INVALID_VALUE' }));
  p.main.end(signal ? 'abrupt' : 'exit', signal ? { signal } : { code: 0 });
  return p.main.pack(path);
}

export const ranks = [
  { job: 101, rank: 0, driver: '580.1', stepMs: 10, freesTwice: true },
  { job: 101, rank: 1, driver: '580.1', stepMs: 10, freesTwice: true },
  { job: 102, rank: 0, driver: '595.2', stepMs: 15 },
  { job: 102, rank: 1, driver: '595.2', stepMs: 15, freesTwice: true, oddStep: 3, signal: 'SIGKILL' },
];

/** The first names the tables. */
export function guideQueries() {
  return readFileSync('docs/guides/clusters.md', 'utf8').match(/(?<=```sql\n).*?(?=```)/gs);
}
