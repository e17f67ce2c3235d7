"""The keys and values of a batch, in buffers that rows join and leave between steps.

Every row ends at the same column and is masked on its left, so a step writes one column in place. Transformers' own
cache would copy everything to add a token.
"""

from typing import Any

from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

SPARE_COLUMNS = 128


class _BatchLayer(DynamicLayer):
    """Buffers are [slot, head, column, feature]. The first `rows` slots and the columns `start:end` are in use."""

    def __init__(self, keys: Tensor, values: Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.buffers = [states.new_zeros(0, states.shape[1], 0, states.shape[3]) for states in (keys, values)]
        self.rows = self.start = self.end = 0
        self.is_initialized = True

    def get_seq_length(self) -> int:
        return self.end - self.start

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        if self.end == self.buffers[0].shape[2]:
            self._reallocate(self.rows, self.get_seq_length())
        self.end += 1
        keys, values = (buffer[: self.rows, :, self.start : self.end] for buffer in self.buffers)
        keys[:, :, -1:] = key_states
        values[:, :, -1:] = value_states
        return keys, values

    def add(self, newcomers: list[Any], width: int) -> None:
        rows = self.rows + len(newcomers)
        if rows > len(self.buffers[0]) or width > self.end:
            self._reallocate(rows, width)
        for slot, newcomer in enumerate(newcomers, self.rows):
            for buffer, states in zip(self.buffers, (newcomer.keys, newcomer.values), strict=True):
                # The mask hides a former row's numbers, but would not hide its NaNs.
                buffer[slot].zero_()
                buffer[slot, :, self.end - states.shape[2] : self.end] = states[0]
        self.rows, self.start = rows, self.end - width

    def remove(self, slot: int, width: int) -> None:
        self.rows -= 1
        if slot != self.rows:
            for buffer in self.buffers:
                buffer[slot] = buffer[self.rows]
        self.start = self.end - width

    def _reallocate(self, slots: int, width: int) -> None:
        for index, old in enumerate(self.buffers):
            # Zeros, because masked columns still enter the products.
            new = old.new_zeros(slots, old.shape[1], width + SPARE_COLUMNS, old.shape[3])
            new[: self.rows, :, width - self.get_seq_length() : width] = old[: self.rows, :, self.start : self.end]
            self.buffers[index] = new
        self.start, self.end = 0, width


class BatchCache(Cache):
    def __init__(self, like: Any) -> None:
        self._batch_layers = [_BatchLayer(layer.keys, layer.values) for layer in like.layers]
        super().__init__(layers=list(self._batch_layers))

    def add(self, caches: list[Any], width: int) -> None:
        """Appends one row for each single-row cache. `width` is the longest row's length afterwards."""
        for index, layer in enumerate(self._batch_layers):
            layer.add([cache.layers[index] for cache in caches], width)

    def remove(self, slot: int, width: int) -> None:
        """Frees a slot by moving the last row into it. `width` is the longest row's length afterwards."""
        for layer in self._batch_layers:
            layer.remove(slot, width)
