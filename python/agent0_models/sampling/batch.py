"""The rows being decoded, and the forward passes that advance them."""

import inspect
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from agent0_models.sampling.batch_cache import BatchCache
from agent0_models.sampling.row import Row

# Bounds the attention scores held at once while a long prompt is read.
PREFILL_CHUNK_TOKENS = 1024


class Batch:
    """A row's last token is not in the cache yet: it is the input of the next step."""

    def __init__(self, network: PreTrainedModel) -> None:
        self.rows: list[Row] = []
        self._network = network
        self._cache: Any = None
        self._parameters = inspect.signature(network.forward).parameters
        self._cache_name = "cache_params" if "cache_params" in self._parameters else "past_key_values"
        _, probe = self._forward([[0]], cache=None)
        # Recurrent state cannot be padded, and padded rows need explicit positions. Other models go row by row.
        self.can_share = (
            "position_ids" in self._parameters
            and type(probe) is DynamicCache
            and all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in probe.layers)
            and getattr(network.config.get_text_config(), "attention_chunk_size", None) is None
        )
        layers: list[Any] = probe.layers if self.can_share else []
        self.cache_bytes_per_token: int = sum(layer.keys.nbytes + layer.values.nbytes for layer in layers)

    @property
    def width(self) -> int:
        return _cached_width(self.rows)

    def prefill(self, token_ids: list[int]) -> tuple[Tensor, Any]:
        """Reads one prompt, without padding. Returns the next token's logits and the prompt's cache."""
        # Made without the model's config, the cache keeps every position; the mask applies any sliding window.
        cache = DynamicCache() if self.can_share else None
        chunk_size = PREFILL_CHUNK_TOKENS if self.can_share else len(token_ids)
        for start in range(0, len(token_ids), chunk_size):
            logits, cache = self._forward([token_ids[start : start + chunk_size]], cache)
        return logits[0], cache

    def add(self, rows: list[Row], caches: list[Any]) -> None:
        if self.can_share:
            if not self.rows:
                self._cache = BatchCache(like=caches[0])
            self._cache.add(caches, _cached_width([*self.rows, *rows]))
        else:
            [self._cache] = caches
        self.rows.extend(rows)

    def remove(self, row: Row) -> None:
        slot = self.rows.index(row)
        self.rows[slot] = self.rows[-1]
        self.rows.pop()
        if self.rows:
            self._cache.remove(slot, self.width)
        else:
            self.clear()

    def clear(self) -> None:
        self.rows, self._cache = [], None

    def step(self) -> Tensor:
        """Returns the next token's logits for each row."""
        padding = {}
        if self.can_share:
            positions = torch.tensor([[len(row.token_ids) - 1] for row in self.rows], device=self._network.device)
            distances = torch.arange(self.width, -1, -1, device=positions.device)
            padding = {"position_ids": positions, "attention_mask": distances <= positions}
        logits, self._cache = self._forward([row.token_ids[-1:] for row in self.rows], self._cache, **padding)
        return logits

    def _forward(self, token_ids: list[list[int]], cache: Any, **inputs: Any) -> tuple[Tensor, Any]:
        inputs[self._cache_name] = cache
        if "logits_to_keep" in self._parameters:
            inputs["logits_to_keep"] = 1
        output = self._network(torch.tensor(token_ids, device=self._network.device), use_cache=True, **inputs)
        return output.logits[:, -1], output[self._cache_name]


def _cached_width(rows: list[Row]) -> int:
    return max((len(row.token_ids) - 1 for row in rows), default=0)
