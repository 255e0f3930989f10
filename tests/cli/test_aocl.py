"""The OpenCL board's timing, against sums from first principles."""

import json
import math
import random

import pytest
from conftest import BINARY
from twinbed import Refused, serve

LAUNCH, DEPTH = 22.94e-6, 300
BANK = {"s5_ref": 12.8e9, "385a": 17.064e9, "pac_a10": 17.064e9}


def test_the_tutorial_is_computed_and_shown(twinbed):
    result = twinbed.run("aocl/vadd", {}, "--wave", "--timeline")
    assert result["result.correct"] == 1
    assert not result.codes
    assert result.counters["fpga.write_bytes"] == result.counters["fpga.read_bytes"] == 3 * 4096
    assert 0.2e-3 < result["total.time"] < 0.3e-3
    events = json.loads((result.folder / "timeline.json").read_text())["traceEvents"]
    commands = [one["name"] for one in events if one["ph"] == "B" and "." not in one["name"]]
    assert commands == [*["write"] * 3, "myadd_kernel0", *["read"] * 3]
    assert "fpga.pipeline.busy" in (result.folder / "wave.gtkw").read_text()


@pytest.mark.parametrize("seed", range(8))
def test_a_kernel_takes_as_long_as_its_pipeline_or_its_busiest_bank(twinbed, seed):
    choose = random.Random(seed).choice
    board, n, unroll, fmax = choose(list(BANK)), choose(range(1, 10**7)), choose([1, 3, 8, 16]), choose(range(90, 400))
    interleave = choose(["on", "off"])
    settings = {"board": board, "n": n, "unroll": unroll, "fmax": f"{fmax}MHz", "interleave": interleave}
    result = twinbed.run("aocl/vadd", {**settings, "compute": "off"})
    pipeline = (DEPTH + math.ceil(n / unroll) - 1) / (fmax * 1e6)
    memory = 4 * n * (1.5 / 0.63 if interleave == "on" else 2 / 0.91) / BANK[board]
    assert result["kernel.time"] == pytest.approx(LAUNCH + max(pipeline, memory), rel=1e-4)


def test_neither_the_data_nor_the_shortcuts_change_a_time(twinbed):
    settings = {"n": 300_001, "unroll": 16}
    result = twinbed.run("aocl/vadd", settings)
    assert result["result.correct"] == 1
    assert twinbed.run("aocl/vadd", {**settings, "compute": "off"})["total.time"] == result["total.time"]
    assert twinbed.run("aocl/vadd", settings, "--exact").json["metrics"] == result.json["metrics"]


@pytest.mark.parametrize(("unroll", "resource"), [(1, "pipeline"), (16, "bank1")])
def test_the_bottleneck_is_named(twinbed, unroll, resource):
    result = twinbed.run("aocl/streams", {"arrays": 3, "unroll": unroll})
    assert f"fpga.{resource}" in result.stdout.split("Bottleneck")[1].splitlines()[1]


def test_a_narrow_slot_slows_the_copies(twinbed):
    result = twinbed.run("aocl/transfer", {"size": "256MiB", "fpga_slot.lanes": 2})
    assert 0.8 < result["write.bandwidth"] / (2 * 8e9 / 8) < 1


def test_vectors_that_do_not_fit_are_refused(twinbed):
    assert "no room" in twinbed.call("run", "aocl/vadd", "--set", "n=1e9", "--set", "compute=off", code=2).stderr


@pytest.fixture
def board(tmp_path, monkeypatch):
    """A served 385A, and a function that enqueues a kernel which reads 64 MB from a bank."""
    monkeypatch.setenv("TWINBED", str(BINARY))
    with serve("aocl-host", out=tmp_path / "out", board="385a", interleave="off") as twin:

        def enqueue(kernel, bank=1, **changes):
            stream = {"address": twin["fpga"].allocate(64_000_000, bank), "size": 64_000_000, "words": 1_000_000}
            launch = {"is_ndrange": False, "items": 1, "lanes": 1, "fmax": 10**9, "interleaved": True, "loops": []}
            keys = {"kind": "kernel", "after": [], "kernel": kernel, "streams": [stream], **launch, **changes}
            return twin.command("aocl.enqueue", **keys)["command"]

        yield twin, enqueue


@pytest.mark.parametrize(("kernel", "bank", "launches", "turns"), [("b", 2, 1, 1), ("b", 1, 1, 2), ("a", 2, 2, 2)])
def test_two_runs_overlap_unless_they_share_a_bank_or_a_kernel(board, kernel, bank, launches, turns):
    twin, enqueue = board
    enqueue("a")
    end = twin.command("aocl.finish", command=enqueue(kernel, bank))["end"] / 1e12
    assert end == pytest.approx(launches * LAUNCH + turns * 64e6 / (0.96 * BANK["385a"]), rel=1e-4)


def test_a_command_that_makes_no_sense_is_refused(board):
    twin, enqueue = board
    loop = {"place": "", "parent": 0, "unroll": 1, "ii": 1, "accumulating_ii": 1, "latency": 1, "cause": ""}
    for changes, words in [
        ({"after": [7]}, "'after'"),
        ({"lanes": 0}, "'lanes'"),
        ({"loops": [{**loop, "iterations": 1, "trips": 1}]}, "'parent'"),
        ({"streams": [{"address": 1 << 40, "size": 4, "words": 1}]}, "not inside one buffer"),
        ({"items": 1 << 50, "fmax": 10**6}, "30 days"),
    ]:
        with pytest.raises(Refused, match=words):
            enqueue("a", **changes)
    assert twin.command("aocl.finish", command=enqueue("a"))["start"] == 0
