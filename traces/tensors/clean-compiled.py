"""torch.compile's graphs, whose private pool reuses freed blocks on purpose."""
from common import *

model = mlp().cuda()
train(torch.compile(model, mode="reduce-overhead"), steps=6)
print(model[0][0].weight.sum().item())
