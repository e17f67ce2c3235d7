"""Serves programs one at a time over standard input and output: python -m agent0_sandbox [MODULE_TO_PRELOAD...]"""

import gc
import importlib
import os
import site
import sys

from . import confinement, wire
from .call import Call


def main() -> None:
    confinement.confine_interpreter()
    site.setquit()  # programs call exit(), which -S leaves undefined
    for module in sys.argv[1:]:
        importlib.import_module(module)
    sys.path[0] = ""  # a program may import what it has written
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # what it has printed survives a kill
    gc.collect()
    gc.freeze()  # or a fork's first collection would copy every page

    wire.announce_ready()
    while request := wire.read_request():
        with request.memory:
            Call(request).serve()
    os._exit(0)


main()
