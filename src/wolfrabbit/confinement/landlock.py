"""Limits the files that this process can open. It also puts other processes' memory out of reach."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from functools import cache

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the system calls' numbers, on x86 and Arm alike
ASK_VERSION = PATH_BENEATH = 1
WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE = (1 << bit for bit in range(1, 6))
MAKE_DIR, MAKE_FILE, REFER, TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
RIGHTS = {1: 13, 2: 14, 3: 15}  # how many each version knows; seccomp covers what later ones add
READ = READ_FILE | READ_DIR
WRITE = READ | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_FILE | REFER | TRUNCATE
ON_FILES = READ_FILE | WRITE_FILE | TRUNCATE  # the others apply only to folders


@cache
def libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def succeeded(result: int) -> int:
    """Returns a C function's result, or raises its error."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _call(*arguments: int | bytes | None) -> int:
    return succeeded(libc().syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))


def version() -> int:
    """Raises OSError if the kernel has no Landlock."""
    return _call(CREATE_RULESET, None, 0, ASK_VERSION)


def restrict(readable: Iterable[str], writable: Iterable[str]) -> None:
    """Lets this process open only those files and folders. Links out of them cannot be followed."""
    known = (1 << RIGHTS[min(version(), max(RIGHTS))]) - 1
    ruleset = _call(CREATE_RULESET, struct.pack("=Q", known), 8, 0)
    for paths, rights in ((readable, READ), (writable, WRITE)):
        for path in filter(os.path.exists, paths):
            target = os.open(path, os.O_PATH)
            allowed = rights & known & (WRITE if stat.S_ISDIR(os.fstat(target).st_mode) else ON_FILES)
            _call(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", allowed, target), 0)
            os.close(target)
    _call(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
