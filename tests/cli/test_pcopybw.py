"""nvme/pcopybw against the original program's behaviour. TWINBED_SEEDS sets how many random runs are tried."""

import random
import re

import pytest
from helpers import buffer
from pytest import approx
from test_nvme import GIB, KIB, MIB, PRESETS, SEEDS, io, message

PHASES = {
    "read.direct": "NVMe-to-GPU",
    "read.bounce": "NVMe-to-host-to-GPU",
    "write.direct": "GPU-to-NVMe",
    "write.bounce": "GPU-to-host-to-NVMe",
}
ONCE = {"file_reads": 1, "file_writes": 1}
UPLINK = 16 * 8e9 / 8 * 128 / 130  # bytes a second on gen3 x16


def pcopybw(twinbed, settings, *options, code=0):
    return twinbed.run("nvme/pcopybw", settings, *options, code=code)


def console(result):
    return (result.folder / "console.txt").read_text().splitlines()


def timed_phases(result):
    return [phase for phase in PHASES if f"{phase}.time" in result.json["metrics"]]


def test_the_report_has_the_lines_of_the_original(twinbed):
    result = pcopybw(twinbed, {"pairs": 2, "size": 70000, "copy_size": 4096, "offset": 512, **ONCE, "file_reads": 3})
    hexadecimal = "[0-9a-f]+"
    mapping = [f"device ptr: {hexadecimal}", f"bar_ptr: 0x{hexadecimal}", f"info.va: {hexadecimal}"]
    mapping += ["info.mapped_size: 131072", "info.page_size: 65536", r"page offset: \d+"]
    mapping += [f"user-space pointer:0x{hexadecimal}"]
    times = [f"{label} Time elapsed: {result[f'{phase}.time'] * 1e3:g}milliseconds" for phase, label in PHASES.items()]
    expected = [
        *(rf"GPU id:{n} name:.+ PCI domain: \d+ bus: \d+ device: \d+" for n in range(2)),
        *("testing size: 70000", "rounded size: 131072"),
        *("selecting device 0", *mapping, "selecting device 1", *mapping),
        *("File read test, size=4096 offset=512 num_iters=3", *times[:2]),
        *("File write test, size=4096 offset=512 num_iters=1", *times[2:]),
        *(["unmapping buffer", "unpinning buffer"] * 2),
        "closing gdrdrv",
    ]
    lines = zip(expected, console(result), strict=True)
    assert [line for pattern, line in lines if not re.fullmatch(pattern, line)] == []
    assert result["data.match"] == 1
    assert (result.counters["ssd1.bytes_read"], result.counters["ssd1.bytes_written"]) == (2 * 3 * 4096, 2 * 4096)
    assert (result.counters["gpu1.h2d_bytes"], result.counters["gpu1.d2h_bytes"]) == (3 * 4096, 4096)


@pytest.mark.parametrize(
    ("settings", "pairs", "size", "copy", "offset", "reads", "writes", "checked"),
    [
        ({}, 1, 128 * KIB, 128 * KIB, 0, 10000, 100, True),
        ({"pairs": 0, "size": 512, "file_reads": 0, "file_writes": 0}, 1, 512, 512, 0, 1000, 100, True),
        ({"pairs": 9, "size": 512, "check": "off", **ONCE}, 8, 512, 512, 0, 1, 1, False),
        ({"args": "-g 1 -m 2 -k 8 -w 2 -r 3 -n"}, 1, 8 * KIB, 8 * KIB, 0, 2, 3, False),
        ({"args": "-s 0x2000 -c 010000 -o512 -d 3 -w1 -r1"}, 3, 8 * KIB, 4 * KIB, 512, 1, 1, True),
        ({"args": "-nk4 -d junk -w junk -r 0"}, 1, 4 * KIB, 4 * KIB, 0, 1000, 100, False),
        ({"args": "-m 1 -d 99", "size": 512, **ONCE}, 8, MIB, MIB, 0, 1, 1, True),
    ],
)
def test_options_and_defaults_are_the_originals(twinbed, settings, pairs, size, copy, offset, reads, writes, checked):
    result = pcopybw(twinbed, settings)
    lines = console(result)
    assert sum(line.startswith("selecting device") for line in lines) == pairs
    assert f"testing size: {size}" in lines
    assert f"File read test, size={copy} offset={offset} num_iters={reads}" in lines
    assert f"File write test, size={copy} offset={offset} num_iters={writes}" in lines
    assert result.counters[f"ssd{pairs - 1}.bytes_read"] == 2 * reads * copy
    assert ("data.match" in result.json["metrics"]) == checked


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("args=-o 3 -x", "ERROR: invalid option"),
        ("args=-w", "ERROR: invalid option"),
        ("args=-o 3", "ERROR: offset must be multiple of 4 bytes"),
        ("offset=2", "ERROR: offset must be multiple of 4 bytes"),
        ("args=-o 4", "ERROR: offset + copy size run past the end of the buffer"),
        ("args=-s 1000 -c 1024", "ERROR: offset + copy size run past the end of the buffer"),
        ("args=-h", "usage"),
    ],
)
def test_arguments_are_rejected_in_the_originals_order(twinbed, setting, words):
    assert words in twinbed.call("run", "nvme/pcopybw", "--set", setting, code=2).stderr


def test_an_offset_that_breaks_o_direct_fails_the_direct_phases(twinbed):
    result = pcopybw(twinbed, {"args": "-o 4 -c 4096 -w 2 -n"}, code=1)
    lines = console(result)
    assert lines[-7].startswith("read failed") and "Invalid argument" in lines[-7]
    assert [line.split()[0] for line in lines[-6:]] == [
        "-1",
        "NVMe-to-GPU",
        "NVMe-to-host-to-GPU",
        "File",
        "write",
        "-1",
    ]
    assert timed_phases(result) == ["read.bounce"]
    assert "address" in message(result, "io-error")


def test_a_copy_of_two_gib_comes_up_short(twinbed):
    result = pcopybw(twinbed, {"size": 2 * GIB, "check": "off", **ONCE}, code=1)
    lines = console(result)
    assert lines.count(f"{0x7FFFF000} bytes read") == 2
    assert lines[-1] == f"{0x7FFFF000} bytes written"
    assert timed_phases(result) == []


def test_the_check_sees_data_that_never_came(twinbed):
    result = pcopybw(twinbed, {"size": 4096, "ssd0.read_errors": 1, **ONCE}, code=1)
    lines = console(result)
    first = lines.index("check error: diff(s)=1024") - 10
    assert all(re.fullmatch(rf"\[word {n}\] deadbeef != (?!0{{8}})[0-9a-f]{{8}}", lines[first + n]) for n in range(10))
    assert result["data.match"] == 0


def test_the_check_sees_one_wrong_block_among_calls_that_succeed(twinbed):
    vandal = [{"wait": "5 ms"}, io("vandal", "zero", name="test.bin", offset=512, size=512)]
    steps = [buffer("data", "host", 4096), io("create", "write", "data", name="test.bin")]
    steps.append({"parallel": [{"nvme.pcopybw": {"size": 4096, "file_reads": 200, "file_writes": 1}}, vandal]})
    result = twinbed.play(steps, platform="ssd-host", code=1)
    assert "check error: diff(s)=128" in console(result)
    assert (result["data.match"], "io-error" in result.codes) == (0, False)


@pytest.mark.parametrize("setting", ["switch.peer_read", "switch.peer_write"])
def test_a_switch_without_a_peer_route_is_named(twinbed, setting):
    assert f"{setting} is 0" in twinbed.call("run", "nvme/pcopybw", "--set", f"{setting}=0 B/s", code=2).stderr


def test_the_testbeds_long_read_is_reproduced(twinbed):
    result = pcopybw(twinbed, {"size": "1.5 GiB", "check": "off", **ONCE})
    assert result["read.direct.time"] == approx(0.490, rel=0.05)
    assert result["read.bounce.time"] == approx(0.653, rel=0.07)


def test_direct_reads_scale_and_bounced_ones_meet_the_uplink(twinbed):
    size = 64 * MIB
    runs = {n: pcopybw(twinbed, {"pairs": n, "size": size, "check": "off", **ONCE}) for n in (1, 2, 4, 8)}
    for pairs, result in runs.items():
        assert result["read.direct.time"] == approx(size / 3.2e9, rel=0.02)
        assert result["read.direct.bandwidth"] == approx(pairs * 3.2e9, rel=0.02)
        assert result["read.direct.time"] < result["read.bounce.time"] > pairs * size / UPLINK
        # Only the two bounced phases cross the uplink, each once in either direction.
        assert [result.counters[f"uplink.{way}.bytes"] // (pairs * size) for way in ("up", "down")] == [2, 2]
    assert runs[8]["read.bounce.time"] > 2 * runs[1]["read.bounce.time"]
    assert runs[8].json["bottleneck"]["where"] == "uplink" != runs[1].json["bottleneck"]["where"]
    assert "uplink" in message(runs[8], "link-bound")
    assert "link-bound" not in runs[1].codes


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_give_the_same_copies(twinbed, seed):
    rng = random.Random(seed)
    settings = {
        "ssd": rng.choice(PRESETS),
        "pairs": rng.randint(1, 8),
        "size": 512 * rng.randint(1, rng.choice([16, 1024])),
        "file_reads": rng.randint(1, 20),
        "file_writes": rng.randint(1, 8),
        "lanes": rng.choice([2, 16]),
        "switch.acs": rng.choice(["off", "off", "on"]),
    }
    default, exact = (pcopybw(twinbed, settings, *mode) for mode in ([], ["--exact"]))
    assert default.repeatable == exact.repeatable
    assert default["data.match"] == 1
