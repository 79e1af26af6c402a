"""Two models train on their own streams. The smaller one's tables of tensors end in the larger one's addresses."""
from common import *

streams, models = [torch.cuda.Stream() for _ in range(2)], [mlp(layers=layers).cuda() for layers in (3, 1)]
optimizers = [torch.optim.SGD(model.parameters(), lr=0.01) for model in models]
torch.cuda.synchronize()
for _ in range(3):
    for stream, model, optimizer in zip(streams, models, optimizers):
        with torch.cuda.stream(stream):
            model(torch.randn(64, 256, device="cuda")).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
