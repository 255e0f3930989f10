"""A Dask cluster on loopback: python -m twinbed.cluster PORT HOST...

Each simulated host gets a worker of that name, in a process of its own, because pynq has one active device per
process. The scheduler's address is printed once all have joined. SIGTERM ends them all.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import dask
import pynq  # noqa: F401 (imported once, before the workers are forked)
from distributed import Scheduler, Worker

from . import children

# Dask serves HTTP even with no dashboard, by default on every address.
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}

_CONFIG = {
    # An idle cluster should not keep a core busy.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.start": False,
    # A task for one host means nothing on another.
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def _worker_address(number: int) -> str:
    """Dask lists workers by address, as text, and the notebooks take the first for w0."""
    return f"127.0.{100 + number // 100}.{100 + number % 100}"


async def _work(number: int, host: str, scheduler: str, folder: str) -> None:
    # With several threads, one task can wait for a kernel while another starts its sender.
    options = {"nthreads": 4, "memory_limit": 0, "local_directory": folder, **_NO_DASHBOARD}
    async with Worker(scheduler, name=host, host=_worker_address(number), **options) as worker:
        await worker.finished()


def _worker_main(number: int, host: str, inbox: Connection, folder: str, parent: int) -> None:
    children.end_with(parent)
    os.environ["TWINBED_HOST"] = host
    asyncio.run(_work(number, host, inbox.recv(), folder))


async def _schedule(port: int, workers: Sequence[tuple[BaseProcess, Connection]]) -> None:
    ended = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ended.set)
    async with Scheduler(host="127.0.0.1", port=port, protocol="tcp", **_NO_DASHBOARD) as scheduler:
        for _, outbox in workers:
            outbox.send(scheduler.address)
        while len(scheduler.running) < len(workers) and not ended.is_set():
            if not all(process.is_alive() for process, _ in workers):
                sys.exit("a worker ended as it started")
            await asyncio.sleep(0.01)
        print(scheduler.address, flush=True)
        await ended.wait()
        # They hold nothing that is worth the wait for a task.
        for process, _ in workers:
            process.terminate()


def main(port: int, hosts: Sequence[str]) -> None:
    dask.config.set(_CONFIG)
    forking = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory(prefix="twinbed-dask-", ignore_cleanup_errors=True) as folder:
        dask.config.set({"temporary-directory": folder})
        workers: list[tuple[BaseProcess, Connection]] = []
        for number, host in enumerate(hosts):
            inbox, outbox = forking.Pipe(duplex=False)
            process = forking.Process(target=_worker_main, args=(number, host, inbox, folder, os.getpid()), daemon=True)
            process.start()
            workers.append((process, outbox))
        asyncio.run(_schedule(port, workers))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
