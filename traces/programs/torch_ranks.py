"""torch_ranks.py SCENARIO RANKS [STEPS [LAUNCHES]]: a job whose ranks share one GPU, and wait for each other as SCENARIO says."""
import datetime
import os
import queue
import signal
import sys
import tempfile
import time

import torch
import torch.distributed as dist

SCENARIO, RANKS = sys.argv[1], int(sys.argv[2])
STEPS = int(sys.argv[3]) if len(sys.argv) > 3 else 30
LAUNCHES = int(sys.argv[4]) if len(sys.argv) > 4 else 0
ODD_RANK, ODD_STEP = RANKS - 1, STEPS - 5
CYCLES_IN_MS = 1_700_000


def next_batch(rank, step):
    if (rank, step) == (ODD_RANK, ODD_STEP):
        if SCENARIO in ("stuck", "stuck-chain", "stuck-watchdog", "stuck-joining", "stuck-ahead"):
            queue.Queue().get()
        if SCENARIO in ("killed", "killed-chain", "killed-launcher"):
            os.kill(os.getpid(), signal.SIGKILL)
        if SCENARIO == "faults":
            torch.ones(4, device="cuda")[torch.full((1,), 9, device="cuda")].item()
        if SCENARIO == "out-of-memory":
            torch.empty(1 << 42, device="cuda")
        if SCENARIO == "raises":
            raise ValueError("a bad record")
        if SCENARIO == "spins":
            torch.cuda._sleep(12_000 * CYCLES_IN_MS)
            torch.cuda.synchronize()
    return torch.ones(1024, device="cuda")


def write_log(rank, step):
    if rank == ODD_RANK and SCENARIO in ("straggles", "straggles-chain", "straggles-ahead", "hidden"):
        time.sleep(0.06)
    if rank == 0 and SCENARIO == "checkpoints" and step % 8 == 7:
        time.sleep(0.4)


def pipeline_step(rank, batch):
    for _ in range(2):
        if rank > 0:
            dist.recv(batch, rank - 1)
        time.sleep(0.02 if rank == ODD_RANK else 0.002)
        if rank < ODD_RANK:
            dist.send(batch, rank + 1)


def train(rank, store):
    signal.alarm(60)
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(RANKS), NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo")
    os.environ.update(NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0", NCCL_MAX_NCHANNELS="2")
    timeout = datetime.timedelta(seconds=50)
    dist.init_process_group("nccl", f"file://{store}", timeout, RANKS, rank, device_id=torch.device("cuda:0"))
    groups = [None]
    if SCENARIO == "stuck-joining":
        next_batch(rank, ODD_STEP)
        groups = [dist.new_group(list(range(RANKS)))]
    if SCENARIO.endswith("-chain"):
        pairs = [[low, low + 1] for low in reversed(range(RANKS - 1))]
        groups = [group for pair, group in [(pair, dist.new_group(pair)) for pair in pairs] if rank in pair]
    for step in range(STEPS):
        if step == 3:
            start = time.perf_counter()
            if SCENARIO == "stuck-watchdog":
                dist.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=3))
        batch = next_batch(rank, step)
        if SCENARIO == "hidden":
            torch.cuda._sleep(120 * CYCLES_IN_MS)
        if SCENARIO == "slow-gpu":
            torch.cuda._sleep((80 if rank == ODD_RANK else 1) * CYCLES_IN_MS)
        for _ in range(LAUNCHES):
            batch.mul_(1)
        if SCENARIO == "pipeline":
            pipeline_step(rank, batch)
        write_log(rank, step)
        for group in groups:
            dist.all_reduce(batch, group=group)
        if not SCENARIO.endswith("-ahead"):
            batch[0].item()
    torch.cuda.synchronize()
    print(f"rank {rank}: step_ms={(time.perf_counter() - start) * 1e3 / (STEPS - 3):.2f}")
    dist.destroy_process_group()


def launch():
    store, children = os.path.join(tempfile.mkdtemp(), "store"), set()
    for rank in range(RANKS):
        if not (pid := os.fork()):
            return train(rank, store)
        children.add(pid)
    failed = False
    while children:
        pid, status = os.wait()
        children.remove(pid)
        if status and not failed and SCENARIO not in ("killed", "killed-chain"):
            time.sleep(0.1)  # as torchrun does, which looks at its workers this often
            for other in children:
                os.kill(other, signal.SIGTERM)
        failed = failed or status != 0
    return int(failed)


sys.exit(launch())
