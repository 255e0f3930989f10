"""Installs the build under test, and runs programs as a user of that installation would."""

import os
import subprocess

from conftest import BINARY
from helpers import ROOT, TIMEOUT, hiding

BUILD = BINARY.parent.parent


def call(*command, cwd, code=0, **variables):
    """Without the variables through which the tests point at the checkout."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("TWINBED", "PYTHONPATH")}
    streams = {"capture_output": True, "encoding": "utf-8", "stdin": subprocess.DEVNULL}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=inherited | variables, timeout=TIMEOUT, **streams)
    assert done.returncode == code, done.stdout[-2000:] + done.stderr
    return done


def call_without_checkout(*command, **options):
    return call(*hiding(ROOT), *command, **options)


def install(folder):
    """Returns the prefix, which has been moved since."""
    call("cmake", "--install", BUILD, "--prefix", folder / "first", cwd=folder)
    return (folder / "first").rename(folder / "où ça")


def path_with(prefix):
    return f"{prefix / 'bin'}:{os.environ['PATH']}"
