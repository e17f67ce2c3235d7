"""The contract with the parent: one line, exit codes, and no orphan."""

import json
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from service import PATIENCE_SECONDS, Service, launch

HUB_REFUSALS = {"gated": (403, "GatedRepo"), "unknown": (404, "RepoNotFound"), "empty": (404, "EntryNotFound")}


class RefusingHub(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        status, code = next((reply for name, reply in HUB_REFUSALS.items() if name in self.path), (404, ""))
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.end_headers()


@pytest.fixture
def hub(tmp_path: Path) -> Iterator[dict[str, str]]:
    with HTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path)}
        server.shutdown()


def startup_error(model: Path | str, *flags: str, **variables: str) -> str:
    with launch(model, *flags, stderr=subprocess.PIPE, **variables) as process:
        assert process.wait(PATIENCE_SECONDS) == 2
        assert "Traceback" not in process.stderr.read()
        [line] = process.stdout.readlines()
    return json.loads(line)["error"]


def test_a_missing_folder(tmp_path: Path) -> None:
    assert "There is no folder" in startup_error(tmp_path / "missing")


def test_a_folder_without_a_model(tmp_path: Path) -> None:
    assert "has no config.json" in startup_error(tmp_path)


@pytest.mark.parametrize(
    ("name", "advice"), [("gated", "accept its terms"), ("unknown", "check the spelling"), ("empty", "no config.json")]
)
def test_a_refusal_by_the_hub(hub: dict[str, str], name: str, advice: str) -> None:
    assert advice in startup_error(f"owner/{name}", **hub)


def test_no_network(hub: dict[str, str]) -> None:
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert "check the network" in startup_error("owner/model", **hub | {"HF_ENDPOINT": endpoint})


def test_a_port_in_use(service: Service, model_folder: Path) -> None:
    assert "choose another --port" in startup_error(model_folder, "--port", str(service.url.port))


def test_exits_when_stdin_closes_while_loading(hub: dict[str, str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        silent_hub.settimeout(PATIENCE_SECONDS)
        endpoint = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        with launch("owner/model", **hub | {"HF_ENDPOINT": endpoint}) as process, silent_hub.accept()[0]:
            process.stdin.close()
            assert process.wait(PATIENCE_SECONDS) == 0
            assert process.stdout.read() == ""


def test_serves_without_a_key_and_ends_on_sigterm(model_folder: Path) -> None:
    with launch(model_folder, AGENT0_MODEL_SERVICE_KEY="") as process:
        service = Service(process)
        assert service.http.get("/v1/models", headers={"authorization": ""}).status_code == 200
        process.terminate()
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGTERM
        assert process.stdout.read() == ""
