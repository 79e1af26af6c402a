"""A launch-bound training loop (cuBLAS, cuDNN, an autograd thread).

    train.py STEPS     runs that many steps
    train.py SOCKET    is a worker for overhead.js: each round gives the median step in microseconds
"""
import json
import socket
import statistics
import sys
import time

import torch
from torch import nn

torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
model = nn.Sequential(nn.Conv1d(32, 32, 3, padding=1), nn.TransformerEncoder(layer, 4), nn.Linear(128, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(16, 32, 128).pin_memory()


def timed_step():
    start = time.perf_counter()
    loss = model(batch.to("cuda", non_blocking=True)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    loss.item()
    return (time.perf_counter() - start) * 1e6


def serve(path):
    runner = socket.socket(socket.AF_UNIX)
    runner.connect(path)
    while True:
        timed_step()  # other workers have had the caches and the GPU since the last round
        step = statistics.median(timed_step() for _ in range(3))
        runner.sendall(json.dumps({"step": step}).encode() + b"\n")
        if not runner.recv(1):
            return


if sys.argv[1].isdigit():
    for _ in range(int(sys.argv[1])):
        timed_step()
else:
    serve(sys.argv[1])
