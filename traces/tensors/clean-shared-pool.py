"""Graphs for several batch sizes that share a pool and an input, and a whole training step as one graph."""
from common import *

model, side = mlp().cuda(), torch.cuda.Stream()
optimizer = torch.optim.Adam(model.parameters(), capturable=True)
inputs = torch.zeros(64, 256, device="cuda")


def step():
    optimizer.zero_grad()
    loss = torch.cat([model(inputs), nn.functional.dropout(inputs)]).mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    warm = [step() for _ in range(2)]
torch.cuda.current_stream().wait_stream(side)
training = torch.cuda.CUDAGraph()
with torch.cuda.graph(training):
    loss = step()
del warm

pool, graphs = torch.cuda.graph_pool_handle(), {}
with torch.no_grad():
    for size in (64, 32, 16):
        trial = model(inputs[:size]).sum(1)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool):
            graphs[size] = graph, model(inputs[:size]).sum(1)
del trial
for size in (16, 64, 32):
    inputs.copy_(torch.randn(64, 256, device="cuda"))
    training.replay()
    graph, output = graphs[size]
    graph.replay()
    print(loss.item(), output.sum().item())
