"""Starts the real service as its parent would, and talks to it over HTTP."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

KEY = "test-key"
# Only ends a test that hangs.
PATIENCE_SECONDS = 120

Json = dict[str, Any]


@contextmanager
def launch(model: Path | str, *flags: str, stderr: int | None = None, **variables: str) -> Iterator[subprocess.Popen]:
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "AGENT0_MODEL_SERVICE_KEY": KEY,
        "HF_HUB_OFFLINE": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",
        **variables,
    }
    command = [sys.executable, "-B", "-m", "agent0_models", "--model", str(model), *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


class Service:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self.url = httpx2.URL(json.loads(process.stdout.readline())["url"])
        self.http = httpx2.Client(
            base_url=self.url.join("/"),
            headers={"authorization": f"Bearer {KEY}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def complete(self, **body: Any) -> Json:
        return self.http.post("/v1/completions", json=body).raise_for_status().json()

    def chat(self, **body: Any) -> Json:
        return self.http.post("/v1/chat/completions", json=body).raise_for_status().json()

    def complete_at_once(self, bodies: list[Json]) -> list[Json]:
        with ThreadPoolExecutor(len(bodies)) as pool:
            return list(pool.map(lambda body: self.complete(**body), bodies))

    def metric(self, name: str) -> int:
        return int(dict(line.split() for line in self.http.get("/metrics").text.splitlines())[f"vllm:{name}"])


def texts(reply: Json) -> list[str]:
    return [choice["text"] for choice in reply["choices"]]


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never held.")
        time.sleep(0.002)
