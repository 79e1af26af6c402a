"""How long the host is held behind a long kernel, before and after each fix that a stall's hint gives for Python."""
import time

import cupy
import cupyx
import numpy
import torch

LONG = 200_000_000  # clock cycles: about 100 ms
COUNT = 8 << 20


def behind(action, stream=None):
    action()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(LONG)
    start = time.perf_counter()
    action()
    held = time.perf_counter() - start
    torch.cuda.synchronize()
    return held * 1e3


def row(fix, before, after):
    print(f"{fix}\t{before:.1f}\t{after:.1f}")


side = torch.cuda.Stream()
tensor, pageable = torch.zeros(COUNT, device="cuda"), torch.zeros(COUNT)
pinned = pageable.pin_memory()
row("PyTorch: one stream", behind(torch.cuda.synchronize, side), behind(torch.cuda.current_stream().synchronize, side))
row("PyTorch: download", behind(tensor.cpu), behind(lambda: tensor.to("cpu", non_blocking=True)))
row("PyTorch: upload", behind(pageable.cuda), behind(lambda: pinned.cuda(non_blocking=True)))
scratch = lambda: torch.empty(64 << 20, device="cuda").numel()
row("PyTorch: keep the cache", behind(lambda: (scratch(), torch.cuda.empty_cache())), behind(scratch))

array, host, locked = cupy.zeros(COUNT, "f"), numpy.zeros(COUNT, "f"), cupyx.empty_pinned(COUNT, "f")
row("CuPy: one stream", behind(cupy.cuda.Device().synchronize, side), behind(cupy.cuda.get_current_stream().synchronize, side))
row("CuPy: download", behind(array.get), behind(lambda: array.get(out=locked, blocking=False)))
row("CuPy: upload", behind(lambda: array.set(host)), behind(lambda: array.set(locked)))
block = lambda: cupy.empty(64 << 20).size
row("CuPy: keep the pool", behind(lambda: (block(), cupy.get_default_memory_pool().free_all_blocks())), behind(block))
streams = [cupy.cuda.Stream(non_blocking=flag) for flag in (False, True)]
row("CuPy: non-blocking streams", *(behind(array[:4].get, torch.cuda.ExternalStream(stream.ptr)) for stream in streams))
