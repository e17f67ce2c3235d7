"""Folders of the owner's files. They are in memory, so they go with the sandbox however it ends."""

import errno
import os

from . import confinement, linux, wire

Files = dict[str, str]

CHECKS = "/checks"


def mount_lasting(folder: str, files: Files, limits: wire.Limits) -> bool:
    """Mounts the folder and /tmp, which share the disk limit. False if the files do not fit in it."""
    confinement.mount_scratch(limits)
    for name, target in (("folder", folder), ("tmp", confinement.SCRATCH)):  # the second hides where both came from
        os.mkdir(f"{confinement.SCRATCH}/{name}")
        linux.mount(f"{confinement.SCRATCH}/{name}", target, linux.MS_BIND)
    try:
        _write(folder, files)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        return False
    return True


def mount_checks(files: Files) -> None:
    flags = linux.MS_NOSUID | linux.MS_NODEV
    linux.mount("tmpfs", CHECKS, flags, "mode=700")
    _write(CHECKS, files)
    linux.mount("", CHECKS, flags | linux.MS_REMOUNT | linux.MS_BIND | linux.MS_RDONLY)


def open_nameless(text: str) -> int:
    """A read-only file that is in no folder and takes none of the disk limit."""
    mount_checks({"text": text})
    descriptor = os.open(f"{CHECKS}/text", os.O_RDONLY)
    linux.unmount(CHECKS)
    return descriptor


def _write(folder: str, files: Files) -> None:
    for name, text in files.items():
        path = f"{folder}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(text.encode(errors="replace"))
        if text.startswith("#!"):
            os.chmod(path, 0o755)
