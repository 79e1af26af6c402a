"""Results go to the host on a side stream. An event, and not record_stream, keeps their blocks from early reuse."""
from common import *

model, side = mlp().cuda().requires_grad_(False), torch.cuda.Stream()
host, in_flight = torch.empty(6, 64, 256).pin_memory(), None
for number in range(6):
    output = model(torch.randn(64, 256, device="cuda"))
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        host[number].copy_(output, non_blocking=True)
    if in_flight:
        torch.cuda.current_stream().wait_event(in_flight[1])
    in_flight = output, side.record_event()
side.synchronize()
print(host.sum().item())
