"""Reads a batch, and cuts it into the pieces that updates, processes and forward passes take."""

from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor

from agent0_models.startup_error import StartupError
from agent0_models.training.requests import BatchRow, StepRequest, describe


@dataclass
class MicroBatch:
    token_ids: Tensor
    """Padded on the right, where a causal model needs no attention mask."""
    trainable: Tensor
    """Where `token_ids` holds a token that the model wrote. The fields below have one value for each of those."""
    sampler: Tensor
    advantages: Tensor
    eps_high: Tensor
    rows_in_minibatch: int
    old: Tensor | None = None
    reference: Tensor | None = None


def read_rows(file: Path, request: StepRequest, vocabulary_size: int, context_length: int) -> list[BatchRow]:
    rows = []
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                row = BatchRow.model_validate_json(line)
            except ValidationError as error:
                raise StartupError(f"Row {number} of the batch is unusable: {describe(error)}.") from error
            if problem := _problem_with(row, request, vocabulary_size, context_length):
                raise StartupError(f"Row {number} of the batch is unusable: {problem}.")
            rows.append(row)
    if len(rows) < request.minibatches:
        raise StartupError(f"{len(rows)} rows cannot fill {request.minibatches} minibatches; ask for fewer.")
    return rows


def _problem_with(row: BatchRow, request: StepRequest, vocabulary_size: int, context_length: int) -> str | None:
    if request.objective == "policy" and None in (row.sampler_logprobs, row.advantage, row.eps_high):
        return "the policy objective needs samplerLogprobs, advantage and epsHigh"
    if max(row.token_ids) >= vocabulary_size:
        return f"token {max(row.token_ids)} is not in the model's vocabulary, so another model sampled it"
    if len(row.token_ids) > context_length:
        return f"its {len(row.token_ids)} tokens exceed the model's context of {context_length}"
    return None


def cut_batch(rows: list[BatchRow], request: StepRequest, rank: int, device: torch.device) -> list[list[MicroBatch]]:
    """For each minibatch, this process's micro-batches. A process may have none."""
    minibatches = []
    for index in range(request.minibatches):
        whole = rows[index * len(rows) // request.minibatches : (index + 1) * len(rows) // request.minibatches]
        # Longest first: like lengths waste less padding, and a lack of memory shows at once.
        own = sorted(whole, key=lambda row: -len(row.token_ids))[rank :: request.processes]
        size = request.micro_batch_size
        minibatches.append([_pack(own[start : start + size], len(whole), device) for start in range(0, len(own), size)])
    return minibatches


def _pack(rows: list[BatchRow], rows_in_minibatch: int, device: torch.device) -> MicroBatch:
    width = max(len(row.token_ids) for row in rows)

    def padded(lists: list[list[int]] | list[list[float]], dtype: torch.dtype) -> Tensor:
        return torch.tensor([[*values, *[0] * (width - len(values))] for values in lists], dtype=dtype, device=device)

    trainable = padded([list(map(int, row.loss_mask)) for row in rows], torch.bool)

    def for_each_token(values: list[float]) -> Tensor:
        return torch.tensor(values, device=device).repeat_interleave(trainable.sum(1))

    return MicroBatch(
        token_ids=padded([row.token_ids for row in rows], torch.long),
        trainable=trainable,
        sampler=padded([row.sampler_logprobs or [] for row in rows], torch.float32)[trainable],
        advantages=for_each_token([row.advantage or 0.0 for row in rows]),
        eps_high=for_each_token([row.eps_high or 0.0 for row in rows]),
        rows_in_minibatch=rows_in_minibatch,
    )
