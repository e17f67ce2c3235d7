"""Serves programs one at a time over standard input and output: python -m agent0_sandbox [MODULE_TO_PRELOAD...]"""

import gc
import importlib
import os
import site
import sys

from . import confinement, linux, program, wire
from .call import Call


def serve(request: wire.Request) -> None:
    confinement.mount_scratch(request.limits)
    wire.write_reply(Call(request, confinement.SCRATCH, lambda: program.execute(request.payload().decode())).run())
    linux.unmount(confinement.SCRATCH)


def main() -> None:
    confinement.confine_interpreter()
    site.setquit()  # programs call exit(), which -S leaves undefined
    for module in sys.argv[1:]:
        importlib.import_module(module)
    sys.path[0] = ""  # a program may import what it has written
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # what it has printed survives a kill
    gc.collect()
    gc.freeze()  # or a fork's first collection would copy every page

    wire.write_reply(wire.Reply())
    while request := wire.read_request():
        with request.memory:
            serve(request)
    os._exit(0)


main()
