"""A pinned loader with a prefetcher that normalises on its own stream, waits for it and records the consumer's."""
from common import *
from torch.utils.data import DataLoader, TensorDataset

data = TensorDataset(torch.rand(64, 3, 16, 16), torch.randint(10, (64,)))
batches = iter(DataLoader(data, batch_size=16, num_workers=1, pin_memory=True))
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10)).cuda()
optimizer, side = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9), torch.cuda.Stream()


def prefetch():
    batch = next(batches, None)
    with torch.cuda.stream(side):
        return batch and (batch[0].cuda(non_blocking=True).sub_(0.5), batch[1].cuda(non_blocking=True))


losses, upcoming = [], prefetch()
while upcoming:
    torch.cuda.current_stream().wait_stream(side)
    images, labels = upcoming
    images.record_stream(torch.cuda.current_stream())
    labels.record_stream(torch.cuda.current_stream())
    upcoming = prefetch()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    losses.append(loss.detach())
print(torch.stack(losses).mean().item())
