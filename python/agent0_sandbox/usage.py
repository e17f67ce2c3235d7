"""What a program and its descendants use, read from /proc."""

import contextlib
import os

from . import wire

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


def own_address_space() -> int:
    return int(_read("/proc/self/statm").split()[0]) * PAGE_BYTES


def exceeded_limit(limits: wire.Limits) -> int:
    processes = [_threads(pid) for pid in os.listdir("/proc") if pid.isdigit()]
    if sum(map(len, processes)) - 1 > limits.processes:
        return wire.PROCESSES
    allowed = (limits.memory_mb << 20) + _resident_bytes("/proc/self")  # the warm interpreter's pages are free
    # Resident sizes are cheap to read, but count a page once for each process that shares it.
    for measure in (_resident_bytes, _proportional_bytes):
        if sum(next(filter(None, map(measure, threads)), 0) for threads in processes) <= allowed:
            return wire.NO_LIMIT
    return wire.MEMORY


def processor_seconds() -> float:
    """Of every process but this one, with those that have ended."""
    ticks = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            times = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[11:15]  # its own two, then its children's
            ticks += sum(map(int, times[2:] if pid == "1" else times))
    return ticks / TICKS_A_SECOND


def queued_seconds(pid: int) -> float:
    """How long a process's first thread has been ready to run while the cores were taken."""
    try:
        return int(_read(f"/proc/{pid}/schedstat").split()[1]) / 1e9
    except (FileNotFoundError, ProcessLookupError):
        return 0


def _threads(pid: str) -> list[str]:
    """Any of them tells the process's memory, unless it has ended, as the first may do before the rest."""
    try:
        return [f"/proc/{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except (FileNotFoundError, ProcessLookupError):
        return []


def _resident_bytes(thread: str) -> int:
    return _sum_of(f"{thread}/status", (b"RssAnon:", b"RssShmem:"))


def _proportional_bytes(thread: str) -> int:
    try:
        return _sum_of(f"{thread}/smaps_rollup", (b"Pss_Anon:", b"Pss_Shmem:"))
    except PermissionError:  # the process has made itself private
        return _resident_bytes(thread)


def _sum_of(path: str, fields: tuple[bytes, ...]) -> int:
    try:
        lines = _read(path).split(b"\n")
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(fields))


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 8192)
    finally:
        os.close(descriptor)
