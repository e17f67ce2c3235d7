"""Loads a causal language model onto the best device there is."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import logging as transformers_logging

from agent0_models.model.grouped_attention import use_grouped_attention
from agent0_models.model.packed_linear import pack_linear_layers
from agent0_models.model.size import is_tiny
from agent0_models.model.source import ModelSource
from agent0_models.model.text_codec import TextCodec
from agent0_models.startup_error import StartupError

logger = logging.getLogger(__name__)

CONTEXT_LENGTH_FIELDS = ("max_position_embeddings", "max_seq_len", "seq_length")
CONTEXT_LENGTH_IF_UNSTATED = 2048


@dataclass(frozen=True)
class LoadedModel:
    source: ModelSource
    network: PreTrainedModel
    codec: TextCodec
    context_length: int
    vocabulary_size: int
    end_token_ids: frozenset[int]
    is_tiny: bool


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

    end_ids = network.generation_config.eos_token_id
    end_ids = [*(end_ids if isinstance(end_ids, list) else [end_ids]), tokenizer.eos_token_id]
    return LoadedModel(
        source=source,
        network=network,
        codec=TextCodec(tokenizer),
        context_length=context_length(config),
        vocabulary_size=config.get_text_config().vocab_size,
        end_token_ids=frozenset(token for token in end_ids if token is not None),
        is_tiny=tiny,
    )


def context_length(config: PreTrainedConfig) -> int:
    stated_lengths = (getattr(config.get_text_config(), field, None) for field in CONTEXT_LENGTH_FIELDS)
    return next(filter(None, stated_lengths), CONTEXT_LENGTH_IF_UNSTATED)


def _options(source: ModelSource) -> dict[str, Any]:
    return {"revision": source.revision, "local_files_only": source.offline, "trust_remote_code": False}


def load_config(source: ModelSource) -> PreTrainedConfig:
    try:
        config: PreTrainedConfig = AutoConfig.from_pretrained(source.location, **_options(source))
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


def load_tokenizer(source: ModelSource) -> PreTrainedTokenizerBase:
    unusable = StartupError(f"'{source.name}' has no usable tokenizer; save a tokenizer.json beside the weights.")
    try:
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(source.location, **_options(source))
    except ValueError as error:
        raise unusable from error
    # For some architectures, missing files give an empty tokenizer and no error.
    if not tokenizer.decode(list(range(len(tokenizer))), skip_special_tokens=True).strip():  # type: ignore[union-attr]
        raise unusable
    return tokenizer


def load_network(source: ModelSource, dtype: torch.dtype) -> PreTrainedModel:
    """On the CPU, and without the source's adapter."""
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    result: Any = AutoModelForCausalLM.from_pretrained(
        source.location, config=load_config(source), dtype=dtype, output_loading_info=True, **_options(source)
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
