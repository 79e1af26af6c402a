"""A kernel's argument is looked up once. The tensor is then replaced, and another takes its block."""
import cupy
from common import *

apply = cupy.RawKernel('extern "C" __global__ void apply(float *x, float *by) { x[threadIdx.x] *= by[threadIdx.x]; }', "apply")
values, scales = torch.ones(1024, device="cuda"), torch.ones(1024, device="cuda")
addresses = cupy.uint64(values.data_ptr()), cupy.uint64(scales.data_ptr())
for step in range(5):
    apply((1,), (1024,), addresses)  # expect: use-after-free
    if step == 3:
        scales = scales.mul_(2) if FIXED else scales * 2  # cause: use-after-free
        history = torch.zeros(1024, device="cuda")
print("right:", values.mean().item() == 2)
