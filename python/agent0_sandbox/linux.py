"""System calls that Python 3.10 has no function for."""

import ctypes
import os

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT, MS_BIND = 1, 2, 4, 8, 32, 4096
MNT_DETACH = 2
PR_SET_DUMPABLE, PR_SET_SECCOMP = 4, 22
SYS_PIDFD_OPEN = 434

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_libc.mount.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_char_p]
_capset = _libc.capset
_CAPABILITIES_OF_THIS_PROCESS = (ctypes.c_uint32 * 2)(0x20080522, 0)
_NO_CAPABILITIES = (ctypes.c_uint32 * 6)()


def _checked(name: str, result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def unshare(flags: int) -> None:
    _checked("unshare", _libc.unshare(flags))


def mount(source: str, target: str, flags: int, options: str = "") -> None:
    """The source is a kind of file system, or the folder to bind."""
    _checked("mount", _libc.mount(source.encode(), target.encode(), source.encode(), flags, options.encode()))


def unmount(target: str) -> None:
    _checked("umount2", _libc.umount2(target.encode(), MNT_DETACH))


def prctl(option: int, first: int, second: int = 0) -> None:
    _checked("prctl", _libc.prctl(option, first, second, 0, 0))


def drop_capabilities() -> None:
    _checked("capset", _capset(_CAPABILITIES_OF_THIS_PROCESS, _NO_CAPABILITIES))


def pidfd_open(pid: int) -> int:
    return _checked("pidfd_open", _libc.syscall(SYS_PIDFD_OPEN, pid, 0))
