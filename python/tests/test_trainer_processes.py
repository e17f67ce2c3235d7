"""Steps in processes of their own: killed, racing, and sharing one step."""

import json
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import pytest
import torch
import torch.distributed.checkpoint as dcp
from service import PATIENCE_SECONDS, Json
from steps import (
    LORA,
    assert_same_update,
    distance,
    first_moment,
    optimizer_state,
    policy,
    run,
    step,
    step_message,
    weights_file,
)
from tiny_model import write_tiny_model
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import AutoModelForCausalLM

from agent0_models.training import learner, logprobs, processes
from agent0_models.training.step import resident

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"

# The libraries are imported once, where each new interpreter would take seconds.
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["agent0_models.training.commands", "peft"])


def exit_codes(*calls: tuple[Callable[..., object], ...]) -> list[int | None]:
    children = [context.Process(target=target, args=arguments) for target, *arguments in calls]
    for child in children:
        child.start()
    for child in children:
        child.join(PATIENCE_SECONDS)
        child.kill()
    return [child.exitcode for child in children]


def die(*_: object) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def die_while_updating(message: Json) -> None:
    register_optimizer_step_post_hook(die)
    run(message)


def die_while_writing(message: Json) -> None:
    # Its share of the state is on disk, and the index is not.
    write_data = dcp.FileSystemWriter.write_data
    dcp.FileSystemWriter.write_data = lambda *given: die(write_data(*given))
    run(message)


def die_before_answering(message: Json) -> None:
    def rename(source: Path, target: Path) -> None:
        source.replace(target)
        if target.is_dir():
            die()

    Path.rename = rename
    run(message)


def take_part(rank: int, meeting: Path, act: Callable[[Json], object], messages: list[Json]) -> None:
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME=LOOPBACK)
    torch.set_num_threads(1)
    processes.join(str(meeting))
    for message in messages:
        act(message)
        processes.from_all(None)


def two_ranks(
    *messages: Json, first: Callable[[Json], object] = run, second: Callable[[Json], object] | None = None
) -> list[int | None]:
    meeting = Path(messages[0]["batch"]).with_name(f"meeting-{os.urandom(4).hex()}")
    return exit_codes((take_part, 0, meeting, first, messages), (take_part, 1, meeting, second or first, messages))


def run_lean(message: Json) -> None:
    learner.MOST_ACTIVATION_BYTES, logprobs.CHUNK_VALUES = 0, 2000
    run(message)


def run_moving(message: Json) -> None:
    """As with a card, the state is copied to main memory after a step and back before the next."""
    processes.device = lambda: torch.device("cpu", 0)
    held = torch.ones(1)
    assert held.to(processes.device()).data_ptr() != held.data_ptr()
    run_lean(message)


def run_in_bfloat16(message: Json) -> None:
    processes.choose_device = lambda: ("cpu", torch.bfloat16)
    run_lean(message)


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
@pytest.mark.parametrize(("lora", "minibatches", "act"), [(None, 4, run), (None, 2, run_moving), (LORA, 4, run_moving)])
def test_two_ranks_give_the_same_update_as_one_process_and_hold_half_each(
    tmp_path: Path, rows: list[Json], lora: Json | None, minibatches: int, act: Callable[[Json], object]
) -> None:
    model = write_tiny_model(tmp_path / "model", tie_word_embeddings=act is run_moving)
    settings = {"lora": lora, "minibatches": minibatches, "reference": policy(model), "klWeight": 0.1, "maxGradNorm": 1}
    step(tmp_path / "first", policy(model), rows, **settings)
    resident.forget()  # so that both chains begin with a load, and save at the same steps

    def chain(name: str, count: int) -> list[Json]:
        folders = [tmp_path / "first", *(tmp_path / f"{name}-{number}" for number in (1, 2, 3))]
        own = {**settings, "saveEvery": 2, "processes": count}
        return [step_message(output, policy(model, parent), rows, **own) for parent, output in pairwise(folders)]

    alone = [run(message) for message in chain("one", 1)][-1]
    assert two_ranks(*chain("two", 2), first=act) == [0, 0]
    # One process goes on from the state that two saved, and replays their step.
    step(tmp_path / "mixed", policy(model, tmp_path / "two-2"), rows, **settings)

    for name in ("two-3", "mixed"):
        assert_same_update(tmp_path / name, tmp_path / "one-3")
    shared = json.loads((tmp_path / "two-3/step.json").read_text())["result"]
    for name in ("loss", "kl", "entropy", "clippedShare", "gradientNorm", "mismatch"):
        assert shared[name] == pytest.approx(alone[name], rel=1e-4, abs=1e-5)
    stored = dcp.FileSystemReader(tmp_path / "two-3/state").read_metadata().state_dict_metadata.values()
    assert all(
        [2 * part.sizes.numel() for part in each.chunks] == [each.size.numel()] * 2 for each in stored if each.size
    )
    assert type(AutoModelForCausalLM.from_pretrained(tmp_path / "two-3")).__name__ == "LlamaForCausalLM"


@pytest.mark.parametrize("lora", [None, LORA])
def test_two_ranks_in_bfloat16_follow_float32(tmp_path: Path, base: Json, rows: list[Json], lora: Json | None) -> None:
    step(tmp_path / "exact", base, rows, lora=lora)
    assert two_ranks(step_message(tmp_path / "a", base, rows, lora=lora, processes=2), first=run_in_bfloat16) == [0, 0]
    assert 1e-3 < distance(first_moment(tmp_path / "a"), first_moment(tmp_path / "exact")) < 0.2


@pytest.mark.parametrize("death", [die_while_updating, die_while_writing])
def test_after_kill_9_of_one_rank_each_step_is_applied_once(
    tmp_path: Path, base: Json, rows: list[Json], death: Callable[[Json], None]
) -> None:
    step(tmp_path / "1", base, rows)
    step(tmp_path / "2", policy(base["base"], tmp_path / "1"), rows, saveEvery=9)
    parent = policy(base["base"], tmp_path / "2")
    step(tmp_path / "undisturbed", parent, rows)
    message = step_message(tmp_path / "a", parent, rows, processes=2)
    assert two_ranks(message, second=death) == [1, -signal.SIGKILL]
    assert not (tmp_path / "a").exists()
    assert two_ranks(message, message) == [0, 0]
    assert_same_update(tmp_path / "a", tmp_path / "undisturbed")
    assert {int(state["step"]) for state in optimizer_state(tmp_path / "a")} == {3}
    assert list(tmp_path.glob("a*")) == [tmp_path / "a"]
