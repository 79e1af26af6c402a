"""A graph's result is downloaded on a side stream that does not wait for the replay."""
from common import *

inputs, host, side = torch.ones(4096, device="cuda"), torch.empty(4096).pin_memory(), torch.cuda.Stream()
inputs.softmax(0)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    output = inputs.softmax(0)
graph.replay()  # cause: stream-race
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    host.copy_(output, non_blocking=True)  # expect: stream-race
