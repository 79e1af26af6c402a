"""Two stalls behind a long kernel: a copy to pageable memory, and emptying the allocator's cache."""
import torch

LONG = 400_000_000  # clock cycles: about 200 ms

scores = torch.zeros(1024, device="cuda")
torch.cuda._sleep(1)
torch.cuda.synchronize()

torch.cuda._sleep(LONG)
on_host = scores.cpu()

scratch = torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
del scratch
torch.cuda._sleep(LONG)
torch.cuda.empty_cache()
print(on_host.sum().item())
