"""An array is made from a tensor's address, and does not keep the tensor alive."""
import cupy
from common import *


def as_array(tensor):
    memory = cupy.cuda.UnownedMemory(tensor.data_ptr(), tensor.nbytes, tensor if FIXED else None)
    return cupy.ndarray(tensor.shape, cupy.float32, cupy.cuda.MemoryPointer(memory, 0))


scores = as_array(torch.ones(1 << 16, device="cuda"))  # cause: use-after-free
print((scores * 2).get().mean())  # expect: use-after-free
