"""A side stream reads what a kernel on the default stream has yet to compute."""
from common import *

side, inputs = torch.cuda.Stream(), torch.ones(1 << 20, device="cuda")
(inputs * 2).sqrt().sum().item()
keep_busy()
scaled = inputs * 4  # cause: stream-race
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    roots = scaled.sqrt()  # expect: stream-race
torch.cuda.synchronize()
print("right:", roots.mean().item() == 2)
