"""Checkpoints that the first release's own trainer wrote, run from this repository's history."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from service import Json
from steps import LORA, distance, logprobs_of, optimizer_state, policy, run, saved_state, step_message, weights
from test_trainer_processes import two_ranks
from tiny_model import write_tiny_model

from agent0_models.model.loading import load_version
from agent0_models.model.source import find_version

FIRST_RELEASE = "f13b390"
KINDS = {"full": None, "lora": LORA}

both_kinds = pytest.mark.parametrize("kind", KINDS)


def message_for(folder: Path, kind: str, number: int, rows: list[Json], name: str = "old", **changes: object) -> Json:
    """Step `number`, from the first release's checkpoint before it."""
    model = folder / "model"
    parent = policy(model, folder / f"{kind}-old-{number - 1}" if number > 1 else None)
    settings = {"lora": KINDS[kind], "reference": policy(model), "klWeight": 0.1, "minibatches": 2, "weightDecay": 0.1}
    message = step_message(folder / f"{kind}-{name}-{number}", parent, rows, **settings, maxGradNorm=1, **changes)
    del message["request"]["saveEvery"]
    return message


@pytest.fixture(scope="module")
def written(tmp_path_factory: pytest.TempPathFactory, rows: list[Json]) -> Path:
    """A folder with two steps of each kind."""
    folder = tmp_path_factory.mktemp("first-release")
    command = ["git", "archive", FIRST_RELEASE, "python/agent0_models"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks commit {FIRST_RELEASE}.")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    write_tiny_model(folder / "model", architecture="qwen3", head_dim=8, tie_word_embeddings=True)
    with subprocess.Popen(
        [sys.executable, "-m", "agent0_models.training"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder / "python"), "PYTHONDONTWRITEBYTECODE": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as trainer:
        for kind in KINDS:
            for number in (1, 2):
                print(json.dumps(message_for(folder, kind, number, rows)), file=trainer.stdin, flush=True)
                answer = next(line for line in map(json.loads, trainer.stdout) if "progress" not in line)
                assert answer["result"]["outcome"] == "applied"
    return folder


@both_kinds
@pytest.mark.parametrize("processes", [1, 2])
def test_going_on_gives_the_step_that_the_first_release_took(
    written: Path, rows: list[Json], kind: str, processes: int
) -> None:
    message = message_for(written, kind, 2, rows, f"new{processes}", processes=processes)
    assert two_ranks(message) == [0, 0] if processes == 2 else run(message)
    before, old, new = written / f"{kind}-old-1", written / f"{kind}-old-2", Path(message["request"]["output"])

    assert distance(weights(new) - weights(before), weights(old) - weights(before)) < 1e-3
    assert (weights(new) - weights(old)).abs().max() < 1e-5
    assert {int(state["step"]) for state in optimizer_state(new)} == {4}
    # The old moments have no names, so they are compared in order of size.
    for moment in ("exp_avg", "exp_avg_sq"):
        olds = sorted(float(state[moment].norm()) for state in torch.load(old / "optimizer.pt").values())
        assert sorted(float(state[moment].norm()) for state in saved_state(new).values()) == pytest.approx(olds, 1e-4)


@both_kinds
def test_a_step_that_it_finished_is_not_taken_again(written: Path, rows: list[Json], kind: str) -> None:
    stored = json.loads((written / f"{kind}-old-2/step.json").read_text())["result"]
    result = run(message_for(written, kind, 2, rows, saveEvery=10))
    assert (result["loss"], result["seconds"]) == (stored["loss"], stored["seconds"])


@both_kinds
def test_the_sampler_serves_what_it_trained(written: Path, rows: list[Json], kind: str) -> None:
    network = load_version(find_version(str(written / "model"), str(written / f"{kind}-old-1")), []).network
    with torch.inference_mode():
        sampled = [row | {"samplerLogprobs": logprobs_of(network, row["tokenIds"]).tolist()} for row in rows]
    assert run(message_for(written, kind, 2, sampled, "served"))["mismatch"]["ratio"] == pytest.approx(1, abs=1e-4)
