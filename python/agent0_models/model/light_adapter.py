"""Applies a plain LoRA adapter beside its base model's weights, which every version of a run then shares."""

import copy
import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import linear

from agent0_models.model.packed_linear import PackedLinear, plain_blocks

# Any other setting that is switched on, such as DoRA, changes the arithmetic and is left to PEFT.
PLAIN = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "bias": "none", "init_lora_weights": True}
ANY_VALUE = frozenset({
    *("r", "lora_alpha", "target_modules", "lora_dropout", "base_model_name_or_path", "revision"),
    *("inference_mode", "peft_version", "megatron_core", "qalora_group_size"),
})  # fmt: skip


class AdaptedLinear(nn.Module):
    """For sampling only."""

    def __init__(self, base: nn.Module, down: Tensor, up: Tensor) -> None:
        super().__init__()
        self.base, self.down, self.up = base, down, up

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs)
        return outputs.add_(linear(linear(inputs.to(self.down.dtype), self.down), self.up))


def with_light_adapter(network: Any, folder: Path) -> Any | None:
    """Leaves `network` as it is. None unless the adapter is plain LoRA, with weights for exactly its target layers."""
    config, file = json.loads((folder / "adapter_config.json").read_text()), folder / "adapter_model.safetensors"
    settings = {name: value for name, value in config.items() if value and name not in ANY_VALUE}
    if settings != PLAIN or not isinstance(config.get("target_modules"), list) or not file.is_file():
        return None
    endings = tuple(f".{target}" for target in config["target_modules"])
    layers = {name: layer for name, layer in network.named_modules() if f".{name}".endswith(endings)}
    keys = {name: [f"base_model.model.{name}.lora_{side}.weight" for side in "AB"] for name in layers}
    weights = load_file(file, str(network.device))
    if weights.keys() != {key for pair in keys.values() for key in pair}:
        return None
    replaceable = {
        layer
        for block in plain_blocks(network)
        for layer in block.children()
        if type(layer) in (nn.Linear, PackedLinear)
    }
    adapted: dict[str, nn.Module] = {}
    for name, layer in layers.items():
        down, up = (weights[key].float() for key in keys[name])
        if layer not in replaceable or (len(up), down.shape[1]) != layer.weight.shape:
            return None
        # Cloned, since the file is mapped into memory and may be pruned or rewritten.
        adapted[name] = AdaptedLinear(layer, down.clone(), up * (config["lora_alpha"] / config["r"]))
    return _replace_layers(network, adapted)


def _replace_layers(network: nn.Module, layers: dict[str, nn.Module]) -> nn.Module:
    """Copies only the modules that hold these layers, and none of their tensors."""
    copies: dict[str, nn.Module] = {}

    def own(path: str) -> nn.Module:
        if path not in copies:
            copies[path] = copy.copy(network.get_submodule(path))
            copies[path]._modules = dict(copies[path]._modules)
            if path:
                put(path, copies[path])
        return copies[path]

    def put(path: str, module: nn.Module) -> None:
        holder, _, name = path.rpartition(".")
        own(holder)._modules[name] = module

    for path, layer in layers.items():
        put(path, layer)
    return own("")
