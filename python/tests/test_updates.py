"""What a step computes, on a tiny model with the real optimizer."""

import math
from pathlib import Path

import pytest
import torch
import torch.distributed.checkpoint as dcp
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
    saved_state,
    step,
    trajectories,
    weights,
    weights_file,
)
from tiny_model import write_tiny_model
from transformers import AutoModelForCausalLM

from agent0_models.startup_error import StartupError
from agent0_models.training import learner, logprobs, processes, shared_prefixes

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
    state = {name: optimizer.state[weight] for name, weight in network.named_parameters()}
    dcp.save(state, checkpoint_id=tmp_path / "expected/state", no_dist=True)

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
    head = saved_state(tmp_path / "a")["lm_head.weight"]["exp_avg"]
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


# Gemma caps its logits after the head, and Cohere scales them.
@pytest.mark.parametrize(
    ("lora", "model"),
    [
        (None, {}),
        (LORA, {}),
        (None, {"architecture": "gemma2", "final_logit_softcapping": 2.0, "head_dim": 8}),
        (None, {"architecture": "cohere"}),
    ],
)
def test_saving_memory_does_not_change_the_update(
    tmp_path: Path, rows: list[Json], lora: Json | None, model: Json, monkeypatch: pytest.MonkeyPatch
) -> None:
    base = policy(write_tiny_model(tmp_path / "model", **model))
    plain = step(tmp_path / "plain", base, rows, lora=lora, **SEVERAL_UPDATES)
    # As for a large model: layers recompute their activations, and logits are taken in chunks.
    monkeypatch.setattr(learner, "MOST_ACTIVATION_BYTES", 0)
    monkeypatch.setattr(logprobs, "CHUNK_VALUES", 2000)
    lean = step(tmp_path / "lean", base, rows, lora=lora, **SEVERAL_UPDATES)
    assert_same_update(tmp_path / "lean", tmp_path / "plain")
    assert lean["entropy"] == pytest.approx(plain["entropy"], rel=1e-4)


@pytest.mark.parametrize(
    ("lora", "model", "shares"),
    [
        (LORA, {}, True),
        (None, {"architecture": "qwen2"}, True),
        (None, {"architecture": "qwen3", "head_dim": 8, "tie_word_embeddings": True}, True),
        (
            None,
            {"architecture": "qwen2", "use_sliding_window": True, "sliding_window": 4, "max_window_layers": 1},
            False,
        ),
    ],
)
def test_what_rows_have_in_common_is_computed_once_and_gives_the_same_update(
    tmp_path: Path, rows: list[Json], lora: Json | None, model: Json, shares: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    base = policy(write_tiny_model(tmp_path / "model", **model))

    def reply(prompt: list[int], own: list[int], advantage: float) -> Json:
        ids, mask = prompt + own, [0] * len(prompt) + [1] * len(own)
        return rows[0] | {"tokenIds": ids, "lossMask": mask, "samplerLogprobs": [-6] * len(ids), "advantage": advantage}

    # Two groups, mixed. Replies are equal, begin alike, end alike, or are the start of another.
    replies = [[7, 8, 9, 10], [7, 8, 9, 10], [7, 8], [6, 8, 9, 10, 11]]
    batch = [reply([1, 2, 3, last, 5], own, 1 - index) for index, own in enumerate(replies) for last in (4, 40)]
    read = []

    def note_tokens(module: torch.nn.Module, given: tuple[torch.Tensor, ...]) -> None:
        if isinstance(module, torch.nn.Embedding):
            read.append(given[0].numel())

    settings = {"lora": lora, "microBatchSize": 4, "epochs": 2}
    with torch.nn.modules.module.register_module_forward_pre_hook(note_tokens):
        shared = step(tmp_path / "shared", base, batch, **settings)
    assert read == ([5 + 3 + 4] * 4 if shares else [4 * 9, 4 * 8] * 2)
    monkeypatch.setattr(shared_prefixes, "MODEL_TYPES", ())
    plain = step(tmp_path / "plain", base, batch, **settings)
    assert distance(first_moment(tmp_path / "shared"), first_moment(tmp_path / "plain")) < 1e-4
    for figure in ("loss", "entropy", "gradientNorm", "mismatch"):
        assert shared[figure] == pytest.approx(plain[figure], rel=1e-4)


def test_no_more_than_a_chunk_of_logits_exists_at_once(
    tmp_path: Path, base: Json, rows: list[Json], monkeypatch: pytest.MonkeyPatch
) -> None:
    made, kept = [], []

    def note_logits(module: torch.nn.Module, _: object, output: torch.Tensor) -> None:
        if getattr(module, "out_features", 0) > 256:
            made.append(output.numel())

    def keep(tensor: torch.Tensor) -> torch.Tensor:
        # The head's own weights have the vocabulary as a side too, beside the hidden size.
        kept.append(tensor.numel() if tensor.ndim > 1 and tensor.shape[-1] > 256 and tensor.shape[0] != 32 else 0)
        return tensor

    monkeypatch.setattr(logprobs, "CHUNK_VALUES", 2000)
    with (
        torch.nn.modules.module.register_module_forward_hook(note_logits),
        torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor),
    ):
        step(tmp_path / "a", base, rows, microBatchSize=64)
    assert max(made) <= 2000 < sum(made)
    assert max(kept) == 0


def test_a_step_reports_entropy_and_its_phases(
    tmp_path: Path, base: Json, rows: list[Json], reference: Reference
) -> None:
    result = step(tmp_path / "a", base, rows, temperature=0.7)
    entropies = []
    for row in rows:
        logits = reference.network(torch.tensor([row["tokenIds"]])).logits[0, :-1] / 0.7
        entropies.append(
            torch.distributions.Categorical(logits=logits).entropy()[torch.tensor(row["lossMask"][1:]) > 0]
        )
    assert result["entropy"] == pytest.approx(torch.cat(entropies).mean().item(), rel=1e-4)
    assert list(result["phaseSeconds"]) == ["loading", "reference", "scoring", "updating", "saving"]
    assert sum(result["phaseSeconds"].values()) == pytest.approx(result["seconds"])


def test_no_kl_weight_means_no_reference_pass(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    assert step(tmp_path / "a", base, rows, reference=policy(tmp_path / "absent"), klWeight=0)["kl"] == 0


def test_an_adapter_switched_off_is_its_base(tmp_path: Path, model_folder: Path, base: Json, rows: list[Json]) -> None:
    step(tmp_path / "moved", base, rows, lora=LORA, epochs=5)
    for name, anchor in (("own", base), ("copy", policy(write_tiny_model(tmp_path / "same")))):
        step(tmp_path / name, policy(model_folder, tmp_path / "moved"), rows, lora=LORA, reference=anchor, klWeight=1)
    assert_same_update(tmp_path / "own", tmp_path / "copy")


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
def in_bfloat16(monkeypatch: pytest.MonkeyPatch) -> None:
    """A GPU's precision, on the CPU."""
    monkeypatch.setattr(processes, "choose_device", lambda: ("cpu", torch.bfloat16))


@pytest.mark.parametrize("lora", [None, LORA])
def test_bfloat16_follows_float32_and_keeps_trained_weights_in_float32(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, request: pytest.FixtureRequest
) -> None:
    step(tmp_path / "exact", base, rows, lora=lora)
    request.getfixturevalue("in_bfloat16")
    step(tmp_path / "mixed", base, rows, lora=lora)
    assert 1e-3 < distance(first_moment(tmp_path / "mixed"), first_moment(tmp_path / "exact")) < 0.2
    served = {tensor.dtype for tensor in load_file(weights_file(tmp_path / "mixed")).values()}
    assert served == {torch.float32 if lora else torch.bfloat16}
    exact = list(saved_state(tmp_path / "mixed").values())[-1]["weight"]
    assert not torch.equal(exact, exact.bfloat16().float())


@pytest.mark.usefixtures("in_bfloat16")
@pytest.mark.parametrize("goes_on", [True, False])
def test_a_restart_loses_no_digits_to_the_served_weights(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], goes_on: bool
) -> None:
    step(tmp_path / "1", base, rows)
    step(tmp_path / "2", policy(model_folder, tmp_path / "1"), rows, saveEvery=9)
    for name in ("from memory", "from disk"):
        step(tmp_path / name, policy(model_folder, tmp_path / "2"), rows, continueOptimizer=goes_on)
    torch.testing.assert_close(
        saved_state(tmp_path / "from disk"), saved_state(tmp_path / "from memory"), rtol=0, atol=0
    )
