"""Batches, requests and checkpoints for the trainer's tests."""

import json
import random
import secrets
from pathlib import Path
from typing import Any

import torch
import torch.distributed.checkpoint as dcp
from safetensors.torch import load_file
from service import Json
from torch import Tensor

from agent0_models.training.commands import run_command

LORA = {"rank": 4, "alpha": 8}
# The prompts and the tool's outputs are made of these, and the model's own text of the rest.
GIVEN_TOKENS, OWN_TOKENS = range(100), range(100, 256)


def logprobs_of(network: Any, token_ids: list[int], temperature: float = 1) -> Tensor:
    """By plain Transformers. The first token has none, and gets 0."""
    ids = torch.tensor(token_ids)
    logits = network(ids[None]).logits[0, :-1] / temperature
    return torch.cat([torch.zeros(1), logits.log_softmax(1).gather(1, ids[1:, None])[:, 0]])


def trajectories(network: Any, count: int = 7, temperature: float = 1) -> list[Json]:
    """A prompt, a program, its output and an answer, of uneven lengths, as if `network` had sampled them."""
    draw, rows = random.Random(0), []
    for index in range(count):
        mask = [trained for trained in (0, 1, 0, 1) for _ in range(draw.randint(2, 9))]
        ids = [draw.choice(OWN_TOKENS if trained else GIVEN_TOKENS) for trained in mask]
        rows.append(
            {
                "tokenIds": ids,
                "lossMask": mask,
                "samplerLogprobs": logprobs_of(network, ids, temperature).tolist(),
                "advantage": draw.uniform(0.5, 1.5) * (-1) ** index,
                "epsHigh": draw.uniform(0.2, 0.3),
            }
        )
    return rows


def policy(base: Path, checkpoint: Path | None = None) -> Json:
    return {"base": str(base), "checkpoint": checkpoint and str(checkpoint)}


def step_message(output: Path, parent: Json, rows: list[Json], **changes: Any) -> Json:
    batch = output.with_name(f"batch-{secrets.token_hex(4)}.jsonl")
    batch.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    request = {
        "output": str(output),
        "parent": parent,
        "reference": None,
        "objective": "policy",
        "lora": None,
        "learningRate": 1e-3,
        "weightDecay": 0,
        "maxGradNorm": 1e6,
        "klWeight": 0,
        "epsLow": 0.2,
        "minibatches": 1,
        "epochs": 1,
        "microBatchSize": 3,
        "temperature": 1,
        "seed": 0,
        "continueOptimizer": True,
        "processes": 1,
        "saveEvery": 1,
    }
    return {"command": "step", "request": request | changes, "batch": str(batch)}


def run(message: Json) -> Json:
    return run_command(message, lambda *_: None)


def step(output: Path, parent: Json, rows: list[Json], **changes: Any) -> Json:
    return run(step_message(output, parent, rows, **changes))


def weights_file(folder: Path) -> Path:
    [file] = folder.glob("*.safetensors")
    return file


def weights(folder: Path) -> Tensor:
    return torch.cat([tensor.flatten() for _, tensor in sorted(load_file(weights_file(folder)).items())])


def saved_state(folder: Path) -> dict[str, dict[str, Tensor]]:
    """By each weight's name."""
    state: dict[str, dict[str, Tensor]] = {}
    for key, stored in sorted(dcp.FileSystemReader(folder / "state").read_metadata().state_dict_metadata.items()):
        name, _, part = key.rpartition(".")
        state.setdefault(name, {})[part] = torch.empty(stored.size)
    dcp.load(state, checkpoint_id=folder / "state", no_dist=True)
    return state


def optimizer_state(folder: Path) -> list[dict[str, Tensor]]:
    return list(saved_state(folder).values())


def first_moment(folder: Path) -> Tensor:
    """A tenth of the gradient, after one update. Adam's weights would hide a gradient of the wrong size."""
    return torch.cat([state["exp_avg"].flatten() for state in optimizer_state(folder)])


def distance(actual: Tensor, expected: Tensor) -> float:
    return float((actual - expected).norm() / expected.norm())


def assert_same_update(actual: Path, expected: Path) -> None:
    assert distance(first_moment(actual), first_moment(expected)) < 1e-4
    assert distance(weights(actual), weights(expected)) < 1e-5
