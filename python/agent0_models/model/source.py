"""Finds a model by name and identifies its weights, without importing PyTorch."""

import hashlib
from dataclasses import dataclass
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
    fingerprint: str
    offline: bool = False
    """The hub did not answer, so only files that are already downloaded are used."""


def find_model(name: str) -> ModelSource:
    path = Path(name).expanduser()
    if name and path.is_dir():
        if not (path / "config.json").is_file():
            raise StartupError(f"The folder '{name}' has no config.json; give a folder written by save_pretrained.")
        return ModelSource(name, str(path), revision=None, fingerprint=_hash_folder(path))
    return _find_on_hub(name)


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in FILES_THAT_SHAPE_REPLIES for path in folder.glob(pattern)}):
        if path.is_file():
            digest.update(f"{path.name}\0{path.stat().st_size}\0".encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return f"sha256-{digest.hexdigest()[:40]}"


def _find_on_hub(name: str) -> ModelSource:
    try:
        # This look-up fails at once without a network, where a download would retry for over 20 seconds.
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
        config_path, offline = hf_hub_download(name, "config.json"), False
    except HFValidationError as error:
        raise StartupError(
            f"There is no folder '{name}'; give a model's folder or a Hugging Face id such as OWNER/NAME."
        ) from error
    except (OSError, httpx2.HTTPError) as error:
        cached = try_to_load_from_cache(name, "config.json")
        if not isinstance(cached, str):
            raise StartupError(_explain_hub_failure(name, error)) from error
        config_path, offline = cached, True
    # The hub's cache keeps files under snapshots/COMMIT/.
    commit = Path(config_path).parent.name
    return ModelSource(name, name, revision=commit, fingerprint=commit, offline=offline)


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
