"""run.py [fixed] [ranks] PROGRAM...: runs programs in turn, in one process or in two ranks, so that they share their stacks."""
import gc
import os
import signal
import tempfile

from common import *


def run_all():
    for path in (word for word in sys.argv[1:] if word.endswith(".py")):
        print(path, flush=True)
        with torch.enable_grad():
            variables = {"__name__": "__main__"}
            exec(compile(open(path).read(), os.path.abspath(path), "exec"), variables)
        torch.cuda.synchronize()
        variables.clear()
        gc.collect()


def run_rank(rank, rendezvous):
    """NCCL allows two ranks on one GPU only if each seems to be on its own host."""
    signal.alarm(120)
    os.environ.update(LOCAL_RANK="0", NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
    dist.init_process_group("nccl", f"file://{rendezvous}", rank=rank, world_size=2, device_id=torch.device("cuda:0"))
    run_all()
    dist.destroy_process_group()


if "ranks" in sys.argv:
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(run_rank, (f"{folder}/rendezvous",), 2, start_method="fork")
else:
    run_all()
