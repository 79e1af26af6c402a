"""mistakes.py CASE RANKS [fixed]: a DDP job in which rank 1 goes wrong late in the run.

The line of each mistake is marked with the name of its case.
"""
import os
import signal
import sys

import torch
import torch.distributed as dist
from launch import launch
from torch import nn

STEPS, BAD_STEP, BAD_RANK = 8, 6, 1


def work(rank):
    case, size = sys.argv[1], dist.get_world_size()
    model = nn.parallel.DistributedDataParallel(nn.Linear(64, 64).cuda())
    twin = dist.new_group() if case == "order" else None
    metrics, seed = torch.ones(64, device="cuda"), torch.ones(4, device="cuda")
    for step in range(STEPS):
        wrong = case if (rank, step) == (BAD_RANK, BAD_STEP) and "fixed" not in sys.argv else None
        if step >= BAD_STEP and "fixed" not in sys.argv:
            signal.alarm(3)  # as a scheduler ends a job that hangs
        if wrong == "batches":
            break
        for _ in range(int(os.environ.get("FILLER", 0))):  # so that a window fills
            torch.cuda.Event().record()
        loss = model(torch.randn(8, 64, device="cuda")).square().mean()
        loss.backward()  # batches
        if wrong == "extra":
            dist.all_reduce(loss.detach())  # extra
        values = metrics[:48] if wrong == "count" else metrics.int() if wrong == "type" else metrics
        if wrong != "skip":
            dist.all_reduce(values)  # count, type, skip
        dist.broadcast(seed, int(wrong == "root"))  # root
        if twin:
            for group in (twin, None) if wrong == "order" else (None, twin):
                dist.all_reduce(metrics, group=group)  # order
        if case == "send":
            if rank > 0:
                dist.recv(metrics, rank - 1)
            if rank < size - 1:
                dist.send(metrics, rank + 1)
            if wrong:
                dist.send(seed, 0)  # send
        loss.item()
    dist.barrier()


if __name__ == "__main__":
    sys.exit(launch(int(sys.argv[2]), work, eager=sys.argv[1] != "send"))
