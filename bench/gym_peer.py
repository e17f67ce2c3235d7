"""NeMo Gym's side of gym.ts: serves one of its resources servers, or validates rollout rows with its models."""

import importlib
import socket
import sys
from importlib.metadata import version
from pathlib import Path
from unittest.mock import MagicMock

import nemo_gym
import uvicorn
from nemo_gym.base_resources_server import BaseVerifyResponse, SimpleResourcesServer
from nemo_gym.server_utils import ServerClient
from pydantic import ValidationError


def serve(name: str) -> None:
    """Prints its port. The servers that are used call no other server, so they need no client."""
    module = importlib.import_module(f"resources_servers.{name}.app")
    [kind] = [kind for kind in SimpleResourcesServer.__subclasses__() if kind.__module__ == module.__name__]
    config = kind.model_fields["config"].annotation(host="127.0.0.1", port=0, entrypoint="", name=name)
    server = kind(config=config, server_client=MagicMock(spec=ServerClient))
    app = server.setup_webserver()
    server.setup_exception_middleware(app)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    sys.stdout = sys.stderr
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def validate(file: str) -> None:
    """Prints how many rows are valid."""
    valid = 0
    for line in Path(file).read_text().splitlines():
        try:
            BaseVerifyResponse.model_validate_json(line)
            valid += 1
        except ValidationError as error:
            print(str(error)[:2000], file=sys.stderr)
    print(valid)


def locate() -> None:
    print(version("nemo-gym"), Path(nemo_gym.__file__).parent.parent / "resources_servers")


command, *arguments = sys.argv[1:]
{"serve": serve, "validate": validate, "locate": locate}[command](*arguments)
