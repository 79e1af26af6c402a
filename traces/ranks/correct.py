"""correct.py KIND...: correct jobs of four ranks. Each rank prints a hash of its results for each kind."""
import hashlib
import sys

import torch
import torch.distributed as dist
from launch import launch
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

SIZE, STEPS, WIDTH = 4, 3, 128


def network():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH)).cuda()
    torch.manual_seed(dist.get_rank())
    return model


def batch():
    return torch.randn(16, WIDTH, device="cuda")


def train(model, steps=STEPS):
    optimizer = torch.optim.SGD(model.parameters(), 0.1, foreach=False)
    for _ in range(steps):
        model(batch()).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    return list(model.parameters())


def ddp(rank):
    """Ranks have different numbers of batches, and those that are done shadow the others' collectives."""
    model = nn.parallel.DistributedDataParallel(network(), bucket_cap_mb=0.05)
    with model.join():
        return train(model, STEPS + rank % 2)


def fsdp(rank):
    return train(FullyShardedDataParallel(network(), auto_wrap_policy=ModuleWrapPolicy([nn.Linear]), device_id=0))


def hybrid(rank):
    """Sharded within pairs of ranks, and replicated across them."""
    model, mesh = network(), init_device_mesh("cuda", (2, 2), mesh_dim_names=("replicate", "shard"))
    for module in (model[0], model[2], model):
        fully_shard(module, mesh=mesh)
    return train(model)


def tensor_parallel(rank):
    mesh = init_device_mesh("cuda", (2, 2), mesh_dim_names=("data", "tensor"))
    model = parallelize_module(network(), mesh["tensor"], {"0": ColwiseParallel(), "2": RowwiseParallel()})
    return train(fully_shard(model, mesh=mesh["data"]))


def pipeline(rank):
    """Two pipelines of two stages, which average their gradients."""
    mesh, model = init_device_mesh("cuda", (2, 2), mesh_dim_names=("data", "stage")), network()
    stage = PipelineStage(model, rank % 2, 2, torch.device("cuda:0"), group=mesh["stage"].get_group())
    schedule = Schedule1F1B(stage, 4, loss_fn=nn.functional.mse_loss)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(STEPS):
        schedule.step(target=batch()) if rank % 2 else schedule.step(batch())
        group = mesh["data"].get_group()
        for work in [dist.all_reduce(each.grad, dist.ReduceOp.AVG, group, async_op=True) for each in model.parameters()]:
            work.wait()
        optimizer.step()
        optimizer.zero_grad()
    return list(model.parameters())


def by_hand(rank):
    """Overlapping subgroups, uneven exchanges, and collectives that ranks call from different lines."""
    torch.manual_seed(rank)
    groups = [(members, dist.new_group(members)) for members in ([0, 1, 2], [1, 2, 3])]
    results = []
    for step in range(STEPS):
        own = [(batch(), group) for members, group in groups if rank in members]
        works = [dist.all_reduce(values, group=group, async_op=True) for values, group in own]
        results.append(batch() @ batch().T)
        for work in works:
            work.wait()
        results += [values for values, _ in own]
        sent, received = batch(), batch()
        ring = [dist.P2POp(dist.isend, sent, (rank + 1) % SIZE), dist.P2POp(dist.irecv, received, (rank - 1) % SIZE)]
        for work in dist.batch_isend_irecv(ring):
            work.wait()
        tokens = torch.empty(SIZE * (rank + 1), WIDTH, device="cuda")
        dist.all_to_all_single(tokens, received[:10], [rank + 1] * SIZE, [1, 2, 3, 4])
        if rank == step:
            dist.broadcast(sent, step)
        else:
            dist.broadcast(received, step)
        results += [tokens, received]
    dist.all_gather_object([None] * SIZE, "x" * rank)
    dist.barrier()
    return results


def graph(rank):
    values, captured = torch.full((1024,), float(rank), device="cuda"), torch.cuda.CUDAGraph()
    dist.all_reduce(values)
    with torch.cuda.graph(captured):
        dist.all_reduce(values.mul_(0.25))
    for _ in range(STEPS):
        captured.replay()
        dist.broadcast(values, 1)
    torch.cuda.synchronize()
    return [values]


def work(rank):
    for kind in sys.argv[1:]:
        tensors = [each.to_local() if isinstance(each, DTensor) else each for each in globals()[kind](rank)]
        torch.cuda.synchronize()
        data = b"".join(each.detach().cpu().numpy().tobytes() for each in tensors)
        print(f"{kind} {rank} {hashlib.sha1(data).hexdigest()}\n", end="", flush=True)


if __name__ == "__main__":
    sys.exit(launch(SIZE, work))
