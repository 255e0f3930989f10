"""Runs a sweep, and reads one as a pandas table."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import children
from .errors import Error, InputError
from .program import BAD_INPUT, INTERRUPTED, PathLike, Settings, Value, as_text, command_line, complaint
from .results import GRACE, Folder, stored

if TYPE_CHECKING:
    import pandas as pd

Values = str | Iterable[Value]
Texts = str | Iterable[str]

_TYPES = {"feasible": "bool", "pareto": "bool", "metric": "float64", "margin": "float64"}


def _require_pandas() -> None:
    if not find_spec("pandas"):
        raise InputError("a sweep comes back as a pandas table; install pandas")


def _values_text(values: Values | Value) -> str:
    """Text is as on the command line. The items of a list are taken as they are."""
    if not isinstance(values, Iterable) or isinstance(values, str):
        return as_text(values)
    return ",".join('"' + as_text(value).replace('"', '""') + '"' for value in values)


def _repeated(option: str, texts: Texts) -> list[str]:
    return [f"{option}={text}" for text in ([texts] if isinstance(texts, str) else texts)]


def read_sweep(folder: PathLike, *, runs: bool = False) -> pd.DataFrame:
    """The table of a sweep's folder, with the columns of sweep.csv, or with `runs` those of runs.csv.

    Values are in base units, which `attrs["units"]` names.
    """
    _require_pandas()
    import pandas as pd

    with stored(Path(folder, "table.json"), "holds no table of a sweep; if that was killed, resume it") as table:
        rows, columns = (
            (table["runs"], table["run_columns"]) if runs and "runs" in table else (table["rows"], table["columns"])
        )
        types = {column["name"]: _TYPES[column["role"]] for column in columns if column["role"] in _TYPES}
        frame = pd.DataFrame(rows, columns=[column["name"] for column in columns]).astype(types)
        frame.attrs["units"] = {column["name"]: column["unit"] for column in columns if column["unit"] is not None}
    return frame


def sweep(
    scenario: PathLike,
    vary: Mapping[str, Values] | None = None,
    settings: Settings | None = None,
    *,
    samples: int | None = None,
    repeat: int | None = None,
    minimize: Texts = (),
    maximize: Texts = (),
    require: Texts = (),
    search: Mapping[str, Values] | None = None,
    while_: Texts = (),
    columns: Texts = (),
    seed: int | None = None,
    exact: bool = False,
    jobs: int | None = None,
    dask: Any = None,
    timeout: float | str | None = None,
    memory: int | str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    runs: bool = False,
    **variables: Value,
) -> pd.DataFrame:
    """Runs a sweep, as `twinbed sweep` does: `sweep("vnx/throughput", {"payload": range(64, 1473, 64)}, packets=1e4)`.

    A point that fails keeps its row, and raises nothing. `dask` is a scheduler's address, a client or a cluster. The
    report is kept only with `out`, where the same call also resumes.
    """
    _require_pandas()
    folder = Folder(out)
    address = getattr(dask, "scheduler_address", None) or getattr(getattr(dask, "scheduler", None), "address", dask)
    options = {"samples": samples, "repeat": repeat, "seed": seed, "exact": exact, "jobs": jobs, "dask": address}
    options |= {"timeout": timeout, "memory": memory, "out": folder.path, "overwrite": overwrite, "resume": resume}
    command = command_line("sweep", scenario, {**variables, **(settings or {})}, **options)
    for option, keys in (("--vary", vary), ("--search", search)):
        command += _repeated(option, (f"{key}={_values_text(values)}" for key, values in (keys or {}).items()))
    goals = {
        "--minimize": minimize,
        "--maximize": maximize,
        "--require": require,
        "--while": while_,
        "--column": columns,
    }
    for option, texts in goals.items():
        command += _repeated(option, texts)
    # Dask wants the same versions on both sides, and this Python is the one that knows the cluster.
    environment = {"TWINBED_PYTHON": sys.executable, **os.environ} if find_spec("distributed") else None
    _run_to_its_table(command, environment)
    return read_sweep(folder.path, runs=runs)


def _run_to_its_table(command: list[str], environment: dict[str, str] | None) -> None:
    """Passes the progress on, and raises with the program's own complaint."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    said = ""
    with children.start(command, env=environment, **streams) as child:
        try:
            for line in child.stderr or ():
                if said or line.startswith("twinbed: "):
                    said += line
                else:
                    sys.stderr.write(line)
            child.wait()
        finally:
            children.stop(child, GRACE)
    if child.returncode == BAD_INPUT:
        raise InputError(complaint(said))
    if said or child.returncode < 0 or child.returncode == INTERRUPTED:
        raise Error(complaint(said) or f"the sweep {children.describe_exit(child.returncode)}")
