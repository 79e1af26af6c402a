"""The variants that need PyTorch. Run as `python tensors.py NAME`; a name that starts with "ok-" is correct."""
import sys

import torch


def upload(waits, fresh):
    staging, sent = torch.empty(1 << 16, pin_memory=True), torch.cuda.Event()
    total = torch.zeros(1 << 16, device="cuda")
    for step in range(12):
        if waits:
            sent.synchronize()
        if fresh:
            staging = torch.empty(1 << 16, pin_memory=True)
        staging.fill_(step)
        total += staging.to("cuda", non_blocking=True)  # host-buffer-race
        sent.record()
        torch.cuda._sleep(200_000)
    total.sum().item()


def capture(escapes):
    x, y = torch.ones(1024, device="cuda"), torch.zeros(1024, device="cuda")
    y.add_(x).mul_(2)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y.add_(x)
        with torch.cuda.stream(torch.cuda.default_stream() if escapes else None):
            y.mul_(2)  # work-escapes-capture
    graph.replay()
    y.sum().item()


{
    "torch-upload": lambda: upload(False, False),
    "ok-torch-upload-waits": lambda: upload(True, False),
    "ok-torch-upload-fresh": lambda: upload(False, True),
    "torch-escape": lambda: capture(True),
    "ok-torch-capture": lambda: capture(False),
}[sys.argv[1]]()
