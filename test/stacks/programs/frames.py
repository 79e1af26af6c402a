"""Calls CUDA from the situation that the argument names, and prints what `traceback` sees as [number, frame, ...]."""

import asyncio
import ctypes
import itertools
import json
import os
import sys
import threading
import traceback

driver = ctypes.CDLL("libcuda.so.1")
numbers = itertools.count(1)


def report(number, stack):
    frames = [[frame.name, frame.filename, frame.lineno] for frame in reversed(stack)]
    os.write(1, json.dumps([number, *frames]).encode() + b"\n")


def probe():
    number = next(numbers)
    _, stack = driver.cuMemFree_v2(ctypes.c_uint64(number)), traceback.extract_stack()
    report(number, stack)


def lines():
    for _ in range(30):  # often enough for the bytecode to be specialised
        probe()
        max(
            1,
            probe() or 0,
        )
    exec("\n" * 700 + "if probe:\n" + "    x = 1\n" * 300 + "    probe()\n", {"probe": probe})


def generators():
    def inner():
        yield probe()
        yield probe()

    def outer():
        yield from inner()

    async def task():
        await asyncio.sleep(0)
        probe()

    list(outer())
    [probe() for _ in range(2)]
    asyncio.run(task())


def objects():
    class Tensor:
        def __init__(self):
            probe()

        def __del__(self):
            probe()

    def drops_a_local():
        tensor = Tensor()

    for _ in range(30):
        drops_a_local()
    sorted([1, 2], key=lambda item: probe() or item)


def names():
    class Path(str):
        pass

    for file in ["/données/modèle.py", "/模型/训练.py", "/🚀/run.py", Path("/subclass.py")]:
        exec(compile("def étape_步():\n    probe()\nétape_步()", file, "exec"), {"probe": probe})


def reused():
    # Each code object is freed before the next is made, which then gets its address.
    for i in range(120):
        name, file, gap = f"step{i // 2 % 2}", f"/generated{i // 4 % 2}.py", "\n" * (i % 2)
        scope = {"probe": probe}
        exec(compile(f"def {name}():\n{gap}    probe()\n{name}()", file, "exec"), scope)
        scope.clear()


def deep(depth=300):
    deep(depth - 1) if depth else probe()


def beyond_native_depth():
    # The native stack is cut off before it reaches the interpreter.
    descend = ctypes.CDLL(os.environ["DESCEND"]).descend
    number = next(numbers)
    _, stack = descend(300, number), traceback.extract_stack()
    report(number, stack)


def threads():
    workers = [threading.Thread(target=lines) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def traced():
    def tracer(frame, event, argument):
        return tracer

    sys.settrace(tracer)
    generators()


def forked():
    for in_child in False, True:
        if in_child and os.fork():
            assert os.wait()[1] == 0
        else:
            probe()


def daemons():
    def spin(started):
        while True:
            driver.cuCtxSynchronize()
            started.set()

    for _ in range(4):
        started = threading.Event()
        threading.Thread(target=spin, args=[started], daemon=True).start()
        started.wait()
    probe()
    libc = ctypes.CDLL("libc.so.6")
    libc["__cxa_atexit"](driver.cuMemFree_v2, ctypes.c_void_p(1000), None)


for situation in sys.argv[1:]:
    globals()[situation]()
