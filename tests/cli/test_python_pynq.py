"""Our own scripts, through the launcher, the real pynq and Dask. Each runs once, and says what it saw."""

import ipaddress
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SANITIZED
from pytest import approx
from python_helpers import DEADLINE, PYNQ_PYTHON, eventually, has_ended, needs_pynq, variables

pytestmark = needs_pynq


def launch(folder, *arguments, status):
    command = [sys.executable, "-m", "twinbed.launch", "--python", PYNQ_PYTHON, "--patience", "0.5", *arguments]
    done = subprocess.run(command, cwd=folder, env=variables(), capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def seen_by(tmp_path_factory, script, *options, status):
    folder = tmp_path_factory.mktemp("lab") / "Notebooks"
    folder.mkdir()
    done = launch(folder, *options, Path(__file__).with_name("pynq_scripts") / script, "seen.json", status=status)
    return {**json.loads((folder / "seen.json").read_text()), "folder": folder, "stdout": done.stdout}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    options = ["--dask-port", "0", "--set", "revision=2021", "--set", "clock=292MHz"]
    return seen_by(tmp_path_factory, "through_dask.py", *options, status=7)


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    if SANITIZED:
        pytest.skip("it asks nothing of the twin that the other tests do not")
    options = ["--no-dask", "--time", "lockstep", "--set", "design=vnx-basic"]
    return seen_by(tmp_path_factory, "direct.py", *options, status=0)


def test_each_worker_has_the_card_of_its_host(dask):
    assert dask["workers"] == ["w0_host", "w1_host"]
    assert dask["cards"] == [["w0"], ["w1"]]


def test_the_published_round_trip_through_dask(dask):
    assert dask["clock"] == 292
    assert dask["mode"] == approx(308, abs=1)
    assert dask["least"] > 300
    assert dask["untouched"] == 7


def test_a_stall_raises_through_dask(dask):
    assert dask["stall"]["type"] == "Stalled"
    assert "stall in w0.collector_1_0" in dask["stall"]["message"]
    assert dask["stall"]["codes"] == ["stall", "link-down"]
    assert dask["after"] == 20_005


def test_all_listens_on_loopback_and_ends_with_the_script(dask):
    assert len(dask["listeners"]) >= 4
    assert all(ipaddress.ip_address(address).is_loopback for address in dask["listeners"])
    assert eventually(lambda: all(map(has_ended, dask["processes"])))


def test_the_launcher_leaves_a_summary_a_result_and_a_report_and_nothing_else(dask):
    assert "passed:" in dask["stdout"]
    files = {path.name for path in dask["folder"].parent.rglob("*") if path.is_file()}
    assert files == {"seen.json", "result.json", "report.html"}


def test_samples_are_arrays(dask, twinbed):
    expected = twinbed.run("vnx/rtt", {"packets": 500})
    assert dask["series"] == approx(
        {"size": 500, "cycles": expected["rtt.cycles.mean"], "seconds": expected["rtt.mean"]}
    )


def test_kernels_move_buffers(direct):
    assert direct["devices"] == ["w0", "w1"]
    assert direct["parameters"] == {"krnl_mm2s_1": ["in_r", "size", "dest"], "krnl_s2mm_1": ["out", "size"]}
    assert direct["bank"] == 3
    assert direct["rows"] == list(range(10, 20))
    assert direct["equal"]


def test_a_buffer_is_freed_with_its_last_view(direct):
    assert not direct["reused under a view"]
    assert direct["reused"]


def test_neither_a_look_nor_a_late_sender_is_a_stall(direct):
    assert direct["look"] is None
    assert direct["late"] is None


def test_a_stall_gives_its_cause_and_can_be_mended(direct):
    assert direct["stall"]["type"] == "Stalled"
    assert direct["stall"]["codes"] == ["stall", "socket-not-valid"]
    assert direct["mended"] is None


def test_the_same_design_at_other_addresses_loads_and_resets_nothing(direct):
    assert direct["address after reload"] == int(ipaddress.ip_address("192.168.0.10"))


def test_a_notebook_runs_until_a_cell_fails(tmp_path):
    if subprocess.run([PYNQ_PYTHON, "-c", "import nbclient, ipykernel"], capture_output=True).returncode != 0:
        pytest.skip("this Python runs no notebooks; `python -m twinbed.environment notebooks` makes one that does")
    stale = [{"output_type": "stream", "name": "stdout", "text": "stale"}]
    sources = ["import pynq; print(len(pynq.Device.devices), 'cards')", "1 / 0", "print('too late')"]
    cells = [dict(cell_type="code", source=text, metadata={}, outputs=stale, execution_count=1) for text in sources]
    (tmp_path / "lab.ipynb").write_text(json.dumps(dict(nbformat=4, nbformat_minor=4, metadata={}, cells=cells)))
    done = launch(tmp_path, "--no-dask", "--out", "files", "lab.ipynb", status=1)
    assert done.stdout.startswith("2 cards\n") and "ZeroDivisionError" in done.stderr
    copy = json.loads((tmp_path / "files/lab.out.ipynb").read_text())
    assert [[output["output_type"] for output in cell["outputs"]] for cell in copy["cells"]] == [
        ["stream"],
        ["error"],
        [],
    ]


def test_other_files_are_refused(direct):
    reasons = ["design=vnx-benchmark", "design=vnx-benchmark", "--set revision=", "is no xclbin", "does not exist"]
    for failure, reason in zip(direct["refused"], reasons, strict=True):
        assert reason in failure["message"]
