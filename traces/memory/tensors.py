"""Tensors that pile up or do not fit, and healthy jobs that look as if they did. The argument names one."""
import sys

import torch
from torch import nn

MIB = 1 << 20


def cap(mebibytes):
    torch.cuda.set_per_process_memory_fraction(mebibytes * MIB / torch.cuda.get_device_properties(0).total_memory)


def buffer(mebibytes):
    return torch.empty(mebibytes * MIB, dtype=torch.uint8, device="cuda")


def training(steps):
    model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 1024)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for _ in range(steps):
        outputs = model(torch.randn(256, 256, device="cuda"))  # holds: keeps_outputs
        loss = outputs.square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        yield outputs, loss


def keeps_outputs():
    return [outputs.detach() for outputs, _ in training(40)]


def keeps_graphs():
    model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 10)).cuda()
    total = 0
    for _ in range(40):
        batch = torch.randn(256, 256, device="cuda")
        total += model(batch).square().mean()  # holds: keeps_graphs
    print(total.item())


def keeps_losses():
    print(torch.stack([loss.detach() for _, loss in training(40)]).mean().item())


def gathers_each_epoch():
    """Piles that are given back and begun again, the last of them only at exit."""
    for _ in range(3):
        kept = []
        for outputs, _ in training(20):
            kept.append(outputs.detach())
    return kept


def searches_batch_size():
    cap(512)
    model = nn.Linear(1024, 1024).cuda()
    rows = 1 << 19
    while True:
        try:
            model(torch.randn(rows, 1024, device="cuda")).sum().backward()
            break
        except torch.OutOfMemoryError:
            rows //= 2
    print(rows)


def searches_upwards():
    """It ends on a refusal, which is its answer."""
    cap(512)
    mebibytes = 32
    try:
        while True:
            buffer(mebibytes).zero_()
            mebibytes *= 2
    except torch.OutOfMemoryError:
        print(mebibytes // 2)


def asks_too_much():
    weights = buffer(64).zero_()  # holds: asks_too_much
    return weights, torch.empty(1 << 20, 1 << 20, device="cuda")  # expect: asks_too_much


def fragments():
    cap(600)
    prompts, entries, scratch = [buffer(64) for _ in range(8)], [], []
    while prompts:
        prompts.pop()
        scratch.append(buffer(60))
        entries.append(torch.zeros(4 * MIB, dtype=torch.uint8, device="cuda"))  # holds: fragments
    scratch.clear()
    return entries, torch.zeros(256 * MIB, dtype=torch.uint8, device="cuda")  # expect: fragments


def captures_each_size():
    cap(600)
    model = nn.Sequential(nn.Linear(256, 8192), nn.ReLU(), nn.Linear(8192, 16)).cuda().requires_grad_(False)
    batch, graphs = torch.randn(4096, 256, device="cuda"), {}
    model(batch)
    for rows in range(1024, 4096, 64):
        graphs[rows] = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graphs[rows]):
            model(batch[:rows])  # expect, holds: captures_each_size


def loads_too_much():
    cap(400)
    model = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(30)))
    return model.cuda()  # expect, holds: loads_too_much


def validates_with_gradients():
    cap(300)
    model = nn.Sequential(nn.Linear(256, 4096), nn.ReLU(), nn.Linear(4096, 10)).cuda()
    list(loss.item() for _, loss in training(30))
    total = 0
    for _ in range(100):
        scores = model(torch.randn(1024, 256, device="cuda"))  # expect, holds: validates_with_gradients
        total += scores.mean()


def skips_failed_batches():
    cap(300)
    model, kept = nn.Linear(256, 4096).cuda().requires_grad_(False), []
    for _ in range(60):
        try:
            batch = torch.randn(1024, 256, device="cuda")
            kept.append(model(batch))  # expect, holds: skips_failed_batches
        except torch.OutOfMemoryError:
            print("skipped")


def fills_replay_buffer():
    model, episodes = nn.Linear(256, 4).cuda().requires_grad_(False), []
    for step in range(60):
        episodes.append(torch.randn(1024, 256, device="cuda"))
        for sample in (step, step // 2, step * 2 // 3):
            model(episodes[sample])


def creeps():
    """Too slowly for a window to show."""
    weights, kept = torch.randn(64, 64, device="cuda"), []
    for step in range(20000):
        (weights @ weights).relu_().sum().item()
        if step % 800 == 0:
            kept.append(buffer(16).zero_())  # holds: creeps


def frees_and_retries():
    """Fills the device. The driver refuses, and the allocator gives its cache back and asks again."""
    available = torch.cuda.mem_get_info()[0] // MIB
    buffer(available // 2).zero_()
    buffer(available * 3 // 4).zero_()


def fills_device():
    """Fills the device."""
    kept = []
    for _ in range(1000):
        kept.append(torch.zeros(2048 * MIB, dtype=torch.uint8, device="cuda"))  # expect, holds: fills_device


result = globals()[sys.argv[1]]()
