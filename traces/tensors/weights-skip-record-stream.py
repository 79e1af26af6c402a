"""Each layer's weights are fetched one layer ahead, and dropped while cuBLAS may still read them."""
from common import *

host, side = torch.randn(1024, 1024).bfloat16().pin_memory(), torch.cuda.Stream()


def fetch():
    with torch.cuda.stream(side):
        return host.cuda(non_blocking=True), side.record_event()  # expect: stream-race


hidden, ahead = torch.randn(256, 1024).bfloat16().cuda(), fetch()
for _ in range(4):
    weights, ready = ahead
    ahead = fetch()
    ready.wait()
    hidden = nn.functional.linear(hidden, weights)  # cause: stream-race
    if FIXED:
        weights.record_stream(torch.cuda.current_stream())
