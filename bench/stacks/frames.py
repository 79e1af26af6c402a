"""Usage: frames.py ROUNDS DEPTH LIBRARY. Prints, for each round, the time of a CUDA call and of Python's own walk."""

import ctypes
import sys
import time
import traceback

rounds, depth = int(sys.argv[1]), int(sys.argv[2])
time_cuda = ctypes.CDLL(sys.argv[3]).time_cuda
time_cuda.restype = ctypes.c_double
WALKS = 200


def measure():
    for _ in range(rounds):
        cuda = time_cuda(0, 1)
        start = time.thread_time_ns()
        for _ in range(WALKS):
            list(traceback.walk_stack(sys._getframe()))
        print(cuda, (time.thread_time_ns() - start) / WALKS)


def wrap(inner, number):
    """A function with a path and a body about as long as a framework's."""
    source = "def forward(x=0):\n" + "    x = x + 1\n" * 10 + "    inner()\n"
    scope = {"inner": inner}
    exec(compile(source, f"/opt/venv/lib/python3/site-packages/framework/nn/modules/layer{number}.py", "exec"), scope)
    return scope["forward"]


outermost = measure
for number in range(depth - 2):
    outermost = wrap(outermost, number)
outermost()
