"""The host reads a tensor's memory on the device."""
import ctypes

import torch

weights = torch.ones(1024, device="cuda")
print(ctypes.c_float.from_address(weights.data_ptr()).value)
