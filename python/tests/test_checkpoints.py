"""A step is applied once, and what it leaves loads elsewhere."""

import gc
import json
import os
import pickle
import re
import shutil
import weakref
from pathlib import Path

import pytest
import torch
from peft import AutoPeftModelForCausalLM
from safetensors.torch import load_file
from service import Json
from steps import (
    LORA,
    logprobs_of,
    optimizer_state,
    policy,
    run,
    saved_state,
    step,
    weights,
    weights_file,
)
from transformers import AutoModelForCausalLM, AutoTokenizer

from agent0_models.model.loading import load_model
from agent0_models.model.source import find_model
from agent0_models.startup_error import StartupError
from agent0_models.training import resident as resident_module
from agent0_models.training.step import resident

both_kinds = pytest.mark.parametrize("lora", [None, LORA])


@both_kinds
def test_a_retried_step_is_applied_once(tmp_path: Path, base: Json, rows: list[Json], lora: Json | None) -> None:
    folder = tmp_path / "a"
    first = step(folder, base, rows, lora=lora, minibatches=2)
    written = {file: file.stat().st_mtime_ns for file in folder.iterdir()}
    assert step(folder, base, rows, lora=lora, minibatches=2, microBatchSize=1) == first
    assert {file: file.stat().st_mtime_ns for file in folder.iterdir()} == written
    assert {int(state["step"]) for state in optimizer_state(folder)} == {2}


def test_a_folder_is_not_reused_for_another_step(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    step(tmp_path / "a", base, rows)
    with pytest.raises(StartupError, match="another batch"):
        step(tmp_path / "a", base, rows[1:])
    with pytest.raises(StartupError, match="another learningRate"):
        step(tmp_path / "a", base, rows, learningRate=1)
    with pytest.raises(StartupError, match="something that no step made"):
        step(Path(base["base"]), base, rows)


@both_kinds
def test_the_optimizer_goes_on_from_its_saved_state(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    settings = {"lora": lora, "objective": "supervised"}
    step(tmp_path / "both", base, rows, epochs=2, **settings)
    step(tmp_path / "first", base, rows, **settings)
    first = policy(model_folder, tmp_path / "first")
    step(tmp_path / "second", first, rows, **settings)
    step(tmp_path / "afresh", first, rows, continueOptimizer=False, **settings)
    assert torch.equal(weights(tmp_path / "second"), weights(tmp_path / "both"))
    assert not torch.allclose(weights(tmp_path / "afresh"), weights(tmp_path / "both"), atol=1e-4)


@both_kinds
def test_a_step_redone_from_its_stored_batch_is_bit_identical(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    settings = {"lora": lora, "reference": base, "klWeight": 0.1, "minibatches": 2, "epochs": 2}
    step(tmp_path / "1", base, rows, **settings)
    step(tmp_path / "2", policy(model_folder, tmp_path / "1"), rows, **settings)
    for folder in (tmp_path / "1", tmp_path / "2"):
        again = folder.with_suffix(".again")
        request = json.loads((folder / "step.json").read_text())["request"] | {"output": str(again)}
        run({"command": "step", "request": request, "batch": str(folder / "batch.jsonl")})
        assert weights_file(again).read_bytes() == weights_file(folder).read_bytes()


@both_kinds
def test_a_checkpoint_is_the_trained_model_wherever_it_is_loaded(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    folder, ids = tmp_path / "a", rows[0]["tokenIds"]
    step(folder, base, rows, lora=lora, epochs=3)
    networks = [AutoModelForCausalLM.from_pretrained(folder), load_model(find_model(str(folder))).network]
    if lora:
        networks.append(AutoPeftModelForCausalLM.from_pretrained(folder))
    else:
        assert AutoTokenizer.from_pretrained(folder).chat_template
    for index, network in enumerate(networks):
        row = rows[0] | {"samplerLogprobs": logprobs_of(network, ids).tolist()}
        mismatch = step(tmp_path / str(index), policy(model_folder, folder), [row], lora=lora)["mismatch"]
        assert mismatch["ratio"] == pytest.approx(1, abs=1e-4)
        assert row["samplerLogprobs"] != pytest.approx(rows[0]["samplerLogprobs"], abs=0.05)
    assert find_model(str(folder)).fingerprint != find_model(str(model_folder)).fingerprint


def test_checkpoints_have_the_layout_that_vllm_reads(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    """As in vLLM 0.35.0's lora/peft_helper.py, lora/utils.py and model_loader/default_loader.py."""
    step(tmp_path / "lora", base, rows, lora=LORA)
    config = json.loads((tmp_path / "lora/adapter_config.json").read_text())
    assert (config["r"], config["lora_alpha"], config["bias"], config["init_lora_weights"]) == (4, 8, "none", True)
    assert config["target_modules"]
    assert not any(config[feature] for feature in ("modules_to_save", "use_dora", "lora_bias"))
    name = r"base_model\.model\.model\.layers\.\d\.(self_attn\.[qkvo]|mlp\.(gate|up|down))_proj\.lora_[AB]\.weight"
    keys = load_file(tmp_path / "lora/adapter_model.safetensors").keys()
    assert len(keys) == 2 * 7 * 2
    assert all(re.fullmatch(name, key) for key in keys)

    step(tmp_path / "full", base, rows)
    assert weights_file(tmp_path / "full").name == "model.safetensors"
    assert {"config.json", "tokenizer.json"} <= {file.name for file in (tmp_path / "full").iterdir()}


def test_a_checkpoint_of_another_kind_is_refused(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json]
) -> None:
    step(tmp_path / "lora", base, rows, lora=LORA)
    adapted = policy(model_folder, tmp_path / "lora")
    with pytest.raises(StartupError, match="is a LoRA adapter"):
        step(tmp_path / "a", adapted, rows)
    with pytest.raises(StartupError, match="has rank 4"):
        step(tmp_path / "a", adapted, rows, lora=LORA | {"rank": 8})
    with pytest.raises(StartupError, match="may have been pruned"):
        step(tmp_path / "a", policy(model_folder, tmp_path / "absent"), rows)


@both_kinds
def test_the_preflight_counts_what_is_trained(tmp_path: Path, base: Json, rows: list[Json], lora: Json | None) -> None:
    shape = run({"command": "preflight", "request": {"base": base["base"], "lora": lora}})["shape"]
    step(tmp_path / "a", base, rows, lora=lora)
    assert shape["trainableParameters"] == weights(tmp_path / "a").numel()
    assert shape["outerParameters"] == 2 * shape["vocabulary"] * shape["hidden"]


@both_kinds
def test_the_model_stays_in_memory_unless_a_step_failed(
    tmp_path: Path, base: Json, rows: list[Json], lora: Json | None, monkeypatch: pytest.MonkeyPatch
) -> None:
    loads, load = [], resident_module.Learner
    monkeypatch.setattr(resident_module, "Learner", lambda *given: loads.append(1) or load(*given))
    first, second = (policy(base["base"], tmp_path / name) for name in "12")
    step(tmp_path / "1", base, rows, lora=lora)
    step(tmp_path / "2", first, rows, lora=lora)
    assert len(loads) == 1
    assert step(tmp_path / "3", second, rows, lora=lora, learningRate=1e30)["outcome"] == "non-finite"
    assert step(tmp_path / "3", second, rows, lora=lora)["outcome"] == "applied"
    assert len(loads) == 2


def test_a_step_that_runs_out_of_memory_lets_go_of_the_weights_before_it_answers(
    tmp_path: Path, base: Json, rows: list[Json]
) -> None:
    held = []

    def run_out(module: torch.nn.Module, *_: object) -> None:
        if isinstance(module, torch.nn.Linear):
            held.append(weakref.ref(module.weight))
            raise torch.OutOfMemoryError

    with (
        torch.nn.modules.module.register_module_forward_hook(run_out),
        pytest.raises(StartupError, match="ran out of memory") as raised,
    ):
        step(tmp_path / "a", base, rows)
    gc.collect()
    assert raised.value.__traceback__
    assert [weight() for weight in held] == [None]


@both_kinds
def test_steps_whose_state_was_not_saved_are_replayed_once_from_the_last_folder_alone(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    def chain(name: str, every: int, *, restarts: bool) -> list[int]:
        parent, written = base, []
        for number in range(1, 6):
            output = tmp_path / f"{name}-{number}"
            # The reference is deleted before the replay, like every other folder.
            anchor = policy(shutil.copytree(model_folder, tmp_path / "anchor")) if number % 2 else parent
            settings = {"lora": lora, "saveEvery": every, "reference": anchor, "klWeight": 0.5, "minibatches": 2}
            step(output, parent, rows[number % 3 :], **settings)
            if next((output / "state").glob("*.distcp")).stat().st_nlink == 1:
                written.append(number)
            for folder in filter(None, [parent["checkpoint"], tmp_path / "anchor"]):
                shutil.rmtree(folder, ignore_errors=True)
            parent = policy(model_folder, output)
            if restarts and number == 4:
                resident.forget()
        return written

    assert chain("always", 1, restarts=False) == [1, 2, 3, 4, 5]
    assert chain("often", 2, restarts=False) == [1, 3, 5]
    assert chain("seldom", 9, restarts=True) == [1, 5]
    torch.testing.assert_close(saved_state(tmp_path / "seldom-5"), saved_state(tmp_path / "always-5"), rtol=0, atol=0)
    assert {int(state["step"]) for state in optimizer_state(tmp_path / "seldom-5")} == {10}


def test_a_state_that_is_gone_or_would_run_code_is_refused(tmp_path: Path, base: Json, rows: list[Json]) -> None:
    class MakesFolder:
        def __reduce__(self) -> object:
            return os.mkdir, (str(tmp_path / "ran"),)

    step(tmp_path / "a", base, rows)
    resident.forget()
    parent = policy(base["base"], tmp_path / "a")
    (tmp_path / "a/state/.metadata").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(StartupError, match="which no step writes"):
        step(tmp_path / "b", parent, rows)
    assert not (tmp_path / "ran").exists()
    shutil.rmtree(tmp_path / "a/state")
    with pytest.raises(StartupError, match="no longer has the optimizer's state"):
        step(tmp_path / "b", parent, rows)
    assert step(tmp_path / "b", parent, rows, continueOptimizer=False)["outcome"] == "applied"


@both_kinds
def test_an_export_is_the_trained_model_in_bfloat16(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], lora: Json | None
) -> None:
    step(tmp_path / "a", base, rows, lora=lora, epochs=3)
    request = {"policy": policy(model_folder, tmp_path / "a"), "output": str(tmp_path / "plain")}
    run({"command": "export", "request": request})
    trained = load_model(find_model(str(tmp_path / "a"))).network.state_dict()
    exported = load_file(tmp_path / "plain/model.safetensors")
    torch.testing.assert_close(exported, {name: value.bfloat16() for name, value in trained.items()}, rtol=0, atol=0)
    assert AutoTokenizer.from_pretrained(tmp_path / "plain").chat_template
    with pytest.raises(StartupError, match="already holds something"):
        run({"command": "export", "request": request})
