"""Parameters are still on their way to the host when the optimizer's next step changes them."""
from common import *

model, side = mlp().cuda(), torch.cuda.Stream()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
saved = [torch.empty(parameter.shape).pin_memory() for parameter in model.parameters()]
for _ in range(3):
    model(torch.randn(64, 256, device="cuda")).sum().backward()
    if FIXED:
        torch.cuda.current_stream().wait_stream(side)
    optimizer.step()  # expect: stream-race
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for copy, parameter in zip(saved, model.parameters()):
            copy.copy_(parameter.detach(), non_blocking=True)  # cause: stream-race
