import test from 'ava';
import { originOfSource, withoutPrefix } from '../../dist/symbols/origin.js';
import { stacksOf } from '../../dist/symbols/stacks.js';

const PACKAGES = '/home/ada/venv/lib/python3.12/site-packages';
const TORCH = `${PACKAGES}/torch/lib/libtorch_cuda.so`;
const PYTHON = '/home/ada/venv/bin/python3.12';
const APP = '/home/ada/app';
const LIBC = '/usr/lib/x86_64-linux-gnu/libc.so.6';

/** Frames are [module, function, file, line], and Python's are [file, line]. */
function stacksWith(native, python = [], rename = (path) => path) {
  const modules = new Map(native.map(([path]) => [path, { id: 1, path: rename(path), buildId: '' }]));
  const site = {
    native: native.map(([path, name, file, line], at) => ({
      module: modules.get(path),
      offset: at + 1,
      source: name || file ? [{ function: name, file: file && rename(file), line }] : [],
    })),
    python: python.map(([file, line]) => ({ function: 'f', file: rename(file), line })),
  };
  return stacksOf({ info: { executable: rename(APP), directory: '/home/ada' }, siteCount: 1, site: () => site });
}

const cases = {
  'a script line, past packages and the standard library': {
    native: [[TORCH, '_ZN2at6native4itemEv'], [PYTHON, '_PyEval_EvalFrameDefault'], [LIBC]],
    python: [
      [`${PACKAGES}/torch/_tensor.py`, 1],
      ['/usr/lib/python3.12/contextlib.py', 2],
      ['<frozen runpy>', 3],
      ['<eval_with_key>.0', 4],
      ['/tmp/torchinductor_ada/ab/cab.py', 5],
      ['/home/ada/train.py', 6],
    ],
    expected: { line: 6, module: null },
  },
  'the text given to python -c': {
    native: [[TORCH], [PYTHON]],
    python: [
      [`${PACKAGES}/torch/cuda.py`, 1],
      ['<string>', 2],
    ],
    expected: { line: 2 },
  },
  "the user's extension, when it has lines": {
    native: [['/home/ada/ops.so', '_Z3runv', '/home/ada/ops.cu', 9], [PYTHON]],
    python: [['/home/ada/train.py', 6]],
    expected: { line: 9 },
  },
  'the script, when an extension has no lines': {
    native: [['/home/ada/ops.so', '_Z3runv'], [PYTHON]],
    python: [['/home/ada/train.py', 6]],
    expected: { line: 6 },
  },
  "the package's line, when no code is the user's": {
    native: [[TORCH, '_ZN2at6native4itemEv'], [PYTHON]],
    python: [
      [`${PACKAGES}/server/worker.py`, 7],
      ['/usr/lib/python3.12/runpy.py', 9],
      ['/home/ada/venv/bin/server', 8],
    ],
    expected: { line: 7 },
  },
  "the package's line, in a worker that multiprocessing spawned": {
    native: [[TORCH], [PYTHON]],
    python: [
      [`${PACKAGES}/server/worker.py`, 7],
      ['/usr/lib/python3.12/multiprocessing/spawn.py', 9],
      ['<string>', 1],
    ],
    expected: { line: 7 },
  },
  'the node that an autograd thread runs': {
    native: [
      [`${PACKAGES}/nvidia/cublas/lib/libcublas.so.13`],
      [TORCH, '_ZN2at4cuda4gemmEv'],
      [TORCH, '_ZN5torch8autograd9generated11MmBackward05applyEv'],
      [LIBC],
    ],
    expected: { offset: '0x3' },
  },
  "the caller of CUDA's libraries and headers": {
    native: [
      ['/opt/x/libcublas.so.13', 'cublasSgemm_v2'],
      [APP, 'f', '/usr/local/cuda-13.0/targets/x86_64-linux/include/cuda_runtime.h', 1],
      [APP, 'g', '/home/ada/deps/cccl/thrust/detail/copy.inl', 2],
      [APP, 'h', '/usr/include/c++/12/bits/invoke.h', 3],
      [APP, 'main', '/home/ada/cuda/include/app.h', 4],
    ],
    expected: { line: 4 },
  },
  'the caller of thrust and of a launch stub, by their names alone': {
    native: [
      [APP, '__cudaLaunchKernel'],
      [APP, '_Z24__device_stub__Z5plainPiPi'],
      [APP, '_Z5plainPi'],
      [APP, '_ZN6thrust4fillIPiEEvT_'],
      [APP, '_ZNSt6vectorIiE5clearEv'],
      [APP, 'main'],
    ],
    expected: { function: 'main' },
    via: 'cudaLaunchKernel',
  },
  'the launch, when the host function left no frame': {
    native: [
      [APP, 'cudaLaunchKernel_ptsz'],
      [APP, '_Z24__device_stub__Z5plainPiPi', '/tmp/a.cudafe1.stub.c', 1],
      [APP, '_Z5plainPii', '/home/ada/a.cu', 5],
      [APP, 'main', '/home/ada/a.cu', 9],
    ],
    expected: { line: 5 },
    via: 'cudaLaunchKernel',
  },
  'the call that started a static runtime': {
    native: [
      [APP, 'libcudart_static_1f'],
      [LIBC, '__pthread_once_slow'],
      [APP, 'libcudart_static_2e'],
      [APP, 'cudaGetDeviceProperties_v2'],
      [APP, 'main'],
    ],
    expected: { function: 'main' },
    via: 'cudaGetDeviceProperties',
  },
  'a callback, not the runtime function beneath it': {
    native: [
      [APP, '_Z8callbackPv'],
      [APP, 'libcudart_static_1f'],
      [APP, 'cudaStreamSynchronize'],
      [APP, 'main'],
    ],
    expected: { offset: '0x1' },
  },
  'a stripped program, not the system library that it called': {
    native: [['/usr/lib/x86_64-linux-gnu/libmpi.so.40', 'MPI_Send'], [APP], [LIBC]],
    expected: { offset: '0x2' },
  },
};

for (const [title, { native, python, expected, via }] of Object.entries(cases)) {
  test(`the location is ${title}`, (t) => {
    for (const stacks of [stacksWith(native, python), stacksWith(native, python, withoutPrefix)]) {
      t.like(stacks.location(1), expected);
      t.is(stacks.via(1), via);
    }
  });
}

test("Python's frames take the place of the interpreter's", (t) => {
  const stack = stacksWith([[TORCH], [PYTHON], [PYTHON], [LIBC]], [['train.py', 6]]).stack(1);
  t.deepEqual(
    stack.map((frame) => frame.module ?? frame.file),
    [TORCH, '/home/ada/train.py', LIBC],
  );
});

test('a call without a stack has no location', (t) => {
  t.is(stacksWith([]).location(1), null);
});

test("generated files are not the user's, wherever their cache is", (t) => {
  const inductor = `/scratch/cache/bc/c${'bcdefghij234567az'.repeat(3)}.py`;
  const triton = '/scratch/cache/ABCD/__triton_launcher.cpython-312-x86_64-linux-gnu.so';
  const origins = [inductor, withoutPrefix(inductor), triton, '/scratch/cache/cuda_utils.py'].map(originOfSource);
  t.deepEqual(origins, ['library', 'library', 'library', 'user']);
});
