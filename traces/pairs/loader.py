"""A loader's thread pins each batch, in a buffer that is free by then or else in a new one."""
import random
import time

import torch


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 24

    def __getitem__(self, index):
        time.sleep(random.random() / 100)
        return torch.full((256,), float(index))


weight = torch.ones(256, device="cuda", requires_grad=True)
for batch in torch.utils.data.DataLoader(Samples(), num_workers=3, pin_memory=True):
    torch.cuda._sleep(10_000_000)
    (batch.cuda(non_blocking=True) * weight).sum().backward()
torch.cuda.synchronize()
