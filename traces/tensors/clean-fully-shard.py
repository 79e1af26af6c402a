"""fully_shard, which orders its frees with events instead of record_stream."""
from common import *
from torch.distributed.fsdp import fully_shard

model = mlp().cuda()
for layer in [*model, model]:
    fully_shard(layer)
train(model)
