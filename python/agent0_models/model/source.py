"""Finds a model by name and identifies its weights, without importing PyTorch."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import httpx2
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RemoteEntryNotFoundError,
)

from agent0_models.startup_error import StartupError

# Optimizer state and logs beside the weights do not change replies, so they stay out of the hash.
FILES_THAT_SHAPE_REPLIES = (
    "*.safetensors",
    "pytorch_model*.bin",
    "config.json",
    "adapter_config.json",
    "adapter_model.bin",
    "generation_config.json",
    "tokenizer*",
    "chat_template*",
)


@dataclass(frozen=True)
class ModelSource:
    name: str
    location: str
    """A folder or a hub id."""
    revision: str | None
    """The hub commit that every file is read from; None for a folder."""
    offline: bool = False
    """The hub did not answer, so only files that are already downloaded are used."""
    adapter: Path | None = None
    """A LoRA adapter that applies to the model at `location`."""

    @cached_property
    def base_fingerprint(self) -> str:
        return self.revision or _hash_folder(Path(self.location))

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.base_fingerprint}+{_hash_folder(self.adapter)}" if self.adapter else self.base_fingerprint


def is_adapter(folder: Path) -> bool:
    return (folder / "adapter_config.json").is_file()


def find_model(name: str) -> ModelSource:
    path = Path(name).expanduser()
    return _find_adapted(name, path, base=None) if name and is_adapter(path) else _find_whole(name, revision=None)


def find_version(base: str, checkpoint: str | None) -> ModelSource:
    if checkpoint is None:
        return _find_whole(base, revision=None)
    path = Path(checkpoint)
    if not path.is_dir():
        raise StartupError(f"There is no checkpoint '{checkpoint}' on this machine; it may have been pruned or moved.")
    return _find_adapted(checkpoint, path, base) if is_adapter(path) else _find_whole(checkpoint, revision=None)


def _find_adapted(name: str, adapter: Path, base: str | None) -> ModelSource:
    try:
        config = json.loads((adapter / "adapter_config.json").read_text())
        base, revision = base or str(config["base_model_name_or_path"]), config.get("revision")
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise StartupError(f"'{name}' has a damaged adapter_config.json; give a folder written by PEFT.") from error
    try:
        return replace(_find_whole(base, revision), name=name, adapter=adapter)
    except StartupError as error:
        raise StartupError(f"The adapter '{name}' needs its base model. {error}") from error


def _find_whole(name: str, revision: str | None) -> ModelSource:
    path = Path(name).expanduser()
    if name and path.is_dir():
        if not (path / "config.json").is_file():
            raise StartupError(f"The folder '{name}' has no config.json; give a folder written by save_pretrained.")
        return ModelSource(name, str(path.resolve()), revision=None)
    return _find_on_hub(name, revision)


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in FILES_THAT_SHAPE_REPLIES for path in folder.glob(pattern)}):
        if path.is_file():
            digest.update(f"{path.name}\0{path.stat().st_size}\0".encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return f"sha256-{digest.hexdigest()[:40]}"


def _find_on_hub(name: str, revision: str | None) -> ModelSource:
    try:
        # This look-up fails at once without a network, where a download would retry for over 20 seconds.
        get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision))
        config_path, offline = hf_hub_download(name, "config.json", revision=revision), False
    except HFValidationError as error:
        raise StartupError(
            f"There is no folder '{name}'; give a model's folder or a Hugging Face id such as OWNER/NAME."
        ) from error
    except (OSError, httpx2.HTTPError) as error:
        cached = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(cached, str):
            raise StartupError(_explain_hub_failure(name, error)) from error
        config_path, offline = cached, True
    # The hub's cache keeps files under snapshots/COMMIT/.
    commit = Path(config_path).parent.name
    return ModelSource(name, name, revision=commit, offline=offline)


def _explain_hub_failure(name: str, error: Exception) -> str:
    if isinstance(error, GatedRepoError):
        return f"'{name}' is gated; accept its terms at https://huggingface.co/{name} and set HF_TOKEN."
    if isinstance(error, RemoteEntryNotFoundError):
        return f"'{name}' has no config.json on Hugging Face; choose a model in the Transformers format."
    if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
        return (
            f"'{name}' is neither a folder nor a model that Hugging Face offers you; "
            "check the spelling, or set HF_TOKEN if it is private."
        )
    return f"'{name}' is not downloaded yet and Hugging Face cannot be reached; check the network, or give a folder."
