"""NCCL's first collective loads its code, which is slow by itself, long after a short kernel that nothing waited for."""
import time
import torch
import torch.distributed as dist

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
gradient = torch.ones(1024, device="cuda")
time.sleep(0.2)
dist.all_reduce(gradient)
torch.cuda.synchronize()
dist.destroy_process_group()
