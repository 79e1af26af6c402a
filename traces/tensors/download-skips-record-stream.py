"""A result is dropped while a side stream has yet to copy it to the host, and the next result takes its block."""
from common import *

side, host = torch.cuda.Stream(), torch.empty(4, 1 << 18).pin_memory()
for number in range(4):
    result = torch.full((1 << 18,), float(number), device="cuda")  # expect: stream-race
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        keep_busy()
        host[number].copy_(result, non_blocking=True)  # cause: stream-race
    if FIXED:
        result.record_stream(side)
    del result
torch.cuda.synchronize()
print("right:", host.mean(1).tolist() == [0, 1, 2, 3])
