"""`python -m agent0_models.tether COMMAND...`: runs a command whose processes all end when standard input closes.

It is for vLLM, which would otherwise keep the GPU after its parent is killed.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

# These point at the model service's code, and the command has an interpreter of its own.
OWN_VARIABLES = ("PYTHONPATH", "PYTHONSAFEPATH", "PYTHONPYCACHEPREFIX")
MOST_SECONDS_TO_DIE = 60


def main() -> None:
    # A `kill -9` of the parent's whole process group must leave this process to end the command.
    os.setpgid(0, 0)
    environment = {name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}
    child = subprocess.Popen(
        sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment, start_new_session=True
    )

    def kill_group(*_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    def kill_when_stdin_closes() -> None:
        with suppress(OSError):
            while os.read(sys.stdin.fileno(), 4096):
                pass
        kill_group()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, kill_group)
    threading.Thread(target=kill_when_stdin_closes, daemon=True).start()
    code = child.wait()
    kill_group()
    # This process's exit tells its parent that the GPU's memory is free.
    deadline = time.monotonic() + MOST_SECONDS_TO_DIE
    while any(_lives_in(process, child.pid) for process in psutil.process_iter()) and time.monotonic() < deadline:
        time.sleep(0.05)
    sys.exit(code)


def _lives_in(process: psutil.Process, group: int) -> bool:
    try:
        return os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE
    except (OSError, psutil.Error):
        return False


if __name__ == "__main__":
    main()
