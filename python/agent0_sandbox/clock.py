"""A harness's own time: what it spends computing or sleeping, but not waiting for the host or for a core."""

import os
import time

from . import usage


class OwnClock:
    def __init__(self, pid: int) -> None:
        self.pids = (pid, os.getpid())  # its requests also wait while this process does
        self.queued_before = usage.queued_seconds(os.getpid())
        self.banked = 0.0
        self.since: float | None = time.monotonic()

    def pause(self) -> None:
        self.banked, self.since = self.wall_seconds(), None

    def resume(self) -> None:
        self.since = time.monotonic()

    def wall_seconds(self) -> float:
        return self.banked + (0 if self.since is None else time.monotonic() - self.since)

    def own_seconds(self) -> float:
        """Processor time counts too, since threads can work while the clock is paused, and several at once."""
        queued = sum(map(usage.queued_seconds, self.pids)) - self.queued_before
        return max(self.wall_seconds() - queued, usage.processor_seconds())
