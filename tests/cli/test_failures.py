"""What the computer refuses, and stored files that are damaged, end in plain words: never in a library's own."""

import copy
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY
from guests import seeds
from helpers import RAW, ROOT, SANITIZED, TIMEOUT, star
from python_helpers import variables

DMA = ["pcie/dma", "--set", "transfers=2"]


def ending(*command, cwd, prepare=None, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=variables(**environment), preexec_fn=prepare, capture_output=True, timeout=TIMEOUT
    )
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode in (0, 1, 2) and not RAW.search(said), (command, said)
    return done.returncode, said


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@pytest.mark.parametrize("command", [["run", *DMA], ["sweep", *DMA, "--vary", "size=64"], ["python", "--no-dask"]])
def test_a_working_directory_that_has_gone(tmp_path, command):
    status, said = ending(BINARY, *command, cwd=tmp_path, prepare=lambda: os.rmdir(tmp_path))
    assert status != 0 and "No such file" in said and "; " in said


def test_a_temporary_folder_that_is_not_there(tmp_path):
    status, said = ending(BINARY, "validate", "vnx/rtt-switch", cwd=tmp_path, TMPDIR=tmp_path / "gone")
    assert status == 1 and "gone" in said and "set TMPDIR" in said


@pytest.mark.parametrize("out", ["file", "file/below", "x" * 300, "loop", "taken"])
@pytest.mark.parametrize("command", [["run", *DMA], ["sweep", *DMA, "--vary", "size=64"]], ids=["run", "sweep"])
def test_a_path_that_cannot_be_the_output_folder(tmp_path, command, out):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "taken/report.html").mkdir(parents=True)
    status, said = ending(BINARY, *command, "--out", out, "--overwrite", cwd=tmp_path)
    assert status == 2 and out in said and "--out" in said


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need files and memory of their own")
class TestLimits:
    @pytest.mark.parametrize("most", [4, 5, 7])
    @pytest.mark.parametrize(
        "command",
        [
            ["run", "vnx/rtt-switch", "--set", "packets=1", "--wave", "--pcap", "--timeline"],
            ["sweep", *DMA, "--vary", "size=64"],
            ["serve", "alveo-pair", "--listen", "127.0.0.1:0", "--time", "paced", "--set", "sim.time_limit=1ms"],
        ],
        ids=["run", "sweep", "serve"],
    )
    def test_too_few_open_files(self, tmp_path, command, most):
        status, said = ending(BINARY, *command, cwd=tmp_path, prepare=limit(resource.RLIMIT_NOFILE, most))
        assert status == 0 or "listening" in said or re.search(r"Too many open files.*; ", said)

    def test_too_little_memory_for_the_platform(self, twinbed):
        scenario = twinbed.scenario([], star(200))
        status, said = ending(
            BINARY, "run", scenario, cwd=twinbed.folder, prepare=limit(resource.RLIMIT_DATA, 20 << 20)
        )
        assert status == 1 and "ran out of memory" in said

    def test_too_little_memory_for_the_threads_of_the_steps(self, twinbed):
        scenario = twinbed.scenario([{"parallel": [{"wait": "1 us"}] * 1000}])
        status, said = ending(
            BINARY, "run", scenario, cwd=twinbed.folder, prepare=limit(resource.RLIMIT_DATA, 60 << 20)
        )
        assert status == 1 and "ran out of memory" in said


def test_names_that_the_kernel_would_object_to(twinbed):
    """SystemC warns of a name that is taken or odd, on standard output."""
    names = [
        "twinbed",
        "Twinbed",
        "agenda",
        "method_p_0",
        "thread_p_0",
        "object_0",
        "described",
        "a-b",
        "event_0",
        "event_3",
    ]
    platform = {"components": {name: {"model": "pcie.dma_card"} for name in [*names, "agenda_host", "agenda_slot"]}}
    process = twinbed.call("run", twinbed.scenario([{"wait": "1 us"}], platform), "--json")
    assert (json.loads(process.stdout)["status"], process.stderr) == ("passed", "")


def test_a_run_stops_at_the_longest_time_that_it_can_count(twinbed):
    result = twinbed.play([{"wait": "86400 s"}] * 250, code=1)
    assert result.json["simulated_time_s"] == 30 * 86400
    assert "Raise" not in result.finding("time-limit")["message"]


def damaged(chance, value):
    """With one value somewhere inside it removed, or replaced by one of another kind."""
    value = copy.copy(value)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if value[key] and isinstance(value[key], dict | list) and chance.random() < 0.7:
        value[key] = damaged(chance, value[key])
    elif chance.random() < 0.3:
        del value[key]
    else:
        value[key] = chance.choice([None, -1, 0, 1e300, "x", "", [], [1], {}, True])
    return value


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("result/result.json", "compare result recording --no-report"),
        ("sweep/table.json", "compare sweep sweep --no-report"),
        ("sweep/sweep.json", "sweep sweep"),
        ("sweep/journal.jsonl", "sweep sweep"),
        ("recording/result.json", "replay recording --no-report"),
    ],
)
def test_a_stored_file_that_is_damaged(tmp_path, name, command, seed):
    chance, samples = random.Random(seed), ROOT / "tests/compatibility/format-1"
    text = (samples / name).read_text()
    parts = [json.loads(part) for part in (text.splitlines() if name.endswith("l") else [text])]
    for _ in range(6):
        shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
        (tmp_path / name).write_text("".join(json.dumps(damaged(chance, part)) + "\n" for part in parts))
        ending(BINARY, *command.split(), cwd=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [
        ["twinbed.launch", "--token-file", "missing", "--no-dask"],
        ["twinbed.launch", "--out", "/dev/null/below", "--no-dask"],
        ["twinbed.launch", "--python", "/dev/null", "--no-dask"],
        ["twinbed.launch", "--patience", "soon"],
        ["twinbed.launch", "--dask-port", "-1"],
        ["twinbed.agent", "missing.xclbin", "--listen", "127.0.0.1:0"],
        ["twinbed.agent", ".", "--listen", "127.0.0.1:x"],
        ["twinbed.agent", ".", "--token-file", "."],
        ["twinbed.environment", "nothing"],
    ],
    ids=" ".join,
)
def test_the_python_commands_show_no_traceback(tmp_path, arguments):
    status, said = ending(sys.executable, "-m", *arguments, cwd=tmp_path, TWINBED=BINARY)
    assert status != 0 and said.splitlines()[-1].startswith("twinbed")
