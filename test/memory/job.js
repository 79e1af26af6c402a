// A made-up PyTorch job: an allocator with one large segment, and operators that name their tensors.
import { scenario } from '../rules/scenario.js';

export const MIB = 1 << 20;

const ALLOCATOR = { module: '/env/site-packages/torch/lib/libc10_cuda.so', offset: 0x100 };
const OPERATOR = { module: '/env/site-packages/torch/lib/libtorch_cuda.so', offset: 0x200 };

export function job(options = {}) {
  const p = scenario({
    properties: { 'python.version': '3.12.3' },
    devices: [{ memory: 80 * 1024 * MIB }],
    ...options,
  });
  const { main } = p;
  const by = (frame, line, rest) => ({ site: [frame, `train.py:${line} <module>`], ...rest });
  let next = main.call('cuMemAlloc', { bytesize: 4096 * MIB }, by(ALLOCATOR, 1)).dptr;
  const program = {
    ...p,
    tensor(mebibytes, line, frame = ALLOCATOR) {
      const block = { address: next, size: mebibytes * MIB };
      next += block.size;
      main.call('blockAlloc', { ...block, requested: block.size }, by(frame, line));
      return block;
    },
    /** From the same line as a tensor, by another stack. */
    workspace: (mebibytes, line) => program.tensor(mebibytes, line, { ...ALLOCATOR, offset: 0x180 }),
    drop: (block, line = 1) => main.call('blockFree', block, by(ALLOCATOR, line)),
    use: (line, ...blocks) => p.launch(0, line, by(OPERATOR, line, { pointers: blocks.map(({ address }) => address) })),
    /** A new tensor, computed from these. */
    compute(mebibytes, line, ...inputs) {
      const output = program.tensor(mebibytes, line);
      program.use(line, output, ...inputs);
      return output;
    },
    refuse: (mebibytes, line) =>
      main.call('blockOutOfMemory', { size: mebibytes * MIB }, by(ALLOCATOR, line, { result: 2 })),
    /** `each` runs in the middle of every step. */
    train(steps, each = () => {}) {
      program.weights ??= program.tensor(64, 2);
      for (let step = 0; step < steps; step++) {
        const batch = program.compute(1, 10, program.weights);
        each(step, batch);
        program.use(19, program.weights, batch);
        program.drop(batch);
        main.call('cuStreamSynchronize', {}, by(OPERATOR, 20));
      }
    },
    /** Errors and warnings. */
    found: async () => (await p.check()).findings.filter(({ severity }) => severity !== 'note'),
  };
  return program;
}
