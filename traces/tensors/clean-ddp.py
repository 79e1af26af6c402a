"""DistributedDataParallel, whose buckets are reduced on NCCL's stream, and collectives that are waited for later."""
from common import *

train(nn.parallel.DistributedDataParallel(mlp().cuda(), bucket_cap_mb=0.25))
pending = [dist.all_reduce(torch.ones(4096, device="cuda"), async_op=True) for _ in range(3)]
torch.zeros(4096, device="cuda")
for work in pending:
    work.wait()
