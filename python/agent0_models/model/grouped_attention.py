"""Attention for decode steps that reads each shared key and value once.

Given a padding mask, Transformers' own function copies the whole cache for every query head of a group, at every step.
"""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

NAME = "grouped_sdpa"


def use_grouped_attention(network: PreTrainedModel) -> None:
    if network.config._attn_implementation == "sdpa" and network._supports_attention_backend:
        AttentionInterface.register(NAME, _attend)
        AttentionMaskInterface.register(NAME, sdpa_mask)
        network.set_attn_implementation(NAME)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    rows, query_heads, new_tokens, head_size = query.shape
    heads_share_mask = attention_mask is None or attention_mask.shape[1] == 1
    if new_tokens > 1 or not heads_share_mask or options.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    # With one new token, the heads of a group can stand in for positions of a single head.
    grouped = query.reshape(rows, key.shape[1], -1, head_size)
    output = scaled_dot_product_attention(grouped, key, value, attn_mask=attention_mask, scale=options.get("scaling"))
    return output.reshape(rows, 1, query_heads, -1), None
