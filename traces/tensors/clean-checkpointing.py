"""Activation checkpointing under autocast, with an optimizer whose kernels take tables of tensors."""
from common import *
from torch.utils.checkpoint import checkpoint_sequential

model = mlp(layers=4).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(3):
    with torch.autocast("cuda", torch.bfloat16):
        loss = checkpoint_sequential(model, 2, torch.randn(64, 256, device="cuda"), use_reentrant=False).sum()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
print(loss.item())
