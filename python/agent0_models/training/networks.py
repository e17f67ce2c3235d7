"""Loads the network to train, or one to score with."""

from typing import Any

import torch
from transformers.modeling_layers import GradientCheckpointingLayer

from agent0_models.model.loading import choose_device, load_adapter, load_network
from agent0_models.model.size import choose_threads, is_tiny
from agent0_models.model.source import ModelSource
from agent0_models.startup_error import StartupError
from agent0_models.training.processes import accelerator
from agent0_models.training.requests import Lora, StepRequest


def load_frozen(source: ModelSource, request: StepRequest) -> Any:
    network: Any = _load_base(source, request)
    if source.adapter:
        network = load_adapter(network, source.adapter, trainable=False)
    return network.to(accelerator().device).eval()


def load_trainable(source: ModelSource, request: StepRequest) -> Any:
    _check_kind(source, request)
    network: Any = _load_base(source, request)
    if network.supports_gradient_checkpointing and not is_tiny(network):
        network.gradient_checkpointing_enable({"use_reentrant": False})
    if source.adapter:
        network = load_adapter(network, source.adapter, trainable=True)
        config = network.peft_config["default"]
        if request.lora != Lora(rank=config.r, alpha=config.lora_alpha):
            raise StartupError(
                f"'{source.name}' has rank {config.r} and alpha {config.lora_alpha}; go on with those settings."
            )
    elif request.lora:
        torch.manual_seed(request.seed)
        network = add_adapter(network, request.lora)
    if request.lora:
        network.peft_config["default"].base_model_name_or_path = source.location
        network.peft_config["default"].revision = source.revision
    # Dropout stays off. Layers recompute their activations only in training mode, so they alone are put in it.
    network.eval()
    for module in network.modules():
        if isinstance(module, GradientCheckpointingLayer):
            module.training = module.gradient_checkpointing
    return network.to(accelerator().device)


def add_adapter(network: Any, lora: Lora) -> Any:
    from peft import LoraConfig, get_peft_model

    alpha: Any = int(lora.alpha) if lora.alpha.is_integer() else lora.alpha
    config = LoraConfig(task_type="CAUSAL_LM", r=lora.rank, lora_alpha=alpha, target_modules="all-linear")
    return get_peft_model(network, config)


def weights_dtype(lora: Lora | None) -> torch.dtype:
    # Weights that are updated stay in float32, since bfloat16 would round a small update away.
    return choose_device()[1] if lora else torch.float32


def _load_base(source: ModelSource, request: StepRequest) -> Any:
    network = load_network(source, weights_dtype(request.lora))
    choose_threads(tiny=is_tiny(network))
    return network


def _check_kind(source: ModelSource, request: StepRequest) -> None:
    if source.adapter and not request.lora:
        raise StartupError(f"'{source.name}' is a LoRA adapter; go on with LoRA, or merge it into its base first.")
    if request.lora and request.parent.checkpoint and not source.adapter:
        raise StartupError(f"'{source.name}' holds full weights; to train an adapter on them, give them as the base.")
