"""Picks the next token from one row of logits."""

import torch
from torch import Tensor

from agent0_models.sampling.settings import SamplingSettings

GREEDY_BELOW = 1e-5
USUAL_NUCLEUS_SIZE = 256


def choose_token(logits: Tensor, settings: SamplingSettings, draw: float) -> int:
    """Applies temperature, top-k, then top-p, and inverts the distribution at `draw`, which is uniform in [0, 1)."""
    if settings.temperature < GREEDY_BELOW:
        return int(logits.argmax())
    probabilities = torch.softmax(logits.double() / settings.temperature, dim=0)
    if settings.top_k is None and settings.top_p == 1:
        return _invert(probabilities, draw)

    if settings.top_k is None:
        weights, tokens = probabilities.topk(min(USUAL_NUCLEUS_SIZE, len(probabilities)))
        # Sorting a whole vocabulary costs more than a row's share of the forward pass, and is seldom needed.
        if weights.sum() < settings.top_p:
            weights, tokens = probabilities.sort(descending=True)
    else:
        weights, tokens = probabilities.topk(min(settings.top_k, len(probabilities)))
        weights = weights / weights.sum()
    nucleus_size = int(torch.searchsorted(weights.cumsum(0), settings.top_p)) + 1
    return int(tokens[_invert(weights[:nucleus_size], draw)])


def _invert(weights: Tensor, draw: float) -> int:
    cumulative = weights.cumsum(0)
    return int(torch.searchsorted(cumulative[:-1], cumulative[-1] * draw, right=True))
