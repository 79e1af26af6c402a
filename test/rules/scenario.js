// A little CUDA program to write made-up traces with. Each helper takes the source line of its call last.
import { check } from '../../dist/replay/check.js';
import { buildTrace } from '../helpers/build-trace.js';

export const MS = 1e6;
export const NON_BLOCKING = 1;

const GEOMETRY = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 1, blockDimY: 1, blockDimZ: 1 };

/** Options for a call at this line of main.cu. */
export function at(line, options = {}) {
  return { site: `main.cu:${line} main`, ...options };
}

/** A process with a context and one kernel, which has been launched once and waited for. */
export function scenario(options = {}, main = buildTrace({ devices: [{}, {}], ...options })) {
  main.call('cuInit');
  const { pctx: context } = main.call('cuCtxCreate');
  const { module } = main.call('cuModuleLoad');
  const { hfunc } = main.call('cuModuleGetFunction', { hmod: module });
  const program = {
    main,
    context,
    module,
    /** Another thread with the same context current. */
    thread(name) {
      const thread = main.thread({ name });
      thread.call('cuCtxSetCurrent', { ctx: context });
      return thread;
    },
    allocate: (bytesize = 4096, line = 1) => main.call('cuMemAlloc', { bytesize }, at(line)).dptr,
    pin: (bytesize = 4096) => main.call('cuMemAllocHost', { bytesize }, at(1)).pp,
    stream: (Flags = NON_BLOCKING) => main.call('cuStreamCreate', { Flags }, at(1)).phStream,
    event: () => main.call('cuEventCreate', {}, at(1)).phEvent,
    launch(hStream, line, { thread = main, f = hfunc, pointers = [], name = 'work', ...rest } = {}) {
      const kernel = { name, paramOffsets: pointers.map((_, place) => 8 * place), paramSizes: pointers.map(() => 8) };
      return thread.call('cuLaunchKernel', { f, hStream, ...GEOMETRY }, at(line, { kernel, pointers, ...rest }));
    },
    check: (settings) => check(main.trace(), settings),
    /** Errors and warnings, each as "rule@line role@line...". */
    alarms: async (settings) => outline(await program.check(settings)),
  };
  program.launch(0, 1);
  main.call('cuCtxSynchronize');
  return program;
}

export function outline({ findings }) {
  const place = (label, call) => `${label}@${call.location?.line}`;
  return findings
    .filter(({ severity }) => severity !== 'note')
    .map(({ rule, call, related }) =>
      [place(rule, call), ...related.map((link) => place(link.role, link.call))].join(' '),
    );
}
