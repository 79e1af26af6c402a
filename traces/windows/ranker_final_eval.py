"""Online training of a small ranker. The hold-out evaluation is captured as a
CUDA graph at start-up and replayed once, when training is over."""
import sys

import torch

FIXED = sys.argv[1:] == ["fixed"]
STEPS, DIM, BATCH = 22000, 64, 32
torch.manual_seed(0)
torch.set_grad_enabled(False)

truth = torch.randn(DIM, device="cuda")
w = torch.zeros(DIM, device="cuda")
ema = torch.zeros(DIM, device="cuda")
score = torch.zeros(DIM, device="cuda")
data = {
    "warmup": torch.randn(1 << 18, DIM, device="cuda"),
    "holdout": torch.randn(1 << 20, DIM, device="cuda"),
}


def evaluate():
    torch.mul(data["holdout"].square().mean(0), (ema - truth).square(), out=score)


def train_step(x):
    err = (x * (w - truth)).sum(1, keepdim=True)
    w.sub_((x * err).mean(0), alpha=0.01)
    w.clamp_(-10, 10)
    ema.lerp_(w, 0.01)


def end_warmup():
    """The warm-up set is no longer needed: give its memory back."""
    if FIXED:
        del data["warmup"]
    else:
        data.clear()
    torch.cuda.empty_cache()  # cause: use-after-free


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    evaluate()
torch.cuda.current_stream().wait_stream(side)
eval_graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(eval_graph):
    evaluate()

for step in range(STEPS):
    torch.cuda.nvtx.range_push(f"step {step}")
    if step < 300:
        train_step(data["warmup"][step * BATCH:(step + 1) * BATCH])
    else:
        train_step(torch.empty(BATCH, DIM, device="cuda").normal_())
    torch.cuda.nvtx.range_pop()
    if step == 299:
        end_warmup()
    if step % 2000 == 0:
        print(step, (w - truth).abs().max().item())

eval_graph.replay()  # expect: use-after-free
torch.cuda.synchronize()
print("hold-out error", score.sum().item())
