"""Reads an adapter with vLLM's own loader, and prints how many modules it found. bench/vllm.ts runs it."""

import sys

import torch
from vllm.config.lora import LoRAConfig
from vllm.lora.lora_model import LoRAModel
from vllm.lora.peft_helper import PEFTHelper

PROJECTIONS = {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")}

folder = sys.argv[1]
helper = PEFTHelper.from_local_dir(folder, None)
helper.validate_legal(LoRAConfig(max_lora_rank=64))
adapter = LoRAModel.from_local_checkpoint(folder, PROJECTIONS, helper, device="cpu", dtype=torch.bfloat16)
print(len(adapter.loras))
