"""Starts a job whose ranks share one GPU."""
import datetime
import os
import signal
import sys
import tempfile

import torch
import torch.distributed as dist


def join(rank, size, store, eager):
    signal.alarm(70)  # ends NCCL's spinning kernels whatever becomes of the launcher
    # NCCL lets ranks share a GPU only if each seems to be on its own host.
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(size), NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo",
                      NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0", NCCL_MAX_NCHANNELS="1")
    torch.set_num_threads(1)
    torch.cuda.set_device(0)
    dist.init_process_group("nccl", f"file://{store}", datetime.timedelta(seconds=120), size, rank,
                            device_id=torch.device("cuda:0") if eager else None)


def launch(size, work, eager=True):
    """Runs work(rank) on each rank. Groups are split from the world if eager, and else made at their first use."""
    with tempfile.TemporaryDirectory() as folder:
        children = []
        for rank in range(size):
            children.append(os.fork())
            if children[-1] == 0:
                try:
                    join(rank, size, f"{folder}/store", eager)
                    work(rank)
                    dist.destroy_process_group()
                except Exception:
                    sys.excepthook(*sys.exc_info())
                    os._exit(1)
                sys.stdout.flush()
                os._exit(0)
        return any([os.waitpid(child, 0)[1] for child in children])
