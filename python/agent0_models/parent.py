"""The link to the process that started the service: one line out, and an exit when it goes away."""

import json
import os
import signal
import threading
from contextlib import suppress
from typing import NoReturn

STDIN, STDOUT, STDERR = 0, 1, 2


class Parent:
    def __init__(self) -> None:
        # Whatever a library prints, from Python or from C, lands on standard error.
        self._channel = os.dup(STDOUT)
        os.dup2(STDERR, STDOUT)
        # The default action ends the process even in the middle of a long native call.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Thread(target=_exit_when_stdin_closes, name="stdin", daemon=True).start()

    def report_ready(self, url: str) -> None:
        self._send({"url": url})

    def report_failure(self, sentence: str) -> NoReturn:
        self._send({"error": sentence})
        os._exit(2)

    def _send(self, message: dict[str, str]) -> None:
        os.write(self._channel, json.dumps(message, separators=(",", ":")).encode() + b"\n")


def _exit_when_stdin_closes() -> NoReturn:
    with suppress(OSError):
        while os.read(STDIN, 4096):
            pass
    os._exit(0)
