"""Finds and runs the compiler that does the real work."""

import errno
import functools
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

OLDEST_CLANG = 15  # the first with opaque pointers
INSTALL = "install the package pocl-opencl-icd, which brings clang and OpenCL's built-in functions"


class CompileError(Exception):
    """Its text is all that the user needs."""


@functools.cache
def clang() -> str:
    """The newest, since it can read the library whichever release wrote that."""
    names = [os.environ.get("TWINBED_CLANG")] if os.environ.get("TWINBED_CLANG") else []
    for name in names or [*(f"clang-{major}" for major in range(30, OLDEST_CLANG - 1, -1)), "clang"]:
        if found := shutil.which(str(name)):
            return found
    raise CompileError(f"aoc: error: there is no clang {OLDEST_CLANG} or later; {INSTALL}, or set TWINBED_CLANG")


def no_room() -> OSError:
    """A full disk is no fault of the source."""
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())


def run_clang(*arguments: str | Path, text: bytes = b"") -> tuple[bytes, str]:
    """Returns its output and its warnings."""
    done = subprocess.run([clang(), *arguments], input=text, capture_output=True, check=False)
    messages = done.stderr.decode(errors="replace")
    if done.returncode != 0 and os.strerror(errno.ENOSPC) in messages:
        raise no_room()
    if done.returncode != 0:
        raise CompileError(messages.rstrip() or f"aoc: error: {clang()} ended with status {done.returncode}")
    return done.stdout, messages


def clang_release() -> int:
    named = re.fullmatch(r"clang-(\d+)", Path(clang()).name)
    release = int(named[1] if named else run_clang("-dumpversion")[0].split(b".")[0])
    if release < OLDEST_CLANG:
        raise CompileError(f"aoc: error: {clang()} is older than release {OLDEST_CLANG}; {INSTALL}")
    return release


def built_in_library() -> Path:
    """PoCL's, for the plainest processor, so that results do not depend on the computer."""
    folder = Path(os.environ.get("TWINBED_POCL_DATA", "/usr/share/pocl"))
    for variant in ("sse2", "GENERIC", "generic"):
        for found in folder.glob(f"kernel-{platform.machine()}-*-{variant}.bc"):
            return found
    raise CompileError(
        f"aoc: error: {folder} has no library of built-in functions; {INSTALL}, or set TWINBED_POCL_DATA"
    )
