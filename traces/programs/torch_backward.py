"""Backward passes of every kind. Each line that asks for one is marked with a node that it must launch from."""
import threading

import torch
from torch.utils.checkpoint import checkpoint


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        return gradient * 2  # node: DoubleBackward


def leaf():
    return torch.ones(256, device="cuda", requires_grad=True)


def sines():
    for _ in range(5):
        leaf().sin().sum().backward()  # node: SinBackward0


def cosines():
    for _ in range(5):
        leaf().cos().sum().backward()  # node: CosBackward0


x = leaf()
torch.autograd.grad(x.exp(), x, torch.ones_like(x))  # node: ExpBackward0
Double.apply(leaf()).log().sum().backward()  # node: LogBackward0
checkpoint(torch.tanh, leaf(), use_reentrant=True).sum().backward()  # node: TanhBackward0
checkpoint(torch.sigmoid, leaf(), use_reentrant=False).sum().backward()  # node: SigmoidBackward0
with torch.autograd.set_multithreading_enabled(False):
    leaf().sqrt().sum().backward()  # node: SqrtBackward0
threads = [threading.Thread(target=target) for target in (sines, cosines)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
torch.cuda.synchronize()
