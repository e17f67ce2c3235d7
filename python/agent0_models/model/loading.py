"""Loads a causal language model onto the best device there is."""

import logging
from dataclasses import dataclass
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


def load_model(source: ModelSource) -> LoadedModel:
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    options: dict[str, Any] = {
        "revision": source.revision,
        "local_files_only": source.offline,
        "trust_remote_code": False,
    }
    config = _load_causal_config(source, options)
    tokenizer = _load_tokenizer(source, options)
    network = _load_network(source, config, options)
    logger.info("Loaded %s (%s) on %s as %s", source.name, source.fingerprint, network.device, network.dtype)

    text_config = config.get_text_config()
    stated_lengths = (getattr(text_config, field, None) for field in CONTEXT_LENGTH_FIELDS)
    end_ids = network.generation_config.eos_token_id
    end_ids = [*(end_ids if isinstance(end_ids, list) else [end_ids]), tokenizer.eos_token_id]
    return LoadedModel(
        source=source,
        network=network,
        codec=TextCodec(tokenizer),
        context_length=next(filter(None, stated_lengths), CONTEXT_LENGTH_IF_UNSTATED),
        vocabulary_size=text_config.vocab_size,
        end_token_ids=frozenset(token for token in end_ids if token is not None),
    )


def _load_causal_config(source: ModelSource, options: dict[str, Any]) -> PreTrainedConfig:
    try:
        config: PreTrainedConfig = AutoConfig.from_pretrained(source.location, **options)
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


def _load_tokenizer(source: ModelSource, options: dict[str, Any]) -> PreTrainedTokenizerBase:
    unusable = StartupError(f"'{source.name}' has no usable tokenizer; save a tokenizer.json beside the weights.")
    try:
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(source.location, **options)
    except ValueError as error:
        raise unusable from error
    # For some architectures, missing files give an empty tokenizer and no error.
    if "text" not in tokenizer.decode(tokenizer.encode("text"), skip_special_tokens=True):
        raise unusable
    return tokenizer


def _load_network(source: ModelSource, config: PreTrainedConfig, options: dict[str, Any]) -> PreTrainedModel:
    device, dtype = _choose_device()
    result: Any = AutoModelForCausalLM.from_pretrained(
        source.location, config=config, dtype=dtype, output_loading_info=True, **options
    )
    network, report = result
    # Transformers fills gaps with random weights, which would be scored as if they were the model.
    if missing := sorted(report["missing_keys"]):
        raise StartupError(f"'{source.name}' lacks weights such as {missing[0]}; give a complete checkpoint.")
    loaded: PreTrainedModel = network.to(device).eval()
    use_grouped_attention(loaded)
    if device == "cpu":
        pack_linear_layers(loaded)
    return loaded


def _choose_device() -> tuple[str, torch.dtype]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    # bfloat16 is emulated on most CPUs, and its rounding lets a batch's other rows change a greedy reply.
    return "cpu", torch.float32
