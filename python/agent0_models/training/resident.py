"""What stays in memory between steps, and how it is rebuilt from a checkpoint when it is not there."""

import gc
from pathlib import Path

import torch

from agent0_models.model.source import find_version
from agent0_models.startup_error import StartupError
from agent0_models.training import checkpoint, processes, state
from agent0_models.training.batch import cut_batch, read_rows, set_reference
from agent0_models.training.learner import Learner
from agent0_models.training.logprobs import TokenLogprobs
from agent0_models.training.networks import load_frozen
from agent0_models.training.requests import Policy, Report, StepRequest
from agent0_models.training.sharding import shard
from agent0_models.training.updates import score_old, take_updates


class Resident:
    def __init__(self) -> None:
        self._learner: tuple[object, Learner] | None = None
        self._reference: tuple[object, TokenLogprobs] | None = None

    def take_learner(self, request: StepRequest, report: Report) -> tuple[Learner, bool]:
        """The parent's learner, and whether it was in memory. It is given up, so a failed step leaves nothing."""
        wanted = (_identify(request.parent), request.lora)
        learner = self._learner[1] if self._learner and self._learner[0] == wanted else None
        self._learner, was_kept = None, learner is not None
        if learner is None:
            gc.collect()
            learner = _restore(request, report)
        learner.move_to(processes.device())
        if not request.continue_optimizer:
            learner.forget_moments()
        return learner, was_kept

    def keep_learner(self, learner: Learner, request: StepRequest, attempt: str) -> None:
        """If a rival attempt wrote the checkpoint, the next step finds another attempt's name there, and reads it."""
        # The sampler needs the card next.
        learner.move_to(torch.device("cpu"))
        self._learner = (((request.parent.base, str(request.output), attempt), request.lora), learner)

    def forget(self) -> None:
        self._learner = self._reference = None
        gc.collect()

    def reference(self, policy: Policy) -> TokenLogprobs:
        wanted = _identify(policy)
        if not (self._reference and self._reference[0] == wanted):
            self._reference = None
            model = TokenLogprobs(load_frozen(find_version(policy.base, policy.checkpoint)))
            shard(model)
            self._reference = (wanted, model)
        return self._reference[1]


def _identify(policy: Policy) -> object:
    """Changes when the folder is written again."""
    return processes.from_first((policy.base, policy.checkpoint, checkpoint.writer_of(policy)))


def _restore(request: StepRequest, report: Report) -> Learner:
    learner = Learner(find_version(request.parent.base, request.parent.checkpoint), request)
    folder = Path(request.parent.checkpoint or "")
    if not (request.parent.checkpoint and (folder / checkpoint.RECORD).is_file()):
        return learner
    has_state = (folder / state.STATE).is_dir()
    if request.continue_optimizer and not (has_state or (folder / state.OPTIMIZER).is_file()):
        raise StartupError(f"'{folder}' no longer has the optimizer's state; restore it, or start a new optimizer.")
    # A fresh optimizer needs the state only for the digits that the served weights have lost.
    if not (request.continue_optimizer or (has_state and checkpoint.is_rounded(folder))):
        return learner
    state.load_state(learner, folder)
    steps = list(state.steps_to_replay(folder))
    for done, (earlier, batch_file, reference) in enumerate(steps):

        def replaying(*_: object, done: int = done) -> None:
            report("replaying", done, len(steps))

        again = earlier.model_copy(update={"micro_batch_size": request.micro_batch_size})
        config = learner.network.config
        minibatches = cut_batch(read_rows(batch_file, again, config), again, config)
        set_reference(minibatches, reference)
        score_old(learner, minibatches, again, replaying)
        take_updates(learner, minibatches, again, replaying)
    return learner
