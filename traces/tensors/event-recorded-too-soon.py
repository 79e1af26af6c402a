"""The consumer waits for an event that was recorded before the producer's last kernel."""
from common import *

side, host = torch.cuda.Stream(), torch.ones(512, 512).pin_memory()
torch.cat([host.cuda() * 3] * 2).sum().item()
for _ in range(3):
    with torch.cuda.stream(side):
        raw = host.cuda(non_blocking=True)
        ready = side.record_event()
        keep_busy()
        scaled = raw * 3  # cause: stream-race
        if FIXED:
            ready = side.record_event()
    ready.wait()
    both = torch.cat([scaled, scaled])  # expect: stream-race
    torch.cuda.synchronize()
    print("right:", both.mean().item() == 3)
