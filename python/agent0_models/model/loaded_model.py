"""A model in memory, and the parts of loading it that need no PyTorch."""

from dataclasses import dataclass
from typing import Any

from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase

from agent0_models.model.source import ModelSource
from agent0_models.model.text_codec import TextCodec
from agent0_models.startup_error import StartupError

CONTEXT_LENGTH_FIELDS = ("max_position_embeddings", "max_seq_len", "seq_length")
CONTEXT_LENGTH_IF_UNSTATED = 2048


@dataclass(frozen=True)
class LoadedModel:
    source: ModelSource
    network: Any
    """A model of Transformers, or the NumPy one."""
    codec: TextCodec
    context_length: int
    vocabulary_size: int
    end_token_ids: frozenset[int]
    is_tiny: bool
    base: "LoadedModel | None" = None
    """The model whose weights it shares, if it is an adapter that was not merged."""


def assemble_model(
    source: ModelSource, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase, network: Any, *, is_tiny: bool
) -> LoadedModel:
    end_ids = network.generation_config.eos_token_id
    end_ids = [*(end_ids if isinstance(end_ids, list) else [end_ids]), tokenizer.eos_token_id]
    return LoadedModel(
        source=source,
        network=network,
        codec=TextCodec(tokenizer),
        context_length=context_length(config),
        vocabulary_size=config.get_text_config().vocab_size,
        end_token_ids=frozenset(token for token in end_ids if token is not None),
        is_tiny=is_tiny,
    )


def context_length(config: PreTrainedConfig) -> int:
    stated_lengths = (getattr(config.get_text_config(), field, None) for field in CONTEXT_LENGTH_FIELDS)
    return next(filter(None, stated_lengths), CONTEXT_LENGTH_IF_UNSTATED)


def hub_options(source: ModelSource) -> dict[str, Any]:
    return {"revision": source.revision, "local_files_only": source.offline, "trust_remote_code": False}


def load_tokenizer(source: ModelSource) -> PreTrainedTokenizerBase:
    unusable = StartupError(f"'{source.name}' has no usable tokenizer; save a tokenizer.json beside the weights.")
    try:
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(source.location, **hub_options(source))
    except ValueError as error:
        raise unusable from error
    # For some architectures, missing files give an empty tokenizer and no error.
    if not tokenizer.decode(list(range(len(tokenizer))), skip_special_tokens=True).strip():  # type: ignore[union-attr]
        raise unusable
    return tokenizer
