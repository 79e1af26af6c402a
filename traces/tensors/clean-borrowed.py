"""CuPy takes its memory from PyTorch and is lent tensors; the cache is emptied, and a failed allocation is caught."""
import cupy
from common import *

torch.cuda.set_per_process_memory_fraction(2**28 / torch.cuda.get_device_properties(0).total_memory)


def borrow(size):
    tensor = torch.empty(size, dtype=torch.uint8, device="cuda")
    return cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(tensor.data_ptr(), size, tensor), 0)


cupy.cuda.set_allocator(borrow)
for size in (2**28, 2**16, 2**16, 2**20):
    try:
        values = torch.rand(size, device="cuda")
    except torch.OutOfMemoryError:
        continue
    print(torch.from_dlpack(cupy.from_dlpack(values) * 2).sum().item())
    del values
    torch.cuda.empty_cache()
