"""The pinned Python environment in which pynq and upstream's notebooks work.

`python -m twinbed.environment [PART]...` sets it up if it is missing, and prints the path of its Python.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import children, pynq_version
from .errors import Error, InputError, unknown
from .program import INTERRUPTED, say

PINS = Path(__file__).parent / "pins"

# Each part is installed when it is first needed, and is checked by importing these modules. Its pins are in PART.txt.
PARTS = {
    "core": ("pynq, NumPy and Dask", "pynq, pynq.lib, pynq.utils, pynq.pl_server.xrt_device, distributed"),
    "notebooks": ("a notebook kernel, SciPy and Matplotlib", "ipykernel, nbclient, scipy.stats, matplotlib.pyplot"),
    "jupyter": ("JupyterLab", "jupyterlab.labapp"),
}

# The best comes first. NumPy 1 has no builds for later ones, and pynq cannot use NumPy 2.
_SUITABLE = ("3.10", "3.11", "3.12")

# With the first two, pynq's installer copies notebooks around. With the third, pynq looks for real cards.
_HARMFUL = ("BOARD", "PYNQ_JUPYTER_NOTEBOOKS", "XILINX_XRT", "PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")


def cache_folder() -> Path:
    for variable, below in (("TWINBED_CACHE", ""), ("XDG_CACHE_HOME", "twinbed"), ("HOME", ".cache/twinbed")):
        if value := os.environ.get(variable):
            return Path(value, below, "python").absolute()
    raise InputError("there is no place for the Python environment; set TWINBED_CACHE to a folder")


def prepare(parts: Sequence[str] = ()) -> Path:
    """Returns the environment's Python, with the core and these further parts."""
    pins = b"".join(file.read_bytes() for file in sorted(PINS.glob("*.txt")))
    folder = cache_folder() / hashlib.sha256(pins).hexdigest()[:12]
    wanted = ["core", *parts]
    if not all(_has(folder, part) for part in wanted):
        try:
            _complete(folder, wanted)
        except OSError as error:
            raise InputError(f"cannot set up {folder} ({error.strerror}); set TWINBED_CACHE to another place") from None
    return _python(folder)


def check_own(python: str, modules: Sequence[str]) -> Path:
    """Returns the path of the user's own Python, unless it lacks one of the modules or has the wrong pynq."""
    found = shutil.which(python)
    if not found:
        raise InputError(f"--python names {python}, which is not a program")
    probe = (
        "import importlib.metadata as m, importlib.util as u, sys\n"
        "if sys.version_info < (3, 10): sys.exit('is older than 3.10')\n"
        "missing = [name for name in sys.argv[1:] if not u.find_spec(name)]\n"
        "if missing: sys.exit('lacks ' + ', '.join(missing))\n"
        "print(m.version('pynq'))"
    )
    answer = subprocess.run([found, "-c", probe, "pynq", *modules], capture_output=True, text=True)
    if answer.returncode != 0:
        reason = answer.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{python} {reason}; mend that, or leave out --python to get the pinned environment")
    pynq_version.check(answer.stdout.strip())
    return Path(found).absolute()


def _python(folder: Path) -> Path:
    return folder / "bin/python"


def _stamp(folder: Path, part: str) -> Path:
    return folder / f"twinbed-has-{part}"


def _has(folder: Path, part: str) -> bool:
    # A venv's Python is a link, which an upgrade of the system can break.
    return _stamp(folder, part).exists() and _python(folder).exists()


def _complete(folder: Path, parts: Sequence[str]) -> None:
    """An environment cannot be renamed into place. So it is built under a lock, and counts once it is stamped."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another program, which is setting up {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not _has(folder, "core"):
            shutil.rmtree(folder, ignore_errors=True)
            _create(folder)
        for part in parts:
            if not _has(folder, part):
                _install(folder, part)
                _stamp(folder, part).touch()


def _create(folder: Path) -> None:
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        say(f"Installing Python {_SUITABLE[0]} from conda-forge in {folder}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run(conda, "create", "--yes", "--quiet", "--prefix", folder, *channel, f"python={_SUITABLE[0]}", "pip")
        return
    python, version = _system_python()
    say(f"Making a virtual environment of Python {version} in {folder}")
    if version == "3.12":
        say(
            "Its NumPy and SciPy are too new for the notebooks of 2021 and for the statistics in both RTT notebooks. "
            f"For those, install micromamba or Python {_SUITABLE[0]}, and remove that folder."
        )
    _run(python, "-m", "venv", folder)


def _system_python() -> tuple[str, str]:
    # A name on the PATH proves nothing: it may be a version manager's shim, or lack Debian's python3-venv.
    probe = "import ensurepip, sys; print('%d.%d' % sys.version_info[:2])"
    for version in _SUITABLE:
        for python in filter(None, (shutil.which(f"python{version}"), sys.executable)):
            if subprocess.run([python, "-c", probe], capture_output=True, text=True).stdout.strip() == version:
                return python, version
    raise InputError(
        f"pynq needs Python {_SUITABLE[0]} to {_SUITABLE[-1]}; install micromamba, mamba or conda, "
        "or such a Python with its venv module (on Debian, python3-venv)"
    )


def _install(folder: Path, part: str) -> None:
    what, modules = PARTS[part]
    say(f"Installing {what} in {folder}")
    # The pins are complete, so nothing has to be resolved. The import below compiles just the modules that get used.
    pip = (_python(folder), "-m", "pip", "install", "--disable-pip-version-check", "--no-deps", "--no-compile")
    _run(*pip, "--only-binary", ":all:", "--requirement", PINS / f"{part}.txt")
    if part == "core":
        _run(*pip, "--no-build-isolation", "--requirement", PINS / "pynq.txt")
    _run(_python(folder), "-c", f"import {modules}")


def _run(*command: str | Path) -> None:
    words = list(map(str, command))
    variables = {name: value for name, value in os.environ.items() if name not in _HARMFUL} | {"PYTHONNOUSERSITE": "1"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with children.start(words, env=variables, **streams) as child:
        output, _ = child.communicate()
    if child.returncode != 0:
        advice = "cannot set up the Python environment; try again, or name your own with --python. This failed:"
        raise Error("\n".join([advice, shlex.join(words), *output.splitlines()[-20:]]))


def main(parts: Sequence[str]) -> None:
    try:
        for part in set(parts) - set(PARTS):
            raise unknown("part of the environment", part, PARTS)
        print(prepare(parts))
    except Error as error:
        sys.exit(f"twinbed: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main(sys.argv[1:])
