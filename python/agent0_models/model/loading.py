"""Loads a causal language model onto the best device there is."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.utils import logging as transformers_logging

from agent0_models.model.grouped_attention import use_grouped_attention
from agent0_models.model.light_adapter import with_light_adapter
from agent0_models.model.loaded_model import LoadedModel, assemble_model, hub_options, load_tokenizer
from agent0_models.model.packed_linear import pack_linear_layers
from agent0_models.model.size import is_tiny
from agent0_models.model.source import ModelSource
from agent0_models.startup_error import StartupError

logger = logging.getLogger(__name__)


def load_model(source: ModelSource) -> LoadedModel:
    """For sampling only."""
    config = load_config(source)
    tokenizer = load_tokenizer(source)
    device, dtype = choose_device()
    network = load_network(source, dtype)
    if source.adapter:
        adapted = load_adapter(network, source.adapter, trainable=False)
        # Merged into bfloat16 weights, most of a small update would be rounded away.
        network = adapted.merge_and_unload() if dtype == torch.float32 else adapted.get_base_model()
    tiny = is_tiny(network)
    network = network.to(device).eval()
    use_grouped_attention(network)
    # oneDNN compiles a kernel for each new number of rows, which costs a tiny model more than it gains.
    if device == "cpu" and not tiny:
        pack_linear_layers(network)
    logger.info("Loaded %s (%s) on %s as %s", source.name, source.fingerprint, network.device, network.dtype)
    return assemble_model(source, config, tokenizer, network, is_tiny=tiny)


def load_version(source: ModelSource, loaded: list[LoadedModel]) -> LoadedModel:
    """As `load_model`, but the base model and its adapters share one copy of the weights and the tokenizer."""
    wholes = [model.base or model for model in loaded]
    base = next((model for model in wholes if model.source.fingerprint == source.base_fingerprint), None)
    if not source.adapter:
        return replace(base, source=source) if base else load_model(source)
    base = base or load_model(replace(source, adapter=None))
    if network := with_light_adapter(base.network, source.adapter):
        logger.info("Loaded %s (%s) beside its base model", source.name, source.fingerprint)
        return replace(base, source=source, network=network, base=base)
    del base
    return load_model(source)


def load_config(source: ModelSource) -> PreTrainedConfig:
    try:
        config: PreTrainedConfig = AutoConfig.from_pretrained(source.location, **hub_options(source))
    except ValueError as error:
        raise StartupError(
            f"'{source.name}' has an architecture that Transformers does not include, and a model's own code is "
            "never run; choose another model, or serve it yourself and use --base-url."
        ) from error
    if not _is_causal(config):
        raise StartupError(
            f"'{source.name}' is not a causal language model; "
            "choose a text-generation model such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    return config


def _is_causal(config: PreTrainedConfig) -> bool:
    if config.is_encoder_decoder or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        return False
    # Encoders such as BERT have a causal class too, though their weights were not trained for it.
    suffixes = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
    return not config.architectures or any(name.endswith(suffixes) for name in config.architectures)


def load_network(source: ModelSource, dtype: torch.dtype) -> PreTrainedModel:
    """On the CPU, and without the source's adapter."""
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    # On an H100, cuDNN's attention builds and keeps a graph for each shape, and nearly every pass here has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    result: Any = AutoModelForCausalLM.from_pretrained(
        source.location, config=load_config(source), dtype=dtype, output_loading_info=True, **hub_options(source)
    )
    network: PreTrainedModel = result[0]
    # Transformers fills gaps with random weights, which would be scored as if they were the model.
    if missing := sorted(result[1]["missing_keys"]):
        raise StartupError(f"'{source.name}' lacks weights such as {missing[0]}; give a complete checkpoint.")
    return network


def load_adapter(network: PreTrainedModel, folder: Path, *, trainable: bool) -> Any:
    # Importing PEFT takes time that a model without an adapter need not wait.
    from peft import PeftConfig, PeftModel

    config = PeftConfig.from_pretrained(str(folder))
    config.inference_mode = not trainable
    adapted = PeftModel(network, config)
    report = adapted.load_adapter(folder, "default", is_trainable=trainable, torch_device="cpu")
    if strays := [*report.missing_keys, *report.unexpected_keys]:
        raise StartupError(f"The adapter '{folder}' does not fit its base model at {strays[0]}; give the right base.")
    return adapted


def choose_device() -> tuple[str, torch.dtype]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    # bfloat16 is emulated on most CPUs, and its rounding lets a batch's other rows change a greedy reply.
    return "cpu", torch.float32
