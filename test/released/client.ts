// A program written against the release's library. It uses every export and option, and is never edited.
import {
  type Call,
  type CallFilter,
  type CheckOptions,
  type CheckResult,
  type CustomRule,
  CutraceError,
  check,
  type Difference,
  type DiffOptions,
  type DiffResult,
  diff,
  type Finding,
  type Frame,
  openTrace,
  type Problem,
  type ProcessRef,
  type Severity,
  type Trace,
} from 'cutrace';

const open = (name: string): Trace => openTrace(`${process.argv[2]}/${name}.cutrace`);
const placeOf = (frame: Frame | null): string => `${frame?.file}:${frame?.line}`;
const nameOf = ({ host, pid, rank }: ProcessRef): string => `${host} ${pid} ${rank}`;

const python = openTrace([`${process.argv[2]}/python.cutrace`]);
console.log(python.processes.map(nameOf).join());

const filters: CallFilter[] = [
  { failed: true, functions: ['cuMem*'] },
  { threads: ['left'], functions: ['cuLaunchKernel'] },
  { range: { first: 0, last: 0 } },
];
for (const filter of filters) {
  const calls: Call[] = [...open('static').calls(filter)];
  console.log(calls.length, calls[0]?.function, calls[0]?.result, placeOf(calls[0]?.location ?? null));
}

let first: Call | undefined;
const severity: Severity = 'warning';
const hugeAllocation: CustomRule = {
  id: 'huge-allocation',
  severity,
  functions: /^cu(Init|MemAlloc)$/,
  inspect(call: Call): Problem | undefined {
    first ??= call;
    if (Number(call.args.bytesize ?? 0) < 2 ** 32) return undefined;
    return { message: 'Huge.', hint: 'Less.', related: [{ label: 'the start', call: first }] };
  },
};

function tell({ severity, rule, count, call, related }: Finding): void {
  console.log(severity, rule, count, placeOf(call.location), placeOf(related[0]?.call.location ?? null));
}

const onProgress = (fraction: number): void => {
  if (!(fraction >= 0 && fraction <= 1)) console.log(`progress ${fraction}`);
};
const checkOptions: CheckOptions = { rules: [hugeAllocation], stallThresholdMs: 50, onProgress };
const checked: CheckResult = await check(python, checkOptions);
console.log(checked.schemaVersion, checked.summary.calls, checked.summary.complete);
checked.findings.filter(({ rule }) => ['double-free', hugeAllocation.id].includes(rule)).forEach(tell);

const gated = await check(open('static'), { noSyncIn: ['step'] });
console.log(gated.findings.find(({ rule }) => rule === 'forbidden-sync')?.count);

const diffOptions: DiffOptions = {
  only: ['result'],
  ignore: ['cuEvent*'],
  noSyncIn: [],
  stallThresholdMs: 50,
  onProgress,
};
const drivers = ['580', '595'].map((driver) => open(`../drivers/free-managed-${driver}`)) as [Trace, Trace];
const compared: DiffResult = await diff(...drivers, diffOptions);
const differences: readonly Difference[] = compared.differences;
for (const { kind, a, b } of differences) console.log(kind, a?.function, a?.result, b?.result);

try {
  open('nonesuch');
} catch (error) {
  console.log(error instanceof CutraceError);
}
