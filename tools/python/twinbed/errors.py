"""The package's exceptions, and the findings that explain them."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .results import Result


@dataclass(frozen=True)
class Finding:
    """Something that the hardware would drop, stall on or corrupt. The message gives cause and remedy."""

    code: str
    where: str
    time_s: float
    count: int
    message: str

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Finding:
        return cls(entry["code"], entry["where"], entry["time_s"], entry["count"], entry["message"])

    def __str__(self) -> str:
        place = f" in {self.where}" if self.where else ""
        times = f", {self.count:,} times" if self.count > 1 else ""
        return f"{self.code}{place}{times}: {self.message}"


class Error(Exception):
    """The base of all that this package raises."""


class InputError(Error):
    """A name, file, setting or installation cannot be used."""


class Refused(Error):
    """The server refused one request. The connection goes on."""


class ConnectionLost(Error):
    """The peer cannot be reached, has gone or fallen silent, or does not keep to the protocol."""


class RunFailed(Error):
    """The twin ran, and did not pass. `result` holds what it wrote, if it has ended."""

    def __init__(self, headline: str, findings: Iterable[Finding] = (), result: Result | None = None) -> None:
        self.headline = headline
        self.findings = list(findings)
        self.result = result
        super().__init__("\n  ".join([headline, *map(str, self.findings)]))

    def __reduce__(self) -> tuple[Any, ...]:
        # Dask pickles exceptions. The result stays behind, because it owns a temporary folder.
        return type(self), (self.headline, self.findings)


class Stalled(RunFailed):
    """Nothing more can happen. The finding `stall` says who waits for what, and the others usually say why."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return InputError(f"there is no {what} '{name}'; did you mean '{close[0]}'?")
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return InputError(f"there is no {what} '{name}'; " + (f"choose from {listed}" if names else "there are none"))
