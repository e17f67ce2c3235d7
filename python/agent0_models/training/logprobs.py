"""The log-probabilities that a network gives to a micro-batch's trainable tokens."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from agent0_models.training.batch import MicroBatch

# Bounds the float32 copies of logits that exist at once.
CHUNK_VALUES = 1 << 25


def token_logprobs(network: Any, batch: MicroBatch, temperature: float) -> Tensor:
    predicts_trainable = batch.trainable[:, 1:]

    def keep_trainable(_head: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
        return inputs[0][predicts_trainable][None]

    # Logits are the largest tensor, so the head sees no other position. A hook keeps any scaling that follows it.
    with network.get_output_embeddings().register_forward_pre_hook(keep_trainable):
        logits: Tensor = network(input_ids=batch.token_ids[:, :-1], use_cache=False).logits[0]
    targets = batch.token_ids[:, 1:][predicts_trainable]
    if logits.numel() <= CHUNK_VALUES:
        return _pick(logits, targets, temperature)
    size = max(1, CHUNK_VALUES // logits.shape[1])
    chunks = zip(logits.split(size), targets.split(size), strict=True)  # type: ignore[no-untyped-call]
    return torch.cat([checkpoint(_pick, *chunk, temperature, use_reentrant=False) for chunk in chunks])


def _pick(logits: Tensor, targets: Tensor, temperature: float) -> Tensor:
    return torch.log_softmax(logits.float() / temperature, dim=1).gather(1, targets[:, None])[:, 0]
