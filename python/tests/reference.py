"""Plain `generate`, one prompt at a time: what greedy batching must reproduce."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


class Reference:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.network = AutoModelForCausalLM.from_pretrained(folder)

    def token_ids(self, prompt: str, max_tokens: int) -> list[int]:
        prompt_ids = self.tokenizer.encode(prompt, return_tensors="pt")
        output = self.network.generate(
            prompt_ids, attention_mask=torch.ones_like(prompt_ids), do_sample=False, max_new_tokens=max_tokens
        )
        return output[0, prompt_ids.shape[1] :].tolist()

    def text(self, prompt: str, max_tokens: int) -> str:
        return self.tokenizer.decode(self.token_ids(prompt, max_tokens), skip_special_tokens=True)
