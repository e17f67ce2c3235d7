"""Computes once what rows have in common, such as a group's prompt, and computes no padding.

In a causal model, equal prefixes have equal hidden states. So the network runs on one flat sequence with a token for
each distinct prefix. Only attention looks at other tokens, and for it the rows are laid out again.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedConfig
from transformers.integrations.sdpa_attention import sdpa_attention_forward

NAME = "shared_prefixes"
# These mix tokens in plain causal attention alone, and pass keyword arguments on to it.
MODEL_TYPES = ("llama", "qwen2", "qwen3")


class Prefixes(NamedTuple):
    """A cell is a place in the rows, padded on the right."""

    last_tokens: Tensor
    positions: Tensor
    first_cells: Tensor
    """For each prefix, the first cell that it ends in, counted through all rows."""
    of_cells: Tensor
    """For each row and column, the prefix that ends there. Padding has the first."""


def find_prefixes(rows: list[list[int]], device: torch.device) -> Prefixes:
    width = max(map(len, rows))
    known: dict[tuple[int, int], int] = {}
    first_cells: list[int] = []
    of_cells = [[0] * width for _ in rows]
    for row, tokens in enumerate(rows):
        prefix = -1
        for column, token in enumerate(tokens):
            prefix = of_cells[row][column] = known.setdefault((prefix, token), len(known))
            if prefix == len(first_cells):
                first_cells.append(row * width + column)
    lists = [token for _, token in known], [cell % width for cell in first_cells], first_cells, of_cells
    return Prefixes(*(torch.tensor(values, device=device) for values in lists))


def can_share_prefixes(config: PreTrainedConfig) -> bool:
    return config.model_type in MODEL_TYPES and not getattr(config, "sliding_window", None)


def share_prefixes(network: Any) -> None:
    """The network must then be called with `prefixes`."""
    AttentionInterface.register(NAME, _attend)
    network.set_attn_implementation(NAME)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, _mask: None, *, prefixes: Prefixes, **options: Any
) -> tuple[Tensor, None]:
    def as_rows(states: Tensor) -> Tensor:
        # Unlike that of plain indexing, the gradient of `index_select` is summed in a fixed order on a CPU.
        cells = states.squeeze(0).transpose(0, 1).index_select(0, prefixes.of_cells.flatten())
        return cells.view(*prefixes.of_cells.shape, *cells.shape[1:]).transpose(1, 2)

    rows = as_rows(query), as_rows(key), as_rows(value)
    output, _ = sdpa_attention_forward(module, *rows, None, scaling=options["scaling"])
    return output.flatten(0, 1).index_select(0, prefixes.first_cells)[None], None
