"""Sampling from a small Llama with transformers, whose cache grows by concatenation."""
from common import *
from transformers import AutoModelForCausalLM, LlamaConfig

with torch.device("cuda"):
    config = LlamaConfig(vocab_size=512, hidden_size=128, intermediate_size=256, num_hidden_layers=1, num_attention_heads=2)
    model = AutoModelForCausalLM.from_config(config).eval()
    prompt = torch.randint(3, 500, (2, 8))
tokens = model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=4, min_new_tokens=4, do_sample=True, pad_token_id=0)
print(tokens.cpu().shape)
