from collections.abc import Iterator
from pathlib import Path

import pytest
import torch
from reference import Reference
from service import Service, launch
from tiny_model import write_tiny_model

# Tiny models gain nothing from threads, and the service needs a core too.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def reference(model_folder: Path) -> Reference:
    return Reference(model_folder)


@pytest.fixture(scope="session")
def service(model_folder: Path) -> Iterator[Service]:
    with launch(model_folder, "--max-batch-rows", "16") as process:
        yield Service(process)
