"""Finds the twinbed program, writes its command lines, and keeps to its conventions."""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

from .errors import Error, InputError

# Exit statuses, which the launcher and the agent share with the program.
BAD_INPUT = 2
INTERRUPTED = 130

PathLike = str | os.PathLike[str]
Value = PathLike | int | float | bool
Settings = Mapping[str, Value]


def find_binary() -> str:
    """What TWINBED names, else the program that was installed with this package, else twinbed on the PATH, else the
    build of the checkout that holds this package."""
    if named := os.environ.get("TWINBED"):
        if found := shutil.which(named):
            return os.path.abspath(found)
        raise InputError(f"TWINBED names {named}, which is not a program; correct it, or unset TWINBED")
    here = Path(__file__).resolve().parent
    # The prefix of lib/python3.11/site-packages/twinbed, and of lib/twinbed/tools/python/twinbed.
    installed = [prefix / "lib/twinbed/bin/twinbed" for prefix in here.parents[3:5]]
    for candidate in [*installed, "twinbed", here / "../../../build/bin/twinbed"]:
        if found := shutil.which(str(candidate)):
            return os.path.abspath(found)
    raise InputError("cannot find the twinbed program; install or build it, and put it on the PATH or in TWINBED")


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def command_line(action: str, subject: PathLike, settings: Settings | None, **options: Value | None) -> list[str]:
    """An option that is True becomes a flag. One that is None or False is left out."""
    words = [find_binary(), action, os.fspath(subject)]
    for key, setting in (settings or {}).items():
        words += ["--set", f"{key}={as_text(setting)}"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [flag, as_text(value)]
    return words


def say(message: str) -> None:
    """In one write, so that the lines of threads do not mix."""
    _write(sys.stderr, message + "\n")


def show(text: str) -> None:
    _write(sys.stdout, text)


def _write(stream: TextIO | None, text: str) -> None:
    """A closed pipe is no error, because the results are in their files."""
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python complains as it ends


def explain(error: Error | OSError) -> str:
    """For a command's last line, in place of a traceback."""
    if isinstance(error, Error):
        return str(error)
    place = f"cannot use {error.filename}: " if error.filename else ""
    remedy = "free some space" if error.errno == errno.ENOSPC else "check that it is there, and that you may use it"
    return f"{place}{error.strerror or error}; {remedy}"


def complaint(stderr: str) -> str:
    """The program's message, without its name."""
    return stderr.strip().removeprefix("twinbed: ")
