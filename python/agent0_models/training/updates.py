"""Scores a batch and takes the optimizer's updates on it."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from agent0_models.training import loss
from agent0_models.training.batch import MicroBatch
from agent0_models.training.logprobs import token_logprobs
from agent0_models.training.optimizer import SharedAdamW
from agent0_models.training.processes import accelerator, total
from agent0_models.training.requests import Report, StepRequest


@dataclass
class NonFiniteError(Exception):
    quantity: str
    update: int


@torch.no_grad()
def score(network: Any, batches: list[MicroBatch], temperature: float, report: Report) -> list[Tensor]:
    scores = []
    for done, batch in enumerate(batches):
        report("scoring", done, len(batches))
        with accelerator().autocast():
            scores.append(token_logprobs(network, batch, temperature))
    return scores


def measure_mismatch(batches: list[MicroBatch]) -> dict[str, Any]:
    sums = torch.zeros(3, dtype=torch.float64, device=accelerator().device)
    for batch in batches:
        assert batch.old is not None
        values = [loss.mismatch(batch.old, batch.sampler), loss.importance_weight(batch.old, batch.sampler)]
        sums += torch.stack([*values, torch.ones_like(batch.old)]).double().sum(1)
    ratios, weights, tokens = total(sums).tolist()
    ratio = ratios / tokens
    return {"ratio": ratio, "meanImportanceWeight": weights / tokens, "alarm": ratio > loss.MISMATCH_ALARM_ABOVE}


def take_updates(
    network: Any,
    optimizer: SharedAdamW,
    minibatches: list[list[MicroBatch]],
    request: StepRequest,
    report: Report,
) -> dict[str, Any]:
    parameters = optimizer.parameters
    updates = request.epochs * request.minibatches
    history = []
    for update in range(updates):
        report("updating", update, updates)
        sums = torch.zeros(4, dtype=torch.float64, device=accelerator().device)
        for batch in minibatches[update % request.minibatches]:
            sums += _accumulate_gradient(network, batch, request)
            report("updating", update, updates)
        sums = total(sums)
        _require_finite(sums, "loss", update)
        _sum_gradients(parameters)
        norm = accelerator().clip_grad_norm_(parameters, request.max_grad_norm)
        _require_finite(norm, "gradient", update)
        optimizer.step(request.learning_rate * loss.rate_share(request.schedule, update, updates))
        _require_finite(nn.utils.get_total_norm(parameters), "weights", update)
        value, kl, clipped, tokens = sums.tolist()
        history.append({"loss": value, "kl": kl, "clippedShare": clipped / tokens, "gradientNorm": float(norm)})
    report("updating", updates, updates)
    means = {name: fmean(entry[name] for entry in history) for name in history[0]}
    return {**means, "lastLoss": history[-1]["loss"], "updates": updates}


def _accumulate_gradient(network: Any, batch: MicroBatch, request: StepRequest) -> Tensor:
    """Returns the micro-batch's part of the loss and of the KL, and its counts of clipped and of all tokens."""
    with accelerator().autocast():
        logprobs = token_logprobs(network, batch, request.temperature)
    shares = loss.token_shares(batch.trainable.sum(1), batch.rows_in_minibatch)
    if batch.old is None:
        losses, clipped = -logprobs, torch.zeros_like(logprobs)
    else:
        losses, clipped = loss.clipped_loss(
            logprobs, batch.old, batch.advantages, request.eps_low, batch.eps_high, request.dual_clip
        )
        losses = losses * loss.importance_weight(batch.old, batch.sampler)
    kl = torch.zeros_like(logprobs) if batch.reference is None else loss.kl_penalty(logprobs, batch.reference)
    losses = (losses + request.kl_weight * kl) * shares
    accelerator().backward(losses.sum())
    return torch.stack([losses, kl * shares, clipped.double(), torch.ones_like(shares)]).detach().sum(1)


def _sum_gradients(parameters: list[nn.Parameter]) -> None:
    # Summed once an update, so that processes need not have equal numbers of micro-batches.
    for parameter in parameters:
        parameter.grad = total(torch.zeros_like(parameter) if parameter.grad is None else parameter.grad)


def _require_finite(values: Tensor, quantity: str, update: int) -> None:
    if not values.isfinite().all():
        raise NonFiniteError(quantity, update + 1)
