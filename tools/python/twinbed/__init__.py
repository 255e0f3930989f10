"""Runs twinbed's scenarios, and drives its platforms, from Python. The manual is docs/reference/python.md.

Importing this needs the standard library alone, because the launcher starts before NumPy is installed.
"""

from .card import Card
from .errors import ConnectionLost, Error, Finding, InputError, Refused, RunFailed, Stalled
from .results import Result, Series, run
from .server import Server, serve
from .sweeps import read_sweep, sweep
from .twin import Twin, connect, current

__all__ = [
    "Card",
    "ConnectionLost",
    "Error",
    "Finding",
    "InputError",
    "Refused",
    "Result",
    "RunFailed",
    "Series",
    "Server",
    "Stalled",
    "Twin",
    "connect",
    "current",
    "read_sweep",
    "run",
    "serve",
    "sweep",
]
