"""Trains a small transformer, and prints what PyTorch says of its memory at ten points, as a line of JSON for each."""
import collections
import json

import torch
from torch import nn


def point(name):
    """The synchronise is there for its call, which the range lets a reader find."""
    with torch.cuda.nvtx.range(name):
        torch.cuda.synchronize()
    lines = collections.Counter()
    for segment in torch.cuda.memory._snapshot()["segments"]:
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                own = (frame["line"] for frame in block["frames"] if frame["filename"] == __file__)
                lines[next(own, "backward")] += block["size"]
    figures = {"allocated": torch.cuda.memory_allocated(), "reserved": torch.cuda.memory_reserved()}
    print(json.dumps({"point": name, **figures, "peak": torch.cuda.max_memory_allocated(), "lines": lines}))


torch.cuda.memory._record_memory_history("state", stacks="python")
embed = nn.Embedding(1000, 256).cuda()
layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True).cuda()
head = nn.Linear(256, 1000).cuda()
optimizer = torch.optim.AdamW(nn.ModuleList([embed, layer, head]).parameters())
side = torch.cuda.Stream()
point("model")
for step, length in enumerate((100, 333, 57)):
    ids = torch.randint(1000, (8, length), device="cuda")
    hidden = layer(embed(ids))
    hidden.record_stream(side)
    logits = head(hidden)
    loss = nn.functional.cross_entropy(logits.flatten(0, 1), ids.flatten())
    point(f"forward {step}")
    loss.backward()
    point(f"backward {step}")
    optimizer.step()
    optimizer.zero_grad()
    del hidden
    point(f"update {step}")
