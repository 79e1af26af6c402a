"""A tensor is read while its all-reduce runs on NCCL's stream."""
from common import *

gradient = torch.ones(1 << 16, device="cuda")
work = dist.all_reduce(gradient, async_op=True)  # cause: stream-race
if FIXED:
    work.wait()
total = gradient.sum()  # expect: stream-race
work.wait()
print("right:", total.item() == 2 << 16)
