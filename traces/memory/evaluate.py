"""Scores batches under a cap of 1 GiB. Given `fixed`, it keeps each batch's answers and not its scores."""
import sys

import torch
from torch import nn

torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.get_device_properties(0).total_memory)
model = nn.Sequential(nn.Linear(2048, 8192), nn.ReLU(), nn.Linear(8192, 8192)).cuda()
results = []
with torch.no_grad():
    for step in range(60):
        batch = torch.randn(512, 2048, device="cuda")
        logits = model(batch)
        scores = logits.softmax(-1)
        results.append(scores.argmax(-1) if "fixed" in sys.argv else scores)
