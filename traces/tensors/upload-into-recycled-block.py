"""A buffer from the default stream is filled on a side stream, while the block's last tensor has yet to be read."""
from common import *

side, host = torch.cuda.Stream(), torch.zeros(1 << 20).pin_memory()
activations = torch.ones(1 << 20, device="cuda")
(activations * 2).sum().item()
keep_busy()
doubled = activations * 2  # cause: stream-race
del activations
buffer = torch.empty(1 << 20, device="cuda")
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    buffer.copy_(host, non_blocking=True)  # expect: stream-race
torch.cuda.synchronize()
print("right:", doubled.mean().item() == 2)
