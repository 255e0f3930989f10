"""Runs a scenario, and reads what a run leaves in its folder."""

from __future__ import annotations

import contextlib
import functools
import json
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import children
from .errors import Error, Finding, InputError, RunFailed, Stalled, unknown
from .program import BAD_INPUT, PathLike, Settings, Value, command_line, complaint

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The real seconds that a twin gets to write its result, once it has been told to end.
GRACE = 30.0

_FORMAT = 1
_SERIES_HEADER = "sample,cycles,ns\n"


@contextlib.contextmanager
def stored(file: Path, if_missing: str) -> Iterator[dict[str, Any]]:
    """Opens a JSON file that twinbed wrote. What the block then does not find in it counts as damage."""
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
        if content["format"] != _FORMAT:
            raise InputError(f"{file} is of format {content['format']}; use a later release of this package")
        yield content
    except OSError as error:
        raise InputError(f"{file.parent} {if_missing} ({file.name}: {error.strerror})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{file} is damaged, or twinbed did not write it; copy it again, or make it anew") from None


class Folder:
    """Where a run writes: the folder that the user named, or a temporary one that lasts as long as this object."""

    def __init__(self, out: PathLike | None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="twinbed-") if out is None else out).absolute()
        if out is None:
            weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        self._earlier = self._result_stamp()

    def _result_stamp(self) -> tuple[int, int] | None:
        try:
            status = (self.path / "result.json").stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def has_new_result(self) -> bool:
        """An earlier result stays when the run that was to replace it is not whole."""
        return self._result_stamp() not in (None, self._earlier)


@dataclass(frozen=True, eq=False)
class Series:
    """Samples in the order of their arrival."""

    cycles: NDArray[np.int64]
    seconds: NDArray[np.float64]


class Result:
    """A run's result.json and the files beside it. Indexing gives a metric, in base units."""

    def __init__(self, folder: PathLike | Folder, summary: str = "") -> None:
        self._folder = folder if isinstance(folder, Folder) else Folder(folder)
        self.folder = self._folder.path
        self.summary = summary
        """What the command line printed."""
        missing = "holds no result of a run; name the folder that has its result.json"
        with stored(self.folder / "result.json", missing) as content:
            self.json = content
            self.status: str = content["status"]
            self.metrics: dict[str, float] = {name: metric["value"] for name, metric in content["metrics"].items()}
            self.units: dict[str, str] = {name: metric["unit"] for name, metric in content["metrics"].items()}
            self.counters: dict[str, int] = content["counters"]
            self.findings = [Finding.from_json(entry) for entry in content["findings"]]
            self.files = [self.folder / name for name in content["host"]["files"]]

    def __repr__(self) -> str:
        return f"<Result of {self.json['scenario']}: {self.status}>"

    def __getitem__(self, metric: str) -> float:
        if metric not in self.metrics:
            raise unknown("metric", metric, self.metrics)
        return self.metrics[metric]

    @functools.cached_property
    def series(self) -> dict[str, Series]:
        """The series of samples by name, such as `rtt`."""
        return {file.stem: _read_series(file) for file in self.files if _is_series(file)}

    def check(self) -> Result:
        """Raises Stalled or RunFailed unless the run passed."""
        if self.status == "passed":
            return self
        missed = [check for check in self.json["expectations"] if not check["holds"]]
        reasons = "".join(f"\n  expected {check['expect']}, but that is {check['evaluated']}" for check in missed)
        outcome = "was interrupted" if self.status == "interrupted" else self.status
        failure = Stalled if self.status == "stalled" else RunFailed
        raise failure(f"{self.json['scenario']} {outcome}{reasons}", self.findings, self)


def _is_series(file: Path) -> bool:
    if file.suffix != ".csv" or not file.exists():
        return False
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        return lines.readline() == _SERIES_HEADER


def _read_series(file: Path) -> Series:
    import numpy as np

    empty = file.stat().st_size == len(_SERIES_HEADER)
    rows = np.empty((0, 2)) if empty else np.loadtxt(file, delimiter=",", skiprows=1, usecols=(1, 2), ndmin=2)
    return Series(rows[:, 0].astype(np.int64), rows[:, 1] * 1e-9)


def result_of(status: int, folder: Folder, stdout: str, stderr: str) -> Result:
    """What a twinbed process left, or why it left nothing."""
    if status == BAD_INPUT:
        raise InputError(complaint(stderr))
    if status < 0 or not folder.has_new_result():
        raise Error(f"twinbed {children.describe_exit(status)}, and wrote no result\n{stderr}".strip())
    return Result(folder, stdout)


def run(
    scenario: PathLike,
    settings: Settings | None = None,
    /,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int | None = None,
    exact: bool = False,
    wave: bool = False,
    pcap: bool = False,
    timeline: bool = False,
    check: bool = True,
    **variables: Value,
) -> Result:
    """Runs a scenario, as `twinbed run` does: `run("vnx/rtt", {"link.length": "30m"}, packets=1000)`.

    Without `out`, the files last as long as the result. A run that does not pass raises, unless `check` is false.
    """
    folder = Folder(out)
    flags = {"overwrite": overwrite, "exact": exact, "wave": wave, "pcap": pcap, "timeline": timeline}
    command = command_line("run", scenario, {**variables, **(settings or {})}, out=folder.path, seed=seed, **flags)
    with children.start(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            stdout, stderr = child.communicate()
        finally:
            children.stop(child, GRACE)
    result = result_of(child.returncode, folder, stdout, stderr)
    return result.check() if check else result
