"""Operators with workspaces, ranges and tables, while uploads and kernels are in flight on another stream."""
from common import *

host, side = torch.rand(64, 64).pin_memory(), torch.cuda.Stream()
rnn, index = nn.LSTM(64, 16).cuda(), torch.randint(64, (256,), device="cuda")
operators = [
    lambda x: x.flatten().sort().values.cumsum(0),
    lambda x: (x * 9).int().unique(),
    lambda x: x[x > 0.5].topk(4).values,
    lambda x: x.index_put((index,), x[index], accumulate=True),
    lambda x: torch.fft.rfft2(x).abs(),
    lambda x: torch.linalg.solve(x, x.t()),
    lambda x: x.to_sparse_csr() @ x,
    lambda x: rnn(x[:4])[0],
    lambda x: nn.functional.scaled_dot_product_attention(*[x.half()[None, None]] * 3),
    lambda x: torch.stack(torch._foreach_norm(list(x[:3]))),
    lambda x: x.t()[::2].std(1) + x.half().mm(x.half()).sum(),
]
for operator in operators * 2:
    x = torch.rand(64, 64, device="cuda")
    with torch.cuda.stream(side):
        aside = host.cuda(non_blocking=True), torch.ones(64, 64, device="cuda").sum(0)
    operator(x)
torch.cuda.synchronize()
