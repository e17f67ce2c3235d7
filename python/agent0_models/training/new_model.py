"""Builds a Qwen3 with random weights, and a tokenizer over a given vocabulary."""

import json
from pathlib import Path
from typing import Any

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
from transformers.utils import logging as transformers_logging

from agent0_models.startup_error import StartupError, first_line
from agent0_models.training.folders import is_taken, write_once
from agent0_models.training.requests import NewModel

RECORD = "created.json"
END_TOKEN, UNKNOWN_TOKEN = "<|end|>", "<|unknown|>"
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}"
# A size left out takes Qwen3's default, which is that of a model with billions of parameters.
MOST_PARAMETERS = 200_000_000


def create_model(request: NewModel) -> dict[str, Any]:
    inputs = request.model_dump(exclude={"output"})
    if not is_taken(request.output):
        write_once(request.output, lambda folder: _write(folder, request, inputs), RECORD)
    file = request.output / RECORD
    record = json.loads(file.read_text()) if file.is_file() else {}
    if record.get("inputs") != inputs:
        raise StartupError(f"'{request.output}' already holds something else; remove it or choose another folder.")
    return {"folder": str(request.output), **record["result"]}


def _write(folder: Path, request: NewModel, inputs: dict[str, Any]) -> None:
    tokenizer = _longest_match_tokenizer(request.vocabulary)
    config = _config(request, tokenizer)
    torch.manual_seed(request.seed)
    network = Qwen3ForCausalLM(config)  # type: ignore[no-untyped-call]
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    result = {"parameters": network.num_parameters(), "endTokenId": tokenizer.eos_token_id}
    (folder / RECORD).write_text(json.dumps({"inputs": inputs, "result": result}))


def _config(request: NewModel, tokenizer: PreTrainedTokenizerFast) -> Qwen3Config:
    if unknown := sorted(request.config.keys() - Qwen3Config().to_dict().keys() - {"rope_theta"}):
        raise StartupError(f"Qwen3Config has no field '{unknown[0]}'; check its spelling.")
    fixed = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    fields: dict[str, Any] = {**request.config, **fixed, "bos_token_id": None, "pad_token_id": None}
    fields.setdefault("num_key_value_heads", fields.get("num_attention_heads"))
    try:
        config = Qwen3Config(**fields)
        with torch.device("meta"):
            parameters = Qwen3ForCausalLM(config).num_parameters()  # type: ignore[no-untyped-call]
    except Exception as error:
        raise StartupError(f"No Qwen3 can be built from this config ({first_line(error)}); correct it.") from error
    if config.num_attention_heads % (config.num_key_value_heads or 1):
        raise StartupError("Make num_attention_heads a multiple of num_key_value_heads.")
    if parameters > MOST_PARAMETERS:
        raise StartupError(
            f"This config has {parameters:,} parameters, and a new model may have {MOST_PARAMETERS:,}; "
            "set hidden_size, intermediate_size, head_dim, num_attention_heads and num_hidden_layers lower."
        )
    return config


def _longest_match_tokenizer(vocabulary: list[str]) -> PreTrainedTokenizerFast:
    pieces = [*vocabulary, END_TOKEN, UNKNOWN_TOKEN]
    if "" in pieces or len(set(pieces)) < len(pieces):
        raise StartupError(f"Give each piece once, and leave out the empty one, {END_TOKEN} and {UNKNOWN_TOKEN}.")
    longest_first = sorted(vocabulary, key=len, reverse=True)
    literals = ["".join(f"\\x{{{ord(character):x}}}" for character in piece) for piece in longest_first]
    tokenizer = Tokenizer(models.WordLevel({piece: index for index, piece in enumerate(pieces)}, UNKNOWN_TOKEN))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("|".join([*literals, r"[\s\S]"])), "isolated")
    tokenizer.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=tokenizer, eos_token=END_TOKEN, unk_token=UNKNOWN_TOKEN, chat_template=CHAT_TEMPLATE
    )
