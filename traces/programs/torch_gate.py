"""A training step in an NVTX range, for `check --no-sync-in step`. With `outside`, loss.item() leaves the range."""
import sys

import torch
from torch import nn

model = nn.Sequential(nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(64, 128).pin_memory()
inside = "outside" not in sys.argv
for step in range(10):
    with torch.cuda.nvtx.range("step" if step >= 3 else "warm-up"):
        loss = model(batch.to("cuda", non_blocking=True)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if inside:
            value = loss.item()
    if not inside:
        value = loss.item()
print(f"loss={value:.4f}")
