"""The network in training and its optimizer, which stay in memory from one step to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from agent0_models.model.loaded_model import load_tokenizer
from agent0_models.model.source import ModelSource
from agent0_models.training import processes
from agent0_models.training.logprobs import TokenLogprobs
from agent0_models.training.networks import load_trainable
from agent0_models.training.requests import StepRequest
from agent0_models.training.sharding import layers_of, shard, whole

# Above this, layers recompute their activations. src/models/training/memory.ts counts on it.
MOST_ACTIVATION_BYTES = 2 << 30

State = dict[str, dict[str, Tensor]]


class Learner:
    def __init__(self, source: ModelSource, request: StepRequest) -> None:
        self.source, self.lora = source, request.lora
        self.network = load_trainable(source, request)
        self.model = TokenLogprobs(self.network)
        shard(self.model)
        self._device = processes.device()
        self.weights = {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), fused=True)
        self.forget_moments()

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.source)

    def forget_moments(self) -> None:
        """AdamW would make them at its first update, and a checkpoint is read into them before that."""
        for weight in self.weights.values():
            moments = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
            self.optimizer.state[weight] = {"step": torch.zeros((), device=processes.device()), **moments}

    def state(self) -> State:
        """This process's share of all that a further step needs. Writing to the tensors changes the learner."""
        return {name: {"weight": each.detach(), **self.optimizer.state[each]} for name, each in self.weights.items()}

    def move_to(self, device: torch.device) -> None:
        if device == self._device:
            return
        self._device = device
        self.model.to(device)
        for moments in self.optimizer.state.values():
            moments.update({name: tensor.to(device) for name, tensor in moments.items()})

    def expect_tokens(self, tokens: int) -> None:
        """Recomputing costs one more forward pass, so it is done only where it saves much memory."""
        config, layers = self.network.config.get_text_config(), layers_of(self.network)
        inner = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
        recomputes = tokens * (len(layers) + 1) * (16 * config.hidden_size + 6 * inner) * 4 > MOST_ACTIVATION_BYTES
        # A layer recomputes only in training mode. Its parts stay out of that mode, so dropout stays off.
        for layer in layers:
            layer.training = recomputes and layer.gradient_checkpointing

    @contextmanager
    def without_adapter(self) -> Iterator[None]:
        """PEFT's own switch also freezes the adapter, and FSDP notes what is frozen at its first pass."""
        adapted: list[Any] = [module for module in self.network.modules() if hasattr(module, "set_scale")]
        for module in adapted:
            module.set_scale("default", 0)
        try:
            yield
        finally:
            for module in adapted:
                module.set_scale("default", 1)

    def served_dtype(self) -> torch.dtype:
        return torch.float32 if self.lora else processes.compute_dtype()

    def gather_served_weights(self) -> dict[str, Tensor]:
        """Every process must call it. The first gets what a sampler loads, in main memory."""
        named = self.weights if self.lora else self.network.state_dict(keep_vars=True)
        gathered: dict[int, Tensor] = {}
        # Tied weights are gathered once, and stay one tensor.
        for identity, tensor in {id(tensor): tensor for tensor in named.values()}.items():
            rounded = tensor.detach().to(self.served_dtype()) if tensor.is_floating_point() else tensor
            joined = whole(rounded)
            if processes.rank() == 0:
                gathered[identity] = joined.cpu()
        return {name: gathered[id(tensor)] for name, tensor in named.items()} if gathered else {}
