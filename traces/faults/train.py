"""train.py padding|compiled|label: a training loop whose third batch makes a kernel fault."""
import sys

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import nn


@triton.jit
def add_position_bias(x, table, positions, WIDTH: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, WIDTH)
    bias = tl.load(table + tl.load(positions + row) * WIDTH + columns)
    tl.store(x + row * WIDTH + columns, tl.load(x + row * WIDTH + columns) + bias)


def forward(x, positions, labels):
    x = below(x)
    biased = x.detach().clone()
    add_position_bias[(ROWS,)](biased, table, positions, WIDTH=WIDTH)
    return F.cross_entropy(above(x + biased), labels)


ROWS, WIDTH, trouble = 16384, 2048, sys.argv[1]
torch.set_default_device("cuda")
below, above = (nn.Sequential(*(nn.Linear(WIDTH, WIDTH) for _ in range(3))) for _ in range(2))
optimizer = torch.optim.SGD([*below.parameters(), *above.parameters()], 1e-3)
x, table = torch.randn(ROWS, WIDTH), torch.randn(WIDTH, WIDTH)
positions, labels = torch.randint(WIDTH, (2, ROWS))
model = torch.compile(forward) if trouble == "compiled" else forward
for step in range(4):
    if step == 2:
        labels[:1].fill_(WIDTH) if trouble == "label" else positions[-7:].fill_(2**31 - 1)
    loss = model(x, positions, labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(step, loss.item())
