"""`python -m agent0_models.training`: reads one command a line, and answers each with progress and then a result."""

import gc
import json
import logging
import time

from agent0_models.parent import Parent
from agent0_models.startup_error import StartupError, first_line

logger = logging.getLogger("agent0_models")

PROGRESS_EVERY_SECONDS = 0.25


def main() -> None:
    parent = Parent()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logger.setLevel(logging.INFO)
    # Imported once the parent is watched, since it takes seconds.
    from agent0_models.training.commands import run_command

    gc.freeze()
    last_stage, last_time = "", 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or done == total or time.monotonic() - last_time > PROGRESS_EVERY_SECONDS:
            last_stage, last_time = stage, time.monotonic()
            parent.send({"progress": {"stage": stage, "done": done, "total": total}})

    while True:
        line = parent.lines.get()
        try:
            parent.send({"result": run_command(json.loads(line), report)})
        except StartupError as error:
            parent.send({"error": str(error)})
        except Exception as error:
            logger.exception("A command failed")
            parent.send({"failure": f"{type(error).__name__}: {first_line(error)}"})


if __name__ == "__main__":
    main()
