"""The log-probabilities that a network gives to a micro-batch's trainable tokens."""

from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from agent0_models.training import processes
from agent0_models.training.batch import MicroBatch
from agent0_models.training.shared_prefixes import Prefixes, can_share_prefixes, share_prefixes

# The most logits that exist at once. src/models/training/memory.ts counts on it.
CHUNK_VALUES = 1 << 26


class TokenLogprobs(nn.Module):
    """A module, and FSDP's root, so that the head's weights are whole while its chunks are computed."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.shares_prefixes = can_share_prefixes(network.config)
        if self.shares_prefixes:
            share_prefixes(network)

    def forward(
        self, token_ids: Tensor, prefixes: Prefixes, trainable: Tensor, temperature: float
    ) -> tuple[Tensor, Tensor]:
        """The log-probability and the entropy at each trainable token."""
        predicts_trainable = trainable[:, 1:]
        inputs, targets = token_ids[:, :-1], token_ids[:, 1:][predicts_trainable]
        places, extra = predicts_trainable.flatten().nonzero()[:, 0], {}
        if self.shares_prefixes:
            inputs, places = prefixes.last_tokens[None], prefixes.of_cells[predicts_trainable]
            extra = {"position_ids": prefixes.positions[None], "prefixes": prefixes}
        size = max(1, CHUNK_VALUES // self.network.config.get_text_config().vocab_size)
        fits = len(targets) <= size
        seen: dict[str, Any] = {}

        def keep_trainable(_head: nn.Module, given: tuple[Tensor, ...]) -> Tensor:
            seen["hidden"] = given[0].flatten(0, 1).index_select(0, places)
            return seen["hidden"][None] if fits else seen["hidden"][None, :1]  # type: ignore[no-any-return]

        with (
            self.network.get_output_embeddings().register_forward_pre_hook(keep_trainable),
            self.network.get_decoder().register_forward_hook(lambda _, __, output: seen.update(decoded=output)),
        ):
            logits = self.network(input_ids=inputs, use_cache=False, **extra).logits[0]
        if fits:
            return _pick(logits, targets, temperature)

        def finish(hidden: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
            # The network runs without its decoder, which keeps whatever it does after the head, such as Gemma's cap.
            with (
                patch.object(self.network.get_decoder(), "forward", lambda *_, **__: seen["decoded"]),
                self.network.get_output_embeddings().register_forward_pre_hook(lambda *_: hidden[None]),
            ):
                return _pick(self.network(input_ids=inputs[:1, :1], use_cache=False).logits[0], wanted, temperature)

        chunks = zip(seen["hidden"].split(size), targets.split(size), strict=True)  # type: ignore[no-untyped-call]
        logprobs, entropies = zip(*[checkpoint(finish, *chunk, use_reentrant=False) for chunk in chunks], strict=True)
        return torch.cat(logprobs), torch.cat(entropies)


def token_logprobs(model: TokenLogprobs, batch: MicroBatch, temperature: float) -> tuple[Tensor, Tensor]:
    dtype = processes.compute_dtype()
    with torch.autocast(processes.device().type, dtype, enabled=dtype != torch.float32):
        both: tuple[Tensor, Tensor] = model(batch.token_ids, batch.prefixes, batch.trainable, temperature)
    return both


def _pick(logits: Tensor, targets: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    everything = torch.log_softmax(logits.float() if temperature == 1 else logits.float() / temperature, dim=1)
    # Only an update reports the entropy. A token that is ruled out gives 0 times infinity, which counts as 0.
    entropy = torch.zeros_like(targets, dtype=everything.dtype)
    if torch.is_grad_enabled():
        entropy = -everything.detach().exp().mul_(everything.detach()).nansum(1)
    # FSDP warns of an output that is a view.
    return everything.gather(1, targets[:, None])[:, 0].clone(), entropy
