"""DistributedDataParallel times its first steps for its log, and chooses nothing by them. The argument is the batch size."""
import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256).cuda())
for _ in range(4):
    model(torch.ones(int(sys.argv[1]), 256, device="cuda")).square().mean().backward()
dist.destroy_process_group()
