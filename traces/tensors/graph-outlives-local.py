"""A function captures a graph that uses two of its local tensors, and returns without them."""
from common import *


def capture(inputs):
    offsets, staged = torch.ones(4096, device="cuda"), torch.empty(4096, device="cuda")
    (inputs + offsets).sum()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = (staged.copy_(inputs) + offsets).sum()
    return graph, output, (offsets, staged) if FIXED else None


inputs = torch.ones(4096, device="cuda")
graph, output, kept = capture(inputs)  # cause: use-after-free
others = [torch.zeros(4096, device="cuda") for _ in range(2)]
graph.replay()  # expect: use-after-free
print("right:", output.item() == 8192)
