"""Versions that share their base model's weights, each against what PEFT makes of its adapter."""

import shutil
from itertools import combinations
from pathlib import Path
from typing import Any

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from service import Json
from steps import LORA, logprobs_of, step
from tiny_model import write_tiny_model
from transformers import AutoModelForCausalLM

from agent0_models.model import loading
from agent0_models.model.loaded_model import LoadedModel
from agent0_models.model.source import find_version
from agent0_models.startup_error import StartupError

TOKENS = list(range(5, 25))


def load(base: Path, checkpoint: Path | None, *loaded: LoadedModel) -> LoadedModel:
    return loading.load_version(find_version(str(base), checkpoint and str(checkpoint)), list(loaded))


def expected_of(base: Path, adapter: Path | None = None) -> torch.Tensor:
    network: Any = AutoModelForCausalLM.from_pretrained(base)
    return logprobs_of(PeftModel.from_pretrained(network, adapter) if adapter else network, TOKENS)


@torch.inference_mode()
def assert_gives(model: LoadedModel, expected: torch.Tensor, tolerance: float = 1e-4) -> None:
    torch.testing.assert_close(logprobs_of(model.network, TOKENS).float(), expected, rtol=0, atol=tolerance)


def write_adapter(base: Path, folder: Path, **settings: Any) -> Path:
    torch.manual_seed(0)
    config = LoraConfig(task_type="CAUSAL_LM", **{"target_modules": ["q_proj", "up_proj"], **settings})
    network = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config)
    for name, weight in network.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.3)
    network.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("packed", [False, True])
def test_the_trainers_adapters_share_one_base_and_leave_it_unchanged(
    tmp_path: Path, model_folder: Path, base: Json, rows: list[Json], packed: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(loading, "is_tiny", lambda _: not packed)
    folders = [tmp_path / "a", tmp_path / "b", None]
    step(tmp_path / "a", base, rows, lora=LORA, epochs=3)
    step(tmp_path / "b", base, rows, lora={"rank": 2, "alpha": 3}, epochs=3, seed=1)
    expected = [expected_of(model_folder, folder) for folder in folders]
    models: list[LoadedModel] = []
    for folder in folders:
        models.append(load(model_folder, folder, *models[-1:]))
    shutil.rmtree(tmp_path / "a")

    for model, logprobs in zip(models, expected, strict=True):
        assert_gives(model, logprobs)
    assert all((one - other).abs().max() > 0.005 for one, other in combinations(expected, 2))
    assert len({id(model.network.get_input_embeddings()) for model in models}) == 1
    assert len({model.source.fingerprint for model in models}) == 3


def test_a_shared_base_in_bfloat16_follows_float32(
    tmp_path: Path, model_folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(loading, "choose_device", lambda: ("cpu", torch.bfloat16))
    expected = expected_of(model_folder, write_adapter(model_folder, tmp_path))
    model = load(model_folder, tmp_path)
    assert model.base
    assert_gives(model, expected, 0.2)
    assert (expected - expected_of(model_folder)).abs().max() > 1


@pytest.mark.parametrize(
    "settings",
    [{"use_dora": True}, {"use_rslora": True}, {"alpha_pattern": {"q_proj": 1}}, {"target_modules": ".*v_proj"}],
)
def test_an_adapter_that_is_not_plain_is_left_to_peft(tmp_path: Path, model_folder: Path, settings: Json) -> None:
    whole = load(model_folder, None)
    adapted = load(model_folder, write_adapter(model_folder, tmp_path, **settings), whole)
    assert_gives(adapted, expected_of(model_folder, tmp_path))
    assert_gives(load(model_folder, None, adapted, whole), expected_of(model_folder))


def test_a_base_that_was_written_again_is_not_shared(tmp_path: Path) -> None:
    folder = write_tiny_model(tmp_path / "model")
    adapter = write_adapter(folder, tmp_path / "adapter")
    before = load(folder, adapter)
    write_tiny_model(folder, seed=1)
    assert_gives(load(folder, adapter, before), expected_of(folder, adapter))


def test_an_adapter_that_lacks_a_layer_is_refused(tmp_path: Path, model_folder: Path) -> None:
    file = write_adapter(model_folder, tmp_path) / "adapter_model.safetensors"
    save_file({name: each.clone() for name, each in load_file(file).items() if "layers.1" not in name}, file)
    with pytest.raises(StartupError, match="does not fit its base model"):
        load(model_folder, tmp_path)
