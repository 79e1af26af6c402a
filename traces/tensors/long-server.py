"""Serves for long from a graph and a prefetching stream. Its graph's scale is rebound early on, and needed only at the end."""
from common import *

torch.set_grad_enabled(False)
model, side, main = mlp().cuda(), torch.cuda.Stream(), torch.cuda.current_stream()
host = torch.rand(64, 256).pin_memory()
inputs, scale = torch.ones(2, 64, 256, device="cuda"), torch.ones(64, 256, device="cuda")
model(inputs[0] * scale)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    output = model(inputs[0] * scale)
scale = scale.mul_(2) if FIXED else scale * 2  # cause: use-after-free
for number in range(4000):
    with torch.cuda.stream(side):
        batch = host.cuda(non_blocking=True)
    main.wait_stream(side)
    batch.record_stream(main)
    answer = model(batch).amax()
graph.replay()  # expect: use-after-free
print(answer.item(), output.sum().item())
