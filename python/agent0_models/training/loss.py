"""The objective, token by token. Every argument has one value for each trainable token."""

import math

import torch
from torch import Tensor

from agent0_models.training.requests import Schedule

IMPORTANCE_WEIGHT_CAP = 2.0
KL_CAP = 10.0
LOG_RATIO_LIMIT = 20.0
MISMATCH_ALARM_ABOVE = 1.05


def clipped_loss(
    logprobs: Tensor, old: Tensor, advantages: Tensor, eps_low: float, eps_high: Tensor, dual_clip: float | None
) -> tuple[Tensor, Tensor]:
    """max(-A r, -A clamp(r, 1 - eps_low, 1 + eps_high)), and whether a clip removed the token's gradient."""
    ratio = _bounded(logprobs - old).exp()
    lowest = torch.where(advantages < 0, 1 - eps_low, torch.zeros_like(ratio))
    highest = torch.where(advantages > 0, 1 + eps_high, math.inf if dual_clip is None else dual_clip)
    clipped = ((ratio < lowest) | (ratio > highest)) & (advantages != 0)
    return -advantages * ratio.clamp(lowest, highest), clipped


def kl_penalty(logprobs: Tensor, reference: Tensor) -> Tensor:
    """min(10, exp(d) - d - 1), where d = reference - current."""
    difference = _bounded(reference - logprobs)
    return (difference.expm1() - difference).clamp(max=KL_CAP)


def importance_weight(old: Tensor, sampler: Tensor) -> Tensor:
    """Corrects for tokens having come from the sampler's arithmetic and not the trainer's."""
    return (old - sampler).exp().clamp(max=IMPORTANCE_WEIGHT_CAP)


def mismatch(old: Tensor, sampler: Tensor) -> Tensor:
    return _bounded(old - sampler).abs().exp()


def token_shares(tokens_by_row: Tensor, rows_in_minibatch: int) -> Tensor:
    """Weights that make a sum over tokens the mean of per-row means, however the minibatch is cut up."""
    return (1 / (tokens_by_row.double() * rows_in_minibatch)).repeat_interleave(tokens_by_row)


def rate_share(schedule: Schedule, update: int, updates: int) -> float:
    """The share of the learning rate at an update, counted from 0."""
    if update < schedule.warmup_updates:
        return (update + 1) / schedule.warmup_updates
    progress = (update - schedule.warmup_updates) / (updates - schedule.warmup_updates)
    return {"none": 1.0, "linear": 1 - progress, "cosine": (1 + math.cos(math.pi * progress)) / 2}[schedule.decay]


def _bounded(log_ratio: Tensor) -> Tensor:
    # Past this, exp overflows and a clipped token's zero gradient becomes NaN.
    return log_ratio.clamp(-LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)
