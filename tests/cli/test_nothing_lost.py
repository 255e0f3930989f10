"""A full disk, a read-only folder, a closed pipe or a kill leaves nothing that looks whole and is not, and damages no
earlier result."""

import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import guests
import peers
import pytest
from conftest import BINARY
from explore_helpers import await_runs, column, read_csv, start
from helpers import RAW, ROOT, SANITIZED, TIMEOUT, buffer
from python_helpers import eventually
from twinbed import Error
from twinbed import run as run_from_python

RTT = ["run", "vnx/rtt", "--set", "packets=200"]
ENDLESS = ["run", "vnx/throughput", "--set", "packets=1e11", "--set", "sim.fast_forward=off"]
SWEEP = ["sweep", "vnx/rtt", "--vary", "packets=100,200,20000", "-j", "1"]
PAGE = 4096


class Disk:
    """A tmpfs in a mount namespace of its own, which others reach through the process that holds it."""

    def __init__(self, holder, folder):
        self.folder = folder
        self.enter = ["nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        self.path = Path(f"/proc/{holder.pid}/root{folder}")

    def remount(self, options):
        subprocess.run([*self.enter, "mount", "-o", f"remount,{options}", self.folder], check=True)

    def leave(self, room):
        usage = shutil.disk_usage(self.path)
        self.remount(f"size={max(usage.used + room, PAGE)}")


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if not all(map(shutil.which, ["unshare", "nsenter", "mount"])):
        pytest.skip("needs unshare, nsenter and mount")
    script = 'mount -t tmpfs -o size=64m none "$0" && echo made && read -r _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs the right to make a mount namespace")
        yield Disk(holder, folder)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def failure(twinbed, *arguments, code=1):
    """All that the command says, which must be plain."""
    process = twinbed.call(*arguments, code=code)
    said = " ".join((process.stdout + process.stderr).split())
    assert not RAW.search(said)
    return said


def commands(twinbed):
    """For each kind of output a command that writes it."""
    folder = twinbed.folder
    (folder / "measured.csv").write_text("size,dma.latency\n64,5e-7\n")
    fio = "[a]\nfilename=/dev/nvme0n1\ndirect=1\nsize=16m\nwrite_iolog=a"
    talker = "li s2, 9000; 1: keep s2; addi s2, s2, -1; bnez s2, 1b"
    return {
        "recordings": lambda: [*RTT, "--wave", "--pcap", "--timeline"],
        "buffer": lambda: ["run", twinbed.scenario([buffer("big", "w0", "200 KiB", "random"), {"save": "big"}])],
        "fio log": lambda: ["run", twinbed.scenario([{"nvme.fio": {"job": fio}}], "ssd-host")],
        "guest": lambda: ["run", "mcu/elf", "--set", f"elf={guests.build(folder, talker)}"],
        "sweep": lambda: SWEEP,
        "calibrate": lambda: [
            *("calibrate", "pcie/dma", "--set", "transfers=2", "--measured", "measured.csv"),
            *("--fit", "host.memory_latency"),
        ],
        "compare": lambda: ["compare", *[twinbed.run("pcie/dma", {"transfers": 2}).folder] * 2],
    }


@pytest.mark.parametrize("kind", ["recordings", "buffer", "fio log", "guest", "sweep", "calibrate", "compare"])
def test_a_full_or_read_only_disk_leaves_the_earlier_result(twinbed, disk, kind):
    if SANITIZED and kind == "calibrate":
        pytest.skip("hundreds of runs; compare writes its files in the same way")
    out = disk.path / "out"
    command = [*commands(twinbed)[kind](), "--out", out, "--overwrite"]
    twinbed.call(*command)
    earlier = files_in(out)
    for room in 0, 7 * PAGE:
        disk.leave(room)
        assert "free some space" in failure(twinbed, *command)
        assert files_in(out) == earlier
        assert not list(out.glob("*/*.part"))
        for result in out.glob("*/result.json"):
            assert json.loads(result.read_text())["status"] == "failed"
    disk.remount("ro")
    assert "Read-only file system); choose another with --out" in failure(twinbed, *command, code=2)
    disk.remount("rw,size=64m")
    twinbed.call(*command)
    assert names_in(out) == sorted(earlier)


@pytest.mark.parametrize(
    ("option", "name"), [("--wave", "wave.vcd"), ("--pcap", "link.pcap"), ("--timeline", "timeline.json")]
)
def test_a_recording_warns_before_it_fills_the_disk_and_then_costs_only_itself(twinbed, disk, option, name):
    disk.leave(1_500_000)
    process = twinbed.call("run", "vnx/rtt", "--set", "packets=12000", option, "--out", disk.path, code=1)
    warning, full = process.stderr.splitlines()[:2]
    assert "is left on that disk" in warning and "--window" in warning and "--signals" in warning
    assert f"{name} (No space left on device)" in full
    assert names_in(disk.path) == ["report.html", "result.json", "rtt.csv"]
    result = json.loads((disk.path / "result.json").read_text())
    assert (result["status"], sorted(result["host"]["files"])) == ("failed", names_in(disk.path))
    assert [name in finding["message"] for finding in result["findings"]] == [True]
    assert len((disk.path / "rtt.csv").read_text().splitlines()) == 12_001


def test_a_recording_with_room_gives_no_warning(twinbed, disk):
    assert twinbed.call(*RTT, "--wave", "--pcap", "--timeline", "--out", disk.path).stderr == ""


def test_one_recording_that_fails_leaves_the_others_whole(twinbed):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    whole = twinbed.run("vnx/rtt", {"packets": 200}, "--pcap").folder
    out = twinbed.folder / "limited"
    command = [BINARY, *RTT, "--wave", "--pcap", "--out", out]
    process = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True, timeout=TIMEOUT)
    assert process.returncode == 1 and "ulimit -f" in process.stderr
    assert files_in(out)["link.pcap"] == files_in(whole)["link.pcap"]


def test_a_result_that_has_no_room_is_still_printed(twinbed, disk):
    disk.leave(PAGE)
    process = twinbed.call("run", "pcie/dma", "--json", "--out", disk.path, code=1)
    assert json.loads(process.stdout)["metrics"] and "result.json (No space" in process.stderr
    assert names_in(disk.path) == []


def test_a_full_disk_is_not_taken_for_the_outcome_of_a_point(twinbed, disk):
    disk.leave(150_000)  # enough for all but the samples of the last point
    assert "--resume" in failure(twinbed, *SWEEP, "--out", disk.path)
    assert names_in(disk.path) == ["journal.jsonl", "sweep.json"]
    disk.remount("size=64m")
    assert "Runs done: 2" in twinbed.call("sweep", disk.path).stderr
    assert column(read_csv(disk.path / "sweep.csv"), "status") == ["passed"] * 3

    earlier = files_in(disk.path)
    disk.leave(20 * PAGE)  # enough for all but the report
    failure(twinbed, "sweep", disk.path, "--minimize", "packets")
    assert files_in(disk.path) | {"sweep.json": b""} == earlier | {"sweep.json": b""}


def test_a_recording_of_the_bridges_that_does_not_fit_is_not_left(twinbed, disk):
    with peers.serving(twinbed) as server:
        scenario = twinbed.scenario(
            [buffer("big", "w0", "1 MiB", "random"), {"compare": {"buffer": "big", "with": "big"}}]
        )
        disk.leave(600_000)
        said = failure(
            twinbed,
            "run",
            scenario,
            *(f"--set={card}.remote={server.address}" for card in ("w0", "w1")),
            "--record",
            "--out",
            disk.path,
        )
    assert "bridges.rec (No space" in said
    assert names_in(disk.path) == ["report.html", "result.json"]


def test_a_full_cache_keeps_no_part_of_a_build(twinbed, disk):
    def infer(**variables):
        command = [
            *disk.enter,
            BINARY,
            "run",
            "mcu/infer",
            "--set",
            "optimization=0",
            "--out",
            twinbed.folder,
            "--overwrite",
        ]
        environment = os.environ | {"TWINBED_CACHE": str(disk.folder), **variables}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)

    disk.leave(120_000)  # enough for the sources
    assert infer().returncode == 0
    assert names_in(disk.path / "firmware") == []
    nowhere = infer(TMPDIR=str(disk.folder))
    assert nowhere.returncode == 1 and "free some space, or set TWINBED_CACHE" in nowhere.stderr


@pytest.mark.skipif(SANITIZED or not Path("/usr/share/pocl").exists(), reason="needs PoCL, and the release build")
def test_aoc_keeps_the_earlier_program_on_a_full_disk(disk):
    program = disk.path / "vadd.aocx"
    program.write_text("earlier")
    disk.leave(PAGE)
    command = [ROOT / "tools/opencl/aoc", ROOT / "tests/cli/opencl/vadd.cl", "-o", program]
    for variables in {}, {"TMPDIR": str(disk.path)}:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=TIMEOUT)
        assert done.returncode == 2 and "No space left" in done.stderr and not RAW.search(done.stderr)
        assert files_in(disk.path) == {"vadd.aocx": b"earlier"}


@contextlib.contextmanager
def at_work(twinbed, out, *options):
    """An endless run, once its capture has begun to grow."""
    with start(twinbed, *ENDLESS, "--pcap", "--window", "..10us", "--out", out, *options) as process:
        try:
            assert eventually(lambda: list(out.rglob("link.pcap.part")))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_that_is_cut_short_does_not_replace_the_earlier_one(twinbed, number):
    out = twinbed.run("vnx/rtt", {"packets": 200}, "--wave", "--pcap").folder
    earlier = files_in(out)
    with at_work(twinbed, out, "--overwrite") as process:
        assert "another twinbed is at work" in failure(twinbed, *RTT, "--out", out, "--overwrite", code=2)
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
    assert files_in(out) == earlier
    if number == signal.SIGTERM:
        assert "are kept" in stderr and "overwrite.part" in stdout
        assert json.loads((out / "overwrite.part/result.json").read_text())["status"] == "interrupted"
    twinbed.call("run", "pcie/dma", "--out", out, "--overwrite")
    assert names_in(out) == ["report.html", "result.json"]


def test_a_killed_run_leaves_nothing_under_a_files_name(twinbed):
    out = twinbed.folder / "out"
    with at_work(twinbed, out, "--wave", "--timeline"):
        pass
    assert names_in(out) == ["link.pcap.part", "timeline.json.part", "wave.vcd.part"]


def test_a_server_replaces_the_earlier_result_when_ctrl_c_ends_it(twinbed):
    out = twinbed.run("pcie/dma").folder
    with start(twinbed, "serve", "alveo-pair", "--listen", "127.0.0.1:0", "--out", out, "--overwrite") as process:
        server = peers.Running(process, out)
        assert server.interrupt().json["scenario"] == "alveo-pair"


def test_a_sweep_that_is_killed_leaves_the_earlier_one_and_replaces_it_once_resumed(twinbed):
    out = twinbed.folder / "out"
    twinbed.call("sweep", "pcie/dma", "--vary", "size=64", "--repeat", "2", "--out", out)
    earlier = files_in(out)
    again = ["sweep", *ENDLESS[1:2], *ENDLESS[4:], "--vary", "packets=10,1e11", "-j", "1", "--out", out, "--overwrite"]
    with start(twinbed, *again) as process:
        await_runs(out / "overwrite.part", 1)
        process.kill()
    assert files_in(out) == earlier
    assert "overwrite.part" in twinbed.call("sweep", out).stderr
    twinbed.call("sweep", out / "overwrite.part", "--timeout", "0.1s", code=(0, 1))
    assert column(read_csv(out / "sweep.csv"), "status") == ["passed", "timeout"]
    assert names_in(out) == ["journal.jsonl", "report.html", "sweep.csv", "sweep.json", "table.json"]


def test_python_does_not_take_the_earlier_result_for_the_new_one(twinbed, disk, monkeypatch):
    monkeypatch.setenv("TWINBED", str(BINARY))
    run_from_python("vnx/rtt", packets=10, out=disk.path)
    disk.leave(100_000)
    with pytest.raises(Error, match="No space left"):
        run_from_python("vnx/rtt", packets=500, wave=True, out=disk.path, overwrite=True)


def test_a_calibration_does_not_replace_the_preset_that_it_starts_from(twinbed):
    command = [*commands(twinbed)["calibrate"](), "--out", "fit", "--overwrite"]
    (twinbed.folder / "fit").mkdir()
    (twinbed.folder / "fit/preset.yaml").write_text("twinbed: 1\nscenario: pcie/dma\nfitted: {host.latency: 1 us}")
    assert "starts from" in failure(twinbed, *command, "--preset", "fit/preset.yaml", code=2)


@pytest.mark.parametrize("streams", ["pipe", ">&- 2>&-", "2>/dev/full"])
def test_streams_that_take_nothing_cost_no_file(twinbed, streams):
    def call(*arguments):
        reader, writer = os.pipe()
        os.close(reader)
        script = f'exec "$@" {"" if streams == "pipe" else streams}'
        command = ["sh", "-c", script, "sh", BINARY, *arguments]
        done = subprocess.run(command, cwd=twinbed.folder, stdout=writer, stderr=writer, timeout=TIMEOUT)
        os.close(writer)
        assert done.returncode == 0

    call(*RTT, "--wave", "--out", "run")
    assert files_in(twinbed.folder / "run")["wave.vcd"].startswith(b"$version")
    for _ in "begin", "resume":
        call("sweep", "pcie/dma", "--vary", "size=64,128", "--out", "sweep")
    assert len([json.loads(line) for line in (twinbed.folder / "sweep/journal.jsonl").read_text().splitlines()]) == 2


def test_a_full_standard_output_is_an_error_that_keeps_the_files(twinbed):
    with open("/dev/full", "w") as full:
        command = [BINARY, *RTT, "--json", "--out", twinbed.folder]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT)
    assert done.returncode == 1 and "standard output" in done.stderr
    assert json.loads((twinbed.folder / "result.json").read_text())["status"] == "passed"
