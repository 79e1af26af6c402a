"""FullyShardedDataParallel, which gathers parameters on a side stream and frees them with record_stream."""
from common import *
from torch.distributed.fsdp import FullyShardedDataParallel
from torch.distributed.fsdp.wrap import ModuleWrapPolicy

train(FullyShardedDataParallel(mlp().cuda(), auto_wrap_policy=ModuleWrapPolicy([nn.Linear]), device_id=0))
