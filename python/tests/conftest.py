import os
from collections.abc import Iterator
from pathlib import Path

import pytest
import torch
from reference import Reference
from service import Json, Service, launch
from steps import policy, trajectories
from tiny_model import write_tiny_model

# Tiny models gain nothing from threads, and the service needs a core too.
torch.set_num_threads(1)
# Tolerances, and weights that are equal to the bit, hold on a CPU.
os.environ["CUDA_VISIBLE_DEVICES"] = ""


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


@pytest.fixture(scope="session")
def base(model_folder: Path) -> Json:
    return policy(model_folder)


@pytest.fixture(scope="session")
def rows(reference: Reference) -> list[Json]:
    return trajectories(reference.network)
