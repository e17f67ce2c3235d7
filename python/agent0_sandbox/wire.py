"""The messages between a warm interpreter and its owner. src/sandbox/wire.ts is the other end."""

import mmap
import os
import struct
from typing import NamedTuple

REQUESTS, REPLIES = 0, 1
REQUEST_HEADER = struct.Struct("<6I")  # the five limits, then the code's length
REPLY_HEADER = struct.Struct("<iBBII")  # exit code, limit, whether the program started, the two outputs' lengths

NO_LIMIT, TIME, MEMORY, PROCESSES, DISK, OUTPUT = range(6)


class Limits(NamedTuple):
    timeout_ms: int
    memory_mb: int
    processes: int
    disk_mb: int
    output_bytes: int


class Request(NamedTuple):
    limits: Limits
    code_bytes: int
    # Holds the code, and later the outputs. On the heap they would linger for the next fork to find.
    memory: mmap.mmap


def announce_ready() -> None:
    os.write(REPLIES, REPLY_HEADER.pack(0, NO_LIMIT, True, 0, 0))


def read_request() -> Request | None:
    """None once the owner has gone."""
    header = bytearray(REQUEST_HEADER.size)
    if not _fill(memoryview(header)):
        return None
    *numbers, code_bytes = REQUEST_HEADER.unpack(header)
    limits = Limits(*numbers)
    memory = mmap.mmap(-1, max(code_bytes, 2 * (limits.output_bytes + 1)), flags=mmap.MAP_PRIVATE)
    return Request(limits, code_bytes, memory) if _fill(memoryview(memory)[:code_bytes]) else None


def write_reply(exit_code: int, limit: int, started: bool, stdout: memoryview, stderr: memoryview) -> None:
    header = memoryview(REPLY_HEADER.pack(exit_code, limit, started, len(stdout), len(stderr)))
    parts = [header, stdout, stderr]
    while any(parts):
        written = os.writev(REPLIES, parts)
        for index, part in enumerate(parts):
            parts[index] = part[written:]
            written = max(0, written - len(part))


def _fill(buffer: memoryview) -> bool:
    while buffer:
        count = os.readv(REQUESTS, [buffer])
        if not count:
            return False
        buffer = buffer[count:]
    return True
