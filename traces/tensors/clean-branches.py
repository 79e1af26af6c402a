"""Branches of a model on their own streams, with autograd; then streams that fill and read parts of one tensor."""
from common import *

main, streams = torch.cuda.current_stream(), [torch.cuda.Stream() for _ in range(2)]
branches = [mlp(layers=1).cuda() for _ in streams]
for _ in range(3):
    inputs, outputs = torch.randn(64, 256, device="cuda"), []
    for branch, stream in zip(branches, streams):
        stream.wait_stream(main)
        inputs.record_stream(stream)
        with torch.cuda.stream(stream):
            outputs.append(branch(inputs))
    for output, stream in zip(outputs, streams):
        main.wait_stream(stream)
        output.record_stream(main)
    torch.cat(outputs).sum().backward()

whole, sums = torch.empty(2, 4096, device="cuda"), torch.empty(2, device="cuda")
for number, stream in enumerate(streams):
    stream.wait_stream(main)
    with torch.cuda.stream(stream):
        torch.sum(whole[number].fill_(number), 0, out=sums[number])
for stream in streams:
    main.wait_stream(stream)
print(sums.tolist())
