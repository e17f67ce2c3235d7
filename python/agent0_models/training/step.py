"""One step: a function from a checkpoint and a batch to a new checkpoint, applied once however often it is asked."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from agent0_models.startup_error import StartupError
from agent0_models.training import checkpoint, processes, state
from agent0_models.training.batch import MicroBatch, cut_batch, flatten, gather_reference, read_rows
from agent0_models.training.folders import is_taken, write_once
from agent0_models.training.learner import Learner
from agent0_models.training.requests import Policy, Report, StepRequest
from agent0_models.training.resident import Resident
from agent0_models.training.updates import NonFiniteError, measure_mismatch, score, score_old, take_updates

resident = Resident()


class Stopwatch:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.seconds: dict[str, float] = {}

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        if processes.device().type == "cuda":
            torch.cuda.synchronize()
        self.seconds[name] = time.monotonic() - started

    def read(self) -> dict[str, Any]:
        """Saving is the phase in which the record is written."""
        seconds = time.monotonic() - self.started
        return {"seconds": seconds, "phaseSeconds": {**self.seconds, "saving": seconds - sum(self.seconds.values())}}


def apply_step(request: StepRequest, batch_file: Path, report: Report) -> dict[str, Any]:
    """Only the first process's result is used."""
    if request.processes != processes.count():
        raise StartupError(f"This trainer has {processes.count()} processes, not {request.processes}.")
    batch_hash = checkpoint.hash_file(batch_file)
    if not processes.from_first(is_taken(request.output)):
        try:
            _train(request, batch_file, batch_hash, report)
        except NonFiniteError as error:
            return {"outcome": "non-finite", "quantity": error.quantity, "update": error.update}
    return checkpoint.stored_result(request, batch_hash) if processes.rank() == 0 else {}


def _train(request: StepRequest, batch_file: Path, batch_hash: str, report: Report) -> None:
    watch = Stopwatch()
    with watch.phase("loading"):
        report("loading", 0, 1)
        learner, was_kept = resident.take_learner(request, report)
        rows = read_rows(batch_file, request, learner.network.config)
        minibatches = cut_batch(rows, request, learner.network.config)
    with watch.phase("reference"):
        _score_reference(learner, flatten(minibatches), request, report)
    with watch.phase("scoring"):
        score_old(learner, minibatches, request, report)
    with watch.phase("updating"):
        figures = take_updates(learner, minibatches, request, report)
    result = {
        "outcome": "applied",
        "batch": {"sha256": batch_hash, "rows": len(rows)},
        "trainableTokens": sum(sum(row.loss_mask) for row in rows),
        "mismatch": measure_mismatch(flatten(minibatches)) if request.objective == "policy" else None,
        **figures,
    }

    report("saving", 0, 1)
    # After a load the state is saved, or runs that take turns on one trainer would replay at every step.
    attempt, saves_state = processes.from_first((secrets.token_hex(8), not was_kept or state.is_due(request)))
    reference = {} if saves_state else gather_reference(minibatches)
    weights = learner.gather_served_weights()

    def write(folder: Path) -> None:
        if saves_state:
            state.save_state(learner, processes.from_first(folder))
        checkpoint.write_served(folder, learner, weights, batch_file)
        if not saves_state:
            state.link_state(folder, request, folder / checkpoint.BATCH, reference)
        checkpoint.write_record(folder, request, result | watch.read(), attempt, learner.served_dtype())

    if processes.rank() == 0:
        write_once(request.output, write, checkpoint.RECORD)
    elif saves_state:
        state.save_state(learner, processes.from_first(Path()))
    resident.keep_learner(learner, request, attempt)


def _score_reference(learner: Learner, batches: list[MicroBatch], request: StepRequest, report: Report) -> None:
    if request.reference is None or request.kl_weight == 0 or request.reference == request.parent:
        return  # the parent's log-probabilities are the old ones, which need no pass of their own
    if request.lora and request.reference == Policy(base=request.parent.base, checkpoint=None):
        with learner.without_adapter():
            scores = score(learner.model, batches, request.temperature, report)
    else:
        model = resident.reference(request.reference)
        try:
            scores = score(model.to(processes.device()), batches, request.temperature, report)
        finally:
            model.cpu()
    for batch, logprobs in zip(batches, scores, strict=True):
        batch.reference = logprobs
