"""A kernel is given the address of a temporary copy, which has died by then."""
import triton
import triton.language as tl
from common import *


@triton.jit
def double(address, target, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(address.to(tl.pointer_type(tl.float32)) + at) * 2)


matrix, doubled = torch.ones(256, 256, device="cuda").t(), torch.empty(256, 256, device="cuda")
dense = matrix.contiguous() if FIXED else matrix
address = dense.contiguous().data_ptr()  # cause: use-after-free
double[(64,)](address, doubled, BLOCK=1024)  # expect: use-after-free
print(doubled.sum().item())
