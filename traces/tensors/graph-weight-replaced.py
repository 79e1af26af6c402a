"""A model's weights are replaced, not copied into, after it was captured."""
from common import *

torch.set_grad_enabled(False)
model, inputs = nn.Linear(512, 512, bias=False).cuda().half(), torch.ones(64, 512, device="cuda").half()
model(inputs)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    output = model(inputs)
checkpoint = {"weight": torch.ones(512, 512, device="cuda").half()}
model.load_state_dict(checkpoint, assign=not FIXED)  # cause: use-after-free
graph.replay()  # expect: use-after-free
print("right:", output.float().mean().item() == 512)
