"""Takes the runs of `twinbed sweep --dask` to a cluster: python -m twinbed.dask_runs ADDRESS PROGRAM

The sweep is at the other end of standard input and output, with a line of JSON for each message. It sends `files`, and
each run's `job` with a `tag`. It gets `ready`, then each `tag` with its `outcome` or why it was `lost`, or an `error`.

Workers need not have this package: Dask sends them the functions of a main module whole. So those that run there use
nothing else of the package.
"""

from __future__ import annotations

import functools
import hashlib
import io
import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
import warnings
import zipfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from . import environment
from .errors import Error
from .program import say

Message = dict[str, Any]

MOST_BYTES = 512 << 20
PATIENCE = 10  # seconds for the scheduler to answer


def pack(names: Iterable[str]) -> bytes:
    """A ZIP archive that has each file under its absolute path."""
    named = [Path(os.path.abspath(name)) for name in names]
    paths = sorted({*named, *(inner for path in named if path.is_dir() for inner in path.rglob("*"))})
    if (size := sum(path.stat().st_size for path in paths)) > MOST_BYTES:
        raise Error(f"the input files have {size >> 20} MiB, and a cluster gets at most {MOST_BYTES >> 20} MiB")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path)
    return packed.getvalue()


def hold(archive: bytes) -> bytes:
    """As a task, unlike scattered data, the archive outlasts the loss of any worker."""
    return archive


def unpack(archive: bytes, name: str) -> Path:
    """On a worker, once for each archive. Dask removes the worker's folder."""
    from distributed import get_worker

    root = Path(get_worker().local_directory, name).resolve()
    if not root.exists():
        with tempfile.TemporaryDirectory(dir=root.parent) as folder:
            files = Path(folder, "files")
            files.mkdir()
            zipfile.ZipFile(io.BytesIO(archive)).extractall(files)
            try:
                files.rename(root)
            except OSError:  # another thread may have been faster
                if not root.exists():
                    raise
    return root


def run_job(job: Message, archive: bytes, name: str, directory: str, client_program: str) -> Message:
    """On a worker. The run starts in a copy of the user's working directory."""
    candidates = [os.environ["TWINBED"]] if os.environ.get("TWINBED") else [client_program, "twinbed"]
    program = next(filter(None, map(shutil.which, candidates)), None)
    worker = f"the worker on {socket.gethostname()}"
    if not program:
        return {"error": f"{worker} has no twinbed; put it on that worker's PATH, or name it in TWINBED there"}
    root = unpack(archive, name)
    folder = root / directory.lstrip("/")
    folder.mkdir(parents=True, exist_ok=True)
    command = [os.path.abspath(program), "cluster-run", "--child-of", str(os.getpid()), json.dumps(job)]
    variables = {**os.environ, "TWINBED_INPUT_ROOT": str(root)}
    for _ in range(2):
        done = subprocess.run(
            command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode == 0:
            return {"outcome": json.loads(done.stdout)}
    reason = done.stderr.strip().removeprefix("twinbed: ") or f"twinbed ended with the status {done.returncode}"
    return {"error": f"{worker} cannot take runs: {reason}"}


class Relay:
    def __init__(self, address: str, program: str) -> None:
        import distributed

        place = {"scheduler_file" if os.path.isfile(address) else "address": address}
        try:
            self.client = distributed.Client(**place, timeout=PATIENCE, name="twinbed")
        except (OSError, ValueError) as error:
            raise Error(f"no Dask scheduler answers there ({error}); start one with: dask scheduler") from None
        self.program = program
        self.lock = threading.Lock()
        self.futures: dict[int, Any] = {}

    def tell(self, message: Message) -> None:
        with self.lock:
            print(json.dumps(message), flush=True)

    def serve(self) -> None:
        threading.Thread(target=self.watch, daemon=True).start()
        self.tell({"ready": True})
        for line in sys.stdin:
            message = json.loads(line)
            if "files" in message:
                packed = pack(message["files"])
                name = f"twinbed-files-{hashlib.sha256(packed).hexdigest()[:16]}"
                archive = self.client.submit(hold, packed, key=name)
            else:
                arguments = (message["job"], archive, name, os.getcwd(), self.program)
                future = self.client.submit(run_job, *arguments, key=f"twinbed-{uuid.uuid4().hex}")
                self.futures[message["tag"]] = future
                future.add_done_callback(functools.partial(self.finish, message["tag"]))

    def finish(self, tag: int, future: Any) -> None:
        from distributed import KilledWorker

        try:
            answer = future.result()
        except KilledWorker:
            answer = {"lost": "each worker that took it was lost; lower --memory, or give the workers more"}
        except BaseException as error:  # a cancellation is no Exception
            answer = {"error": f"the cluster failed: {error or type(error).__name__}"}
        del self.futures[tag]
        self.tell({"tag": tag, **answer})

    def watch(self) -> None:
        """A batch system may take long to start workers, so that is only worth a word."""
        had_workers = True
        while self.client.status == "running":
            try:
                has_workers = bool(self.client.nthreads())
            except OSError:
                break
            if had_workers and not has_workers:
                say("The cluster has no workers. Waiting for some; Ctrl-C keeps what is done.")
            had_workers = has_workers
            time.sleep(1)
        self.tell({"error": "the connection to Dask's scheduler was lost"})


def start_again_with_dask() -> NoReturn:
    if os.environ.get("TWINBED_PYTHON"):
        raise Error(f"TWINBED_PYTHON names {sys.executable}, which lacks Dask's package 'distributed'")
    python = os.environ["TWINBED_PYTHON"] = str(environment.prepare())
    os.execv(python, [python, "-m", "twinbed.dask_runs", *sys.argv[1:]])


def main(address: str, program: str) -> None:
    logging.disable(logging.ERROR)  # the sweep says what went wrong, without Dask's tracebacks
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        if not find_spec("distributed"):
            start_again_with_dask()
        Relay(address, program).serve()
    except (Error, OSError) as error:
        print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
