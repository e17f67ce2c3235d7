"""Steps in processes of their own: killed, racing, and sharing one step."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
import torch
from service import PATIENCE_SECONDS, Json
from steps import LORA, assert_same_update, optimizer_state, policy, run, step, step_message, weights_file
from torch.optim.optimizer import register_optimizer_step_post_hook

from agent0_models.training.checkpoint import stored_result
from agent0_models.training.requests import StepRequest

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"

# The libraries are imported once, where each new interpreter would take seconds.
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["agent0_models.training.commands", "peft"])


def exit_codes(*calls: tuple[Callable[..., object], ...]) -> list[int | None]:
    processes = [context.Process(target=target, args=arguments) for target, *arguments in calls]
    for process in processes:
        process.start()
    for process in processes:
        process.join(PATIENCE_SECONDS)
        process.kill()
    return [process.exitcode for process in processes]


def die(*_: object) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def die_while_updating(message: Json) -> None:
    register_optimizer_step_post_hook(die)
    run(message)


def die_while_writing(message: Json) -> None:
    def write_half(state: object, file: Path, save: Callable[..., None] = torch.save) -> None:
        save(state, file)
        os.truncate(file, file.stat().st_size // 2)
        die()

    torch.save = write_half
    run(message)


def die_before_answering(message: Json) -> None:
    def rename(source: Path, target: Path) -> None:
        source.replace(target)
        die()

    Path.rename = rename
    run(message)


def take_part(message: Json, rank: int, meeting: Path) -> None:
    ranks = {"RANK": str(rank), "LOCAL_RANK": str(rank), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    os.environ.update(ranks, AGENT0_TRAINER_MEETING_FILE=str(meeting), GLOO_SOCKET_IFNAME=LOOPBACK)
    run(message)


@pytest.mark.parametrize("lora", [None, LORA])
@pytest.mark.parametrize(
    ("death", "left"), [(die_while_updating, []), (die_while_writing, ["a.partial"]), (die_before_answering, ["a"])]
)
def test_after_kill_9_a_retry_gives_bit_identical_weights(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, death: Callable[[Json], None], left: list[str]
) -> None:
    settings = {"lora": lora, "minibatches": 2, "epochs": 2}
    step(tmp_path / "parent", base, rows, **settings)
    parent = policy(base["base"], tmp_path / "parent")
    step(tmp_path / "undisturbed", parent, rows, **settings)

    message = step_message(tmp_path / "a", parent, rows, **settings)
    assert exit_codes((death, message)) == [-signal.SIGKILL]
    assert [path.name.split("-")[0] for path in tmp_path.glob("a*")] == left
    assert exit_codes((run, message)) == [0]
    assert weights_file(tmp_path / "a").read_bytes() == weights_file(tmp_path / "undisturbed").read_bytes()
    assert {int(state["step"]) for state in optimizer_state(tmp_path / "a")} == {8}
    assert list(tmp_path.glob("a*")) == [tmp_path / "a"]


def test_rival_attempts_leave_one_checkpoint(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    message = step_message(tmp_path / "a", base, rows)
    assert exit_codes((run, message), (run, message)) == [0, 0]
    step(tmp_path / "b", base, rows)
    assert weights_file(tmp_path / "a").read_bytes() == weights_file(tmp_path / "b").read_bytes()
    assert list(tmp_path.glob("a*")) == [tmp_path / "a"]


# With 4 minibatches of the 7 rows, one process has no row in the first.
@pytest.mark.parametrize(("lora", "minibatches", "goes_on"), [(None, 2, True), (LORA, 4, False)])
def test_two_processes_give_the_same_update_as_one(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, minibatches: int, goes_on: bool
) -> None:
    settings = {"lora": lora, "minibatches": minibatches, "epochs": 2, "reference": base, "klWeight": 0.1}
    step(tmp_path / "parent", base, rows, **settings)
    parent = policy(base["base"], tmp_path / "parent") if goes_on else base
    alone = step(tmp_path / "one", parent, rows, **settings)
    message = step_message(tmp_path / "two", parent, rows, processes=2, **settings)
    assert exit_codes(*[(take_part, message, rank, tmp_path / "meeting") for rank in (0, 1)]) == [0, 0]

    assert_same_update(tmp_path / "two", tmp_path / "one")
    for ours, theirs in zip(optimizer_state(tmp_path / "two"), optimizer_state(tmp_path / "one"), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-5)
    shared = stored_result(StepRequest.model_validate(message["request"]), alone["batch"]["sha256"])
    for name in ("loss", "kl", "clippedShare", "gradientNorm", "mismatch"):
        assert shared[name] == pytest.approx(alone[name], rel=1e-4, abs=1e-5)
