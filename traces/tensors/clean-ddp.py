"""DistributedDataParallel, whose buckets are reduced on NCCL's stream, and a collective that is waited for later."""
from common import *


def main():
    train(nn.parallel.DistributedDataParallel(mlp().cuda(), bucket_cap_mb=0.25))
    pending = [dist.all_reduce(torch.ones(4096, device="cuda"), async_op=True) for _ in range(3)]
    torch.zeros(4096, device="cuda")
    for work in pending:
        work.wait()


run_ranks(main)
