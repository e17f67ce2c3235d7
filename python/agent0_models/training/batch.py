"""Reads a batch, and cuts it into the pieces that updates, processes and forward passes take."""

from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor
from transformers import PreTrainedConfig

from agent0_models.model.loaded_model import context_length
from agent0_models.startup_error import StartupError
from agent0_models.training import processes
from agent0_models.training.requests import BatchRow, StepRequest, describe
from agent0_models.training.shared_prefixes import Prefixes, can_share_prefixes, find_prefixes


@dataclass
class MicroBatch:
    token_ids: Tensor
    """Padded on the right, where a causal model needs no attention mask."""
    prefixes: Prefixes
    """Of the rows without their last tokens, which predict nothing."""
    trainable: Tensor
    """Where `token_ids` holds a token that the model wrote. The fields below have one value for each of those."""
    sampler: Tensor
    advantages: Tensor
    eps_high: Tensor
    rows_in_minibatch: int
    places: list[int]
    """Of its rows, in the whole batch."""
    weight: float
    """0 for a filler: FSDP needs every process to take as many passes as the others."""
    old: Tensor | None = None
    reference: Tensor | None = None


def read_rows(file: Path, request: StepRequest, config: PreTrainedConfig) -> list[BatchRow]:
    rows, limits = [], (config.get_text_config().vocab_size, context_length(config))
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                row = BatchRow.model_validate_json(line)
            except ValidationError as error:
                raise StartupError(f"Row {number} of the batch is unusable: {describe(error)}.") from error
            if problem := _problem_with(row, request, *limits):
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


def cut_batch(rows: list[BatchRow], request: StepRequest, config: PreTrainedConfig) -> list[list[MicroBatch]]:
    """For each minibatch, this process's micro-batches."""
    minibatches, size = [], request.micro_batch_size
    for index in range(request.minibatches):
        places = range(index * len(rows) // request.minibatches, (index + 1) * len(rows) // request.minibatches)
        # Longest first: like lengths waste less padding, and a lack of memory shows at once.
        whole = sorted(places, key=lambda place: -len(rows[place].token_ids))
        if can_share_prefixes(config):
            whole = _by_prompt(rows, whole)
        own, most = whole[processes.rank() :: processes.count()], len(whole[:: processes.count()])
        pieces = [own[start : start + size] for start in range(0, most, size)]
        minibatches.append([_pack(rows, piece or whole[-1:], len(whole), float(bool(piece))) for piece in pieces])
    return minibatches


def _by_prompt(rows: list[BatchRow], places: list[int]) -> list[int]:
    """Moves each row up to the first that has its prompt."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for place in places:
        groups.setdefault(tuple(rows[place].token_ids[: rows[place].loss_mask.index(1)]), []).append(place)
    return [place for group in groups.values() for place in group]


def flatten(minibatches: list[list[MicroBatch]]) -> list[MicroBatch]:
    return [batch for minibatch in minibatches for batch in minibatch]


def gather_reference(minibatches: list[list[MicroBatch]]) -> dict[int, Tensor]:
    """The reference's log-probabilities by row, from all processes."""
    own = {
        place: logprobs.clone()
        for batch in flatten(minibatches)
        if batch.reference is not None and batch.weight
        for place, logprobs in zip(
            batch.places, torch.split(batch.reference.cpu(), batch.trainable.sum(1).tolist()), strict=True
        )
    }
    return {place: logprobs for part in processes.from_all(own) for place, logprobs in part.items()}


def set_reference(minibatches: list[list[MicroBatch]], by_row: dict[int, Tensor]) -> None:
    for batch in flatten(minibatches) if by_row else []:
        batch.reference = torch.cat([by_row[place] for place in batch.places]).to(processes.device())


def _pack(batch: list[BatchRow], places: list[int], rows_in_minibatch: int, weight: float) -> MicroBatch:
    rows, device = [batch[place] for place in places], processes.device()
    width = max(len(row.token_ids) for row in rows)

    def padded(lists: list[list[int]] | list[list[float]], dtype: torch.dtype) -> Tensor:
        return torch.tensor([[*values, *[0] * (width - len(values))] for values in lists], dtype=dtype, device=device)

    trainable = padded([list(map(int, row.loss_mask)) for row in rows], torch.bool)

    def for_each_token(values: list[float]) -> Tensor:
        return torch.tensor(values, device=device).repeat_interleave(trainable.sum(1))

    return MicroBatch(
        token_ids=padded([row.token_ids for row in rows], torch.long),
        prefixes=find_prefixes([row.token_ids[:-1] for row in rows], device),
        trainable=trainable,
        sampler=padded([row.sampler_logprobs or [] for row in rows], torch.float32)[trainable],
        advantages=for_each_token([row.advantage or 0.0 for row in rows]),
        eps_high=for_each_token([row.eps_high or 0.0 for row in rows]),
        rows_in_minibatch=rows_in_minibatch,
        places=places,
        weight=weight,
    )
