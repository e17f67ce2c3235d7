"""What a step computes, on a tiny model with the real optimizer."""

import math
from collections.abc import Iterator
from pathlib import Path

import pytest
import torch
from accelerate.state import AcceleratorState
from reference import Reference
from safetensors.torch import load_file
from service import Json, Service
from steps import (
    LORA,
    assert_same_update,
    distance,
    first_moment,
    logprobs_of,
    policy,
    step,
    trajectories,
    weights,
    weights_file,
)
from tiny_model import write_tiny_model
from transformers import AutoModelForCausalLM

from agent0_models.model import size
from agent0_models.startup_error import StartupError
from agent0_models.training import logprobs, networks, processes

SEVERAL_UPDATES = {"minibatches": 2, "epochs": 2}


def test_a_step_equals_the_formulas_written_out(tmp_path: Path, model_folder: Path, base: Json) -> None:
    temperature, kl_weight, rate = 0.7, 0.1, 3e-3
    other = write_tiny_model(tmp_path / "other", seed=1)
    network, anchor = map(AutoModelForCausalLM.from_pretrained, (model_folder, other))
    rows = trajectories(network, 6, temperature)
    olds = [torch.tensor(row["samplerLogprobs"]) for row in rows]
    for row, error in zip(rows, (0, 0.1, -0.1, -3, 0, 1), strict=True):
        row["samplerLogprobs"] = [value + error for value in row["samplerLogprobs"]]
    settings = {"temperature": temperature, "klWeight": kl_weight, "learningRate": rate, "weightDecay": 0.1}
    result = step(tmp_path / "a", base, rows, reference=policy(other), maxGradNorm=1, **settings, **SEVERAL_UPDATES)

    def row_loss(row: Json, old: torch.Tensor) -> torch.Tensor:
        current = logprobs_of(network, row["tokenIds"], temperature)
        ratio, advantage = (current - old).exp(), row["advantage"]
        surrogate = torch.max(-advantage * ratio, -advantage * ratio.clamp(0.8, 1 + row["epsHigh"]))
        weight = (old - torch.tensor(row["samplerLogprobs"])).exp().clamp(max=2)
        gap = logprobs_of(anchor, row["tokenIds"], temperature).detach() - current
        losses = weight * surrogate + kl_weight * (gap.exp() - gap - 1).clamp(max=10)
        return losses[torch.tensor(row["lossMask"]).bool()].mean()

    optimizer, losses = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1), []
    for minibatch in [range(3), range(3, 6)] * 2:
        value = sum(row_loss(rows[index], olds[index]) for index in minibatch) / 3
        value.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(value.item())
    network.save_pretrained(tmp_path / "expected")
    torch.save(optimizer.state_dict()["state"], tmp_path / "expected/optimizer.pt")

    assert_same_update(tmp_path / "a", tmp_path / "expected")
    assert [result["loss"], result["lastLoss"]] == pytest.approx([sum(losses) / 4, losses[-1]], abs=1e-4)
    assert result["updates"] == 4
    assert result["clippedShare"] > 0


def test_masked_tokens_get_no_gradient(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    """Other text in place of a final output, and any log-probability under the mask, change not one bit."""

    def ending_in(token: int, logprob: float) -> list[Json]:
        changed = []
        for row in rows:
            mask = [*row["lossMask"], 0, 0]
            values = zip([*row["samplerLogprobs"], 0, 0], mask, strict=True)
            sampled = [value if trained else logprob for value, trained in values]
            changed.append(
                row | {"tokenIds": [*row["tokenIds"], token, token], "lossMask": mask, "samplerLogprobs": sampled}
            )
        return changed

    result = step(tmp_path / "a", base, ending_in(1, 0))
    step(tmp_path / "b", base, ending_in(2, -9))
    assert torch.equal(first_moment(tmp_path / "a"), first_moment(tmp_path / "b"))
    assert result["trainableTokens"] == sum(sum(row["lossMask"]) for row in rows)


def test_output_between_turns_is_never_a_target(tmp_path: Path, rows: list[Json]) -> None:
    """The head's row for a token can be pulled towards the hidden state only if that token is a target."""
    row = rows[0]
    folder = write_tiny_model(tmp_path / "flat")
    network = AutoModelForCausalLM.from_pretrained(folder)
    torch.nn.init.zeros_(network.lm_head.weight)
    network.save_pretrained(folder)
    step(tmp_path / "a", policy(folder), [row], objective="supervised")
    head = first_moment(tmp_path / "a")[-network.lm_head.weight.numel() :].view_as(network.lm_head.weight)
    # Under a head of zeros, all tokens that are no target get the same gradient, as does the unused last one.
    targets = {token for token, gradient in enumerate(head) if not torch.allclose(gradient, head[-1], atol=1e-7)}
    assert targets == {token for token, trained in zip(row["tokenIds"], row["lossMask"], strict=True) if trained}


@pytest.mark.parametrize("lora", [None, LORA])
def test_the_micro_batch_size_does_not_change_the_update(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    settings = {"lora": lora, "reference": base, "klWeight": 0.1, **SEVERAL_UPDATES}
    for rows_at_once in (1, 3, 64):
        step(tmp_path / str(rows_at_once), base, rows, microBatchSize=rows_at_once, **settings)
    assert_same_update(tmp_path / "3", tmp_path / "1")
    assert_same_update(tmp_path / "64", tmp_path / "1")


@pytest.mark.parametrize("lora", [None, LORA])
def test_saving_memory_does_not_change_the_update(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, monkeypatch: pytest.MonkeyPatch
) -> None:
    step(tmp_path / "plain", base, rows, lora=lora, **SEVERAL_UPDATES)
    # As for a large model: layers recompute their activations, and logits are taken in chunks.
    monkeypatch.setattr(size, "TINY_BELOW_PARAMETERS", 0)
    monkeypatch.setattr(size, "USUAL_THREADS", 1)
    monkeypatch.setattr(logprobs, "CHUNK_VALUES", 2000)
    step(tmp_path / "lean", base, rows, lora=lora, **SEVERAL_UPDATES)
    assert_same_update(tmp_path / "lean", tmp_path / "plain")


def test_each_row_has_its_own_upper_clip(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    def clipped_share(*clips: float) -> float:
        batch = [rows[0] | {"advantage": 1, "epsHigh": clip} for clip in clips]
        return step(tmp_path / str(clips), base, batch, epochs=2)["clippedShare"]

    # The first of the two updates starts at a ratio of 1, and raises it for every token.
    assert [clipped_share(0.001, 0.001), clipped_share(0.001, 100), clipped_share(100, 100)] == [0.5, 0.25, 0]


@pytest.mark.parametrize("lora", [None, LORA])
def test_kl_pulls_towards_the_reference(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    step(tmp_path / "moved", base, rows, lora=lora, epochs=5)
    moved = policy(model_folder, tmp_path / "moved")
    no_reward = [row | {"advantage": 0} for row in rows]

    def pull(name: str, reference: Json, **changes: object) -> Json:
        settings = {"lora": lora, "klWeight": 1, "continueOptimizer": False, **changes}
        return step(tmp_path / name, moved, no_reward, reference=reference, **settings)

    assert pull("itself", moved)["kl"] == 0
    assert torch.equal(weights(tmp_path / "itself"), weights(tmp_path / "moved"))
    at_first = pull("once", base)["kl"]
    assert at_first > 0.01
    assert pull("often", base, epochs=10)["lastLoss"] < at_first / 2


@pytest.mark.parametrize("temperature", [1, 0.6])
def test_the_sampler_and_the_trainer_agree(tmp_path: Path, base: Json, service: Service, temperature: float) -> None:
    prompt = [5, 6, 7]
    settings = {"max_tokens": 20, "temperature": temperature, "seed": 0, "logprobs": 0, "return_token_ids": True}
    rows = [
        {
            "tokenIds": prompt + choice["token_ids"],
            "lossMask": [0] * len(prompt) + [1] * len(choice["token_ids"]),
            "samplerLogprobs": [0] * len(prompt) + choice["logprobs"]["token_logprobs"],
            "advantage": 1,
            "epsHigh": 0.2,
        }
        for choice in service.complete(prompt=prompt, n=4, **settings)["choices"]
    ]
    one = pytest.approx(1, abs=1e-4)
    mismatch = step(tmp_path / "a", base, rows, temperature=temperature)["mismatch"]
    assert mismatch == {"ratio": one, "meanImportanceWeight": one, "alarm": False}


@pytest.mark.parametrize(("error", "alarm"), [(0.04, False), (0.06, True), (-0.06, True)])
def test_the_alarm_rings_above_five_percent(
    tmp_path: Path, base: Json, rows: list[Json], error: float, alarm: bool
) -> None:
    shifted = [row | {"samplerLogprobs": [value + error for value in row["samplerLogprobs"]]} for row in rows]
    mismatch = step(tmp_path / "a", base, shifted)["mismatch"]
    assert (mismatch["ratio"], mismatch["alarm"]) == (pytest.approx(math.exp(abs(error)), abs=1e-4), alarm)


def test_the_alarm_rings_when_a_stale_adapter_sampled(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json]
) -> None:
    assert not step(tmp_path / "a", base, rows, lora=LORA, epochs=5)["mismatch"]["alarm"]
    assert step(tmp_path / "b", policy(model_folder, tmp_path / "a"), rows, lora=LORA)["mismatch"]["alarm"]


@pytest.mark.parametrize(
    ("advantage", "rate", "quantity"), [(1e39, 1e-3, "loss"), (1e30, 1e-3, "gradient"), (1, 1e30, "weights")]
)
def test_a_non_finite_value_is_an_outcome_and_leaves_no_checkpoint(
    tmp_path: Path, base: Json, rows: list[Json], advantage: float, rate: float, quantity: str
) -> None:
    result = step(tmp_path / "a", base, [rows[0] | {"advantage": advantage}], learningRate=rate)
    assert result == {"outcome": "non-finite", "quantity": quantity, "update": 1}
    assert not list(tmp_path.glob("a*"))


def test_weights_that_hold_a_nan_give_a_non_finite_loss(tmp_path: Path, rows: list[Json]) -> None:
    network = Reference(write_tiny_model(tmp_path / "broken")).network
    torch.nn.init.constant_(network.model.norm.weight, math.nan)
    network.save_pretrained(tmp_path / "broken")
    assert step(tmp_path / "a", policy(tmp_path / "broken"), rows)["quantity"] == "loss"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tokenIds": [1, 10**6, 1]}, "not in the model's vocabulary"),
        ({"lossMask": [0, 0, 0]}, "hold a 1"),
        ({"lossMask": [0, 1]}, "of one length"),
        ({"advantage": None}, "needs samplerLogprobs, advantage and epsHigh"),
    ],
)
def test_a_bad_row_is_named(tmp_path: Path, base: Json, change: Json, words: str) -> None:
    row = {"tokenIds": [1, 2, 3], "lossMask": [0, 1, 1], "samplerLogprobs": [0, -1, -1], "advantage": 1, "epsHigh": 0}
    with pytest.raises(StartupError, match=f"Row 2 .*{words}"):
        step(tmp_path / "a", base, [row, row | change])


@pytest.fixture
def in_bfloat16(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """A GPU's precision, on the CPU."""

    def forget_accelerator() -> None:
        processes.accelerator.cache_clear()
        AcceleratorState._reset_state(reset_partial_state=True)

    for module in (networks, processes):
        monkeypatch.setattr(module, "choose_device", lambda: ("cpu", torch.bfloat16))
    forget_accelerator()
    yield
    forget_accelerator()


@pytest.mark.parametrize("lora", [None, LORA])
def test_bfloat16_follows_float32_and_keeps_trained_weights_in_float32(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, request: pytest.FixtureRequest
) -> None:
    step(tmp_path / "exact", base, rows, lora=lora)
    request.getfixturevalue("in_bfloat16")
    step(tmp_path / "mixed", base, rows, lora=lora)
    assert 1e-3 < distance(first_moment(tmp_path / "mixed"), first_moment(tmp_path / "exact")) < 0.2
    assert {tensor.dtype for tensor in load_file(weights_file(tmp_path / "mixed")).values()} == {torch.float32}
