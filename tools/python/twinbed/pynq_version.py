"""Which releases of pynq can work."""

from .errors import InputError

PINNED = "3.0.1"


def check(version: str) -> None:
    # From 3.1, kernels have no start(). Before 3.0, a Device needs a server process.
    if version.split(".")[:2] != PINNED.split(".")[:2]:
        raise InputError(
            f"pynq {version} cannot work with twinbed, which needs 3.0; install pynq=={PINNED}, "
            "or let `twinbed python` use its own environment"
        )
