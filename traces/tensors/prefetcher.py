"""Uploads each batch while the one before is in use. `wait` and `record` each mend one of its two bugs."""
import sys

import torch

host = [torch.full((4096, 2048), float(number)).pin_memory() for number in range(9)]
weights, side = torch.randn(4096, 4096, device="cuda"), torch.cuda.Stream()
(weights @ weights).mean().item()


def upload(number):
    with torch.cuda.stream(side):
        return host[number].cuda(non_blocking=True)


means, upcoming = [], upload(0)
for number in range(8):
    batch = upcoming
    if "wait" in sys.argv:
        torch.cuda.current_stream().wait_stream(side)
    if "record" in sys.argv:
        batch.record_stream(torch.cuda.current_stream())
    upcoming = upload(number + 1)
    weights @ weights
    means.append(batch.mean())
print("corrupt batches:", sum(abs(mean.item() - number) > 1e-3 for number, mean in enumerate(means)), "of 8")
