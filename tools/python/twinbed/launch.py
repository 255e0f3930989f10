"""`twinbed python`: runs a script, a notebook or Jupyter with a twin behind pynq and Dask.

This starts on any Python from 3.10, with the standard library alone. Its children run in the pinned environment.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import children, environment
from .errors import Error, InputError
from .program import BAD_INPUT, INTERRUPTED, explain, find_binary, say, show
from .protocol import find_token
from .server import Server, serve
from .stall import BRIDGED_FACTOR
from .twin import DEFAULT_PATIENCE, parse_patience

_CLUSTER_TIMEOUT = 120.0
_CLUSTER_GRACE = 5.0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="twinbed python",
        usage="%(prog)s [OPTIONS] [SCRIPT | NOTEBOOK.ipynb | -m MODULE | --jupyter] [ARGUMENT]...",
        description="Runs Python with a twin's cards behind pynq and Dask. With no program, gives a prompt.",
        allow_abbrev=False,
    )
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add = parser.add_argument_group("what to run, followed by its own arguments").add_argument
    add("-m", dest="module", nargs=argparse.REMAINDER, help="a module, as with python -m")
    add("--jupyter", nargs=argparse.REMAINDER, help="JupyterLab")

    add = parser.add_argument_group("the twin, as for twinbed serve").add_argument
    add("--platform", default="alveo-pair", help="a shipped name or a path (default: %(default)s)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="set a variable or a parameter")
    add("--time", choices=["paced", "lockstep"], default="paced", help="the time policy (default: %(default)s)")
    add("--settle", default="250ms", metavar="TIME", help="how far work that is due runs on (default: %(default)s)")
    add("--listen", default="127.0.0.1:0", metavar="HOST:PORT", help="by default a free port on loopback")
    add("--token-file", metavar="FILE", help="the token, which any other address needs")
    add("--out", metavar="DIR", help="where files go; by default a new folder under out/")
    add("--overwrite", action="store_true", help="replace an earlier result in that folder")
    add("--seed", type=int, metavar="N", help="the random seed")
    add("--record", action="store_true", help="record the run, so that it can be replayed")
    add("--wave", action="store_true", help="write wave.vcd and wave.gtkw")
    add("--pcap", action="store_true", help="write a pcap file per link")

    add = parser.add_argument_group("Python").add_argument
    add("--dask-port", type=int, default=8786, metavar="PORT", help="on 127.0.0.1; 0 for any (default: %(default)s)")
    add("--no-dask", action="store_true", help="start no Dask cluster")
    add("--python", metavar="PYTHON", help="use this Python in place of the pinned environment")
    add(
        "--patience",
        metavar="SECONDS",
        help=f"how long a still twin keeps wait() from raising (default: {DEFAULT_PATIENCE:g}); "
        f"{BRIDGED_FACTOR} times that if it has a bridge",
    )
    return parser


class Launch:
    """One run of the launcher. Making it checks all that can be checked before anything is started."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.settings = dict(map(_setting, options.set))
        self.jupyter = options.jupyter is not None
        self.words: list[str] = options.program[options.program[:1] == ["--"] :]
        self.notebook = Path(self.words[0]) if self.words and self.words[0].endswith(".ipynb") else None
        find_binary()
        if options.module == []:
            raise InputError("-m needs the name of a module")
        if self.words and not os.path.exists(self.words[0]):
            raise InputError(f"there is no script or notebook {self.words[0]}")
        if self.notebook and self.words[1:]:
            raise InputError(f"a notebook takes no arguments; put {self.words[1]} before its name")
        if options.patience:
            parse_patience(options.patience)
        if not options.no_dask:
            _check_port(options.dask_port)

    def run(self) -> int:
        # The twin comes first, so that a mistake in its options shows before a long installation.
        with self._start_twin() as twin:
            try:
                status = self._run_beside(twin)
            finally:
                result = twin.stop()
        show(f"\n{result.summary}")
        return status or int(result.status != "passed")

    def _start_twin(self) -> Server:
        options = self.options
        names = ("time", "settle", "listen", "token_file", "overwrite", "seed", "record", "wave", "pcap")
        passed_on = {name: getattr(options, name) for name in names}
        return serve(options.platform, self.settings, out=options.out or _new_folder(), log=say, **passed_on)

    def _run_beside(self, twin: Server) -> int:
        python = self._python()
        variables = self._variables(python, twin)
        hosts = list(dict.fromkeys(card.description.host for card in twin.cards))
        with contextlib.ExitStack() as stack:
            if hosts and not self.options.no_dask:
                scheduler = stack.enter_context(_cluster(python, variables, self.options.dask_port, hosts))
                variables["DASK_SCHEDULER_ADDRESS"] = scheduler
                say(f"Dask scheduler at {scheduler}, with the workers {', '.join(hosts)}")
            return _run_in_foreground([str(python), *self._arguments(twin)], variables)

    def _python(self) -> Path:
        parts = ["notebooks", "jupyter"] if self.jupyter else ["notebooks"] if self.notebook else []
        if not self.options.python:
            return environment.prepare(parts)
        modules = ["jupyterlab"] if self.jupyter else ["nbclient", "ipykernel"] if self.notebook else []
        return environment.check_own(self.options.python, modules + ([] if self.options.no_dask else ["distributed"]))

    def _variables(self, python: Path, twin: Server) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if name != "XILINX_XRT"}
        _prepend(variables, "PATH", python.parent)
        if self.words:
            # Dask's processes import the modules beside the program too, such as dask_pynq.py.
            _prepend(variables, "PYTHONPATH", Path(self.words[0]).resolve().parent)
        _prepend(variables, "PYTHONPATH", Path(__file__).parent / "startup")
        variables |= {"TWINBED": find_binary(), "TWINBED_SERVER": twin.address, "JUPYTER_PREFER_ENV_PATH": "1"}
        if token := find_token(self.options.token_file):
            variables["TWINBED_TOKEN"] = token
        if self.options.patience:
            variables["TWINBED_PATIENCE"] = self.options.patience
        if not self.options.python:
            variables["PYTHONNOUSERSITE"] = "1"  # or the user's own NumPy would hide the pinned one
        return variables

    def _arguments(self, twin: Server) -> list[str]:
        if self.jupyter:
            return ["-m", "jupyterlab", *self.options.jupyter]
        if self.notebook:
            copy = twin.folder / f"{self.notebook.stem}.out.ipynb"
            return ["-m", "twinbed.notebook", str(self.notebook), str(copy)]
        return ["-m", *self.options.module] if self.options.module else self.words


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, and '{text}' has no =")
    return key, value


def _prepend(variables: dict[str, str], name: str, folder: Path) -> None:
    variables[name] = os.pathsep.join(filter(None, [str(folder), variables.get(name)]))


def _new_folder() -> Path:
    stem = time.strftime("out/python-%Y%m%d-%H%M%S")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return Path(next(name for name in names if not os.path.lexists(name)))


def _check_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "no such port"
        raise InputError(
            f"Dask cannot listen on 127.0.0.1:{port} ({reason}); choose another --dask-port, or give --no-dask"
        ) from None


@contextlib.contextmanager
def _cluster(python: Path, variables: dict[str, str], port: int, hosts: Sequence[str]) -> Iterator[str]:
    """Gives the scheduler's address. Dask's log is shown only if it does not start; tasks raise in their clients."""
    command = [str(python), "-m", "twinbed.cluster", str(port), *hosts]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "start_new_session": True}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        children.start(command, env=variables, stderr=log, **quiet) as cluster,
    ):
        try:
            assert cluster.stdout
            ready, _, _ = select.select([cluster.stdout], [], [], _CLUSTER_TIMEOUT)
            address = cluster.stdout.readline().strip() if ready else ""
            if not address.startswith("tcp://"):
                log.seek(0)
                raise Error("the Dask cluster did not start; its log ends:\n" + "".join(log.readlines()[-20:]))
            yield address
        finally:
            children.stop(cluster, _CLUSTER_GRACE)


def _run_in_foreground(command: Sequence[str], variables: dict[str, str]) -> int:
    """Returns the exit status as a shell would."""
    child = children.start(command, env=variables)
    # The terminal sends Ctrl-C to the child too, which decides what it means: Jupyter asks, and a prompt goes on.
    previous = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    for number in (signal.SIGTERM, signal.SIGHUP):
        previous[number] = signal.signal(number, lambda received, _: child.send_signal(received))
    status = child.wait()
    for number, handler in previous.items():
        signal.signal(number, handler)
    return 128 - status if status < 0 else status


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return Launch(options).run()
    except (Error, OSError) as error:
        say(f"twinbed: {explain(error)}")
        return BAD_INPUT if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
