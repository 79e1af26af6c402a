"""Threads that serve one model, each on its own stream, and hand their results to the main thread."""
from concurrent.futures import ThreadPoolExecutor

from common import *

model = mlp().cuda().requires_grad_(False)
torch.cuda.synchronize()


def serve(_):
    with torch.cuda.stream(torch.cuda.Stream()):
        results = [model(torch.randn(64, 256).pin_memory().cuda(non_blocking=True)).amax(1) for _ in range(3)]
        return torch.cat(results), torch.cuda.current_stream().record_event()


with ThreadPoolExecutor(3) as pool:
    for result, ready in pool.map(serve, range(6)):
        ready.wait()
        print(result.sum().item())
