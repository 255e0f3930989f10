"""Sweeps on a real Dask scheduler with two workers, on loopback; and sweeps as pandas tables."""

import json
import os
import signal
import subprocess

import pytest
import twinbed as package
from conftest import BINARY
from explore_helpers import await_runs, column, journal, read_csv, refusal, start, sweep
from helpers import SANITIZED, TIMEOUT, hiding
from python_helpers import PYNQ_PYTHON, eventually, needs_pynq, taken_port

pytestmark = pytest.mark.skipif(SANITIZED, reason="Python's work, which the release build tests")

DMA = ["pcie/dma", "--set", "transfers=20"]


class Cluster:
    """Its programs have a folder of their own, and not this project's Python package."""

    def __init__(self, folder):
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", []
        self.scheduler = self.launch("dask_scheduler", "--port", "0")
        assert eventually(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def launch(self, program, *options, prefix=(), **variables):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        words = [PYNQ_PYTHON, "-m", f"distributed.cli.{program}", *local, "--scheduler-file", self.file, *options]
        own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = {**own, "TMPDIR": str(self.folder), "TWINBED": str(BINARY), **variables}
        self.processes.append(subprocess.Popen([*prefix, *words], cwd=self.folder, env=environment, **quiet))
        return self.processes[-1]

    def add_worker(self, **options):
        return self.launch("dask_worker", "--nthreads", "1", "--no-nanny", **options)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TWINBED_PYTHON", PYNQ_PYTHON)
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


@needs_pynq
def test_workers_get_the_files_and_give_the_same_table(twinbed, cluster):
    for _ in range(2):
        cluster.add_worker(prefix=hiding(twinbed.folder))
    files = {
        "study/mine.yaml": "{twinbed: 1, extends: ../base.yaml, vars: {n: 1, job: jobs/$n.fio}}",
        "base.yaml": "{twinbed: 1, extends: nvme/fio}",
        "drive.yaml": "{twinbed: 1, extends: p4800x}",
        "study/jobs/1.fio": "[one]\ninclude common.inc\nbs=4k\n",
        "study/jobs/2.fio": f"[two]\ninclude {twinbed.folder}/study/jobs/common.inc\nbs=16k\n",
        "study/jobs/common.inc": "filename=/dev/nvme0n1\ndirect=1\nsize=256k\n",
    }
    for name, text in files.items():
        (twinbed.folder / name).parent.mkdir(exist_ok=True, parents=True)
        (twinbed.folder / name).write_text(text)
    arguments = ["study/mine.yaml", "--vary", "n=1..3", "--vary", f"ssd=p4500,{twinbed.folder}/drive.yaml"]
    here = sweep(twinbed, *arguments, code=1)
    assert column(here, "status") == ["passed"] * 4 + ["invalid"] * 2
    assert len(set(column(here[:4], "iops"))) == 4
    assert sweep(twinbed, *arguments, "--dask", cluster.address, code=1) == here
    slow = ["vnx/throughput", "--vary", "packets=1e11", "--set", "sim.fast_forward=off", "--timeout", "0.1s"]
    assert column(sweep(twinbed, *slow, "--dask", cluster.file, code=1), "status") == ["timeout"]


@needs_pynq
def test_losing_a_worker_and_then_the_scheduler_loses_no_point(twinbed, cluster):
    first, _ = cluster.add_worker(), cluster.add_worker()
    arguments = [*DMA, "--vary", "size=1..80"]
    here = sweep(twinbed, *arguments)
    out = twinbed.folder / "out"
    process = start(twinbed, "sweep", *arguments, "--dask", cluster.address, "--out", out)
    try:
        await_runs(out, 10)
        first.send_signal(signal.SIGKILL)
        assert len(journal(out)) < 80
        assert process.wait(TIMEOUT) == 0
        assert read_csv(out / "sweep.csv") == here
        assert sorted(journal(out)) == list(range(80))

        out = twinbed.folder / "again"
        process = start(twinbed, "sweep", *arguments, "--dask", cluster.address, "--out", out)
        await_runs(out, 10)
        cluster.scheduler.send_signal(signal.SIGKILL)
        _, errors = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    assert process.returncode == 1 and "--resume" in errors and "Traceback" not in errors
    twinbed.call("sweep", out)
    assert read_csv(out / "sweep.csv") == here


@needs_pynq
def test_a_worker_without_twinbed_stops_the_sweep_and_spoils_no_row(twinbed, cluster):
    cluster.add_worker(TWINBED="missing")
    arguments = ["sweep", *DMA, "--vary", "size=1,2", "--out", "out"]
    assert "has no twinbed" in twinbed.call(*arguments, "--dask", cluster.address, code=1).stderr
    assert journal(twinbed.folder / "out") == []


@needs_pynq
def test_a_bad_address_is_refused(twinbed, monkeypatch):
    monkeypatch.setenv("TWINBED_PYTHON", PYNQ_PYTHON)
    listener, port = taken_port()
    with listener:
        message = refusal(twinbed, "sweep", *DMA, "--vary", "size=1", "--dask", f"nonsense://127.0.0.1:{port}")
    assert "no Dask scheduler answers" in message


def test_in_python_a_sweep_is_a_pandas_table(twinbed, monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.setenv("TWINBED", str(BINARY))
    vary = {"size": "1KiB..2KiB:1KiB", "lanes": [1, 3, 8], "op": ["write"]}
    table = package.sweep("pcie/dma", vary, maximize="dma.bandwidth", transfers=20, out=twinbed.folder / "out")
    assert isinstance(table, pandas.DataFrame)
    assert list(table["size"]) == [1024] * 3 + [2048] * 3
    assert list(table.status[:3]) == ["passed", "invalid", "passed"]
    assert list(table["dma.bandwidth"].isna()[:3]) == [False, True, False]
    single = twinbed.run("pcie/dma", {"transfers": 20, "size": 2048, "lanes": 8, "op": "write"})
    assert table["dma.bandwidth"][5] == single["dma.bandwidth"]
    assert list(table[table.pareto].index) == [table["dma.bandwidth"].idxmax()]
    assert table.attrs["units"]["dma.bandwidth"] == "bit/s"
    assert package.read_sweep(twinbed.folder / "out").equals(table)
    assert list(package.sweep("pcie/dma", repeat=2, transfers=20, runs=True).seed) == [1, 2]
    with pytest.raises(package.InputError, match="did you mean 'size'"):
        package.sweep("pcie/dma", {"sise": [1]})
