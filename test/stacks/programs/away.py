"""Leaves CUDA in the way that the argument names. A comment marks each line that a test looks for."""

import ctypes
import os
import signal
import sys
import threading
import time

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)


def work():
    driver.cuCtxSetCurrent(context)
    driver.cuCtxSynchronize()


def for_seconds(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def batches():
    while True:
        time.sleep(0.3)  # loads
        yield


def wärme():
    time.sleep(0.3)  # logs


def moves():
    loader = batches()
    for _ in range(2):
        work()
        next(loader)  # asks
        wärme()  # calls
    work()


def killed():
    work()
    threading.Timer(0.6, os.kill, (os.getpid(), signal.SIGKILL)).start()
    threading.Event().wait()  # hangs


def left_behind():
    """One thread waits for ever, while another's calls go round the window."""

    def wait():
        work()
        time.sleep(1000)  # idles

    threading.Thread(target=wait, daemon=True).start()
    time.sleep(0.3)
    for _ in range(30_000):
        work()
    os.kill(os.getpid(), signal.SIGKILL)


def restless():
    work()
    for _ in for_seconds(3):
        time.sleep(0.0005)
        time.sleep(0.0005)


def churns():
    """Code objects, generators and threads come and go as their stacks are read, up to the interpreter's end."""

    def spin(number):
        scope = {"number": number}
        source = f"def made_{number}():\n    yield sum(range(3000))\n"
        exec(compile(source, f"<made {number}>", "exec"), scope)
        list(scope[f"made_{number}"]())

    def visit(seconds):
        work()
        for number, _ in enumerate(for_seconds(seconds)):
            spin(number)

    def stay():
        while True:
            visit(0.01)

    threading.Thread(target=stay, daemon=True).start()
    for _ in for_seconds(1):
        thread = threading.Thread(target=visit, args=(0.01,))
        thread.start()
        thread.join()


def forks():
    moves()
    if os.fork():
        os.wait()
    else:
        driver.cuInit(0)
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        moves()


globals()[sys.argv[1]]()  # starts
