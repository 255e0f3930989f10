"""Python runs this as it starts, because the launcher puts this folder on PYTHONPATH.

It lets a script, a notebook's kernel or a Dask worker import twinbed, and adds the twin's cards when it imports pynq.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

HERE = os.path.dirname(os.path.abspath(__file__))


class PynqLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        importlib.import_module("twinbed.pynq_device")


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name == "twinbed":
            # The folder around the package stays off the path: it may hold another Python's NumPy.
            return PathFinder.find_spec(name, [os.path.dirname(os.path.dirname(HERE))])
        spec = PathFinder.find_spec(name) if name == "pynq" else None
        if spec and spec.origin:
            spec.loader = PynqLoader(name, spec.origin)
        return spec


def run_hidden_namesake() -> None:
    """Runs the system's or the user's own sitecustomize, which this one hides."""
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if os.path.abspath(entry) != HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, Finder)
run_hidden_namesake()
