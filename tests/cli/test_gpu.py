"""Copies, streams and kernels on an A100, against first principles and plain loops."""

import json
import random
from array import array
from math import ceil
from pathlib import Path

import pytest
from helpers import buffer, wait
from pytest import approx
from test_pcie import READ, TLP_RATE, WRITE, bottleneck, refusal

RATE = {"h2d": TLP_RATE[4, 16] * READ / 8, "d2h": TLP_RATE[4, 16] * WRITE / 8}
OVERHEAD = {"h2d": 2.75e-6, "d2h": 1.6e-6}
CALL, LAUNCH, INTERVAL = 1e-6, 5.76e-6, 2.56e-6
TILES = [(128, 128, 1.0), (128, 64, 0.95), (64, 64, 0.85), (128, 32, 0.8), (32, 32, 0.6)]
NO_MATHS = {"gpu.compute": "off"}


def play(twinbed, steps, settings=None, **keys):
    return twinbed.play(steps, settings, platform="gpu-host", **keys)


def copy(name, direction="h2d", size=32_000_000, **settings):
    return {"gpu.memcpy": {"as": name, "direction": direction, "size": size, "copies": 10, **settings}}


def sgemm(name, m, n, k, **settings):
    return {"gpu.sgemm": {"as": name, "m": m, "n": n, "k": k, "overhead": "0 s", **settings}}


def saxpy(n, **settings):
    launch = {"gpu.launch": {"kernel": "saxpy", "n": n, **settings}}
    return [buffer("x", "gpu", 4 * n), buffer("y", "gpu", 4 * n), launch]


def sgemm_time(m, n, k, sms=108, lanes=64, clock=1410e6, bandwidth=1935e9, efficiency=0.97):
    """Without the launch: waves of the best tile, or the time to move the matrices if that is longer."""
    computing = min(
        ceil(ceil(m / rows) * ceil(n / columns) / sms) * rows * columns * k / (lanes * clock * efficiency * relative)
        for one, other, relative in TILES
        for rows, columns in ((one, other), (other, one))
    )
    return max(computing, 4 * (m * k + k * n + m * n) / (0.85 * bandwidth))


def loaded(twinbed, name, values):
    (twinbed.folder / f"{name}.in").write_bytes(array("f", values).tobytes())
    return {"buffer": {"name": name, "card": "gpu", "file": f"{name}.in"}}


@pytest.mark.parametrize("direction", ["h2d", "d2h"])
def test_a_queued_copy_costs_a_fixed_time_and_its_bytes(twinbed, direction):
    sizes = [256, 16_384, 2**20, 2**28]
    result = play(twinbed, [copy(f"of{size}", direction, size, copies=200) for size in sizes])
    for size in sizes:
        assert size / result[f"of{size}.copy.bandwidth"] == approx(
            OVERHEAD[direction] + size / RATE[direction], rel=0.01
        )
        assert result[f"of{size}.data.match"] == 1
    assert result.counters[f"gpu.{direction}_bytes"] == 201 * sum(sizes)
    assert bottleneck(result) == {"h2d": "gpu_slot.down", "d2h": "gpu_slot.up"}[direction]


@pytest.mark.parametrize("direction", ["h2d", "d2h"])
@pytest.mark.parametrize(("core", "limit"), [(5e9, "host.core0"), (200e9, "gpu_slot")])
def test_a_pageable_copy_goes_at_the_rate_of_a_core_or_of_the_link(twinbed, direction, core, limit):
    step = copy("a", direction, 100_000_001, memory="pageable", copies=2)
    result = play(twinbed, [step], {"host.copy_rate": f"{core / 1e9} GB/s"})
    assert 0.9 < result["a.copy.bandwidth"] / min(core, RATE[direction]) < 1
    assert result["a.data.match"] == 1
    assert bottleneck(result).startswith(limit)


@pytest.mark.parametrize(("cores", "each"), [(1, 2e9 / 4), (2, 2e9 / 2), (8, 2e9)])
def test_pageable_copies_compete_for_cores(twinbed, cores, each):
    steps = [{"parallel": [copy(name, memory="pageable", copies=2) for name in "abcd"]}]
    result = play(twinbed, steps, {"host.cores": cores, "host.copy_rate": "2 GB/s"})
    assert [result[f"{name}.copy.bandwidth"] for name in "abcd"] == approx([each] * 4, rel=0.03)
    assert bottleneck(result).startswith("host.core")


def test_copies_go_both_ways_at_once(twinbed):
    result = play(twinbed, [{"parallel": [copy(direction, direction) for direction in RATE]}])
    each = TLP_RATE[4, 16] / 8 / (1 / WRITE + 24 / 512)  # the read requests go up with the writes
    assert [result[f"{direction}.copy.bandwidth"] for direction in RATE] == approx([each] * 2, rel=0.01)


@pytest.mark.parametrize(("engines", "streams"), [(1, "ab"), (3, "aa")], ids=["one-engine", "one-stream"])
def test_copies_take_turns(twinbed, engines, streams):
    steps = [{"parallel": [copy(way, way, stream=stream) for way, stream in zip(RATE, streams, strict=True)]}]
    result = play(twinbed, steps, {"gpu.copy_engines": engines})
    assert result.json["simulated_time_s"] == approx(sum(11 * 32e6 / rate for rate in RATE.values()), rel=0.005)


def test_a_single_copy_engine_is_named_as_the_bottleneck(twinbed):
    result = play(twinbed, [{"parallel": [copy(way, way) for way in RATE]}], {"gpu.copy_engines": 1})
    assert result.json["bottleneck"]["where"] == "gpu"
    assert result.json["bottleneck"]["utilization"] > 0.95


def test_a_copy_that_the_end_of_the_run_cuts_short_still_loads_its_link(twinbed):
    result = play(twinbed, [copy("a", size="1 GiB")], {"sim.time_limit": "10 ms"}, code=1)
    assert bottleneck(result) == "gpu_slot.down"


@pytest.mark.parametrize(("stream", "behind"), [("a", sgemm_time(4096, 4096, 4096)), ("b", 0)])
def test_a_copy_waits_only_for_a_kernel_in_its_own_stream(twinbed, stream, behind):
    branches = [sgemm("k", 4096, 4096, 4096, stream="a"), [wait("2 us"), copy("c", stream=stream)]]
    result = play(twinbed, [{"parallel": branches}], NO_MATHS)
    assert result["c.copy.latency"] == approx(behind + 32e6 / RATE["h2d"], abs=15e-6)
    assert result["k.kernel.time"] == approx(CALL + LAUNCH + sgemm_time(4096, 4096, 4096), rel=1e-4)


@pytest.mark.parametrize(("times", "call"), [(1, CALL), (500, CALL), (500, 4e-6)])
def test_empty_kernels_follow_at_the_launch_interval_or_as_fast_as_they_are_called(twinbed, times, call):
    result = play(twinbed, saxpy(1, times=times), {"gpu.call_time": f"{call * 1e9:.0f} ns"})
    assert times * result["kernel.time"] == approx(call + LAUNCH + (times - 1) * max(call, INTERVAL), rel=1e-3)
    assert result.counters["gpu.kernels"] == times


@pytest.mark.parametrize("steps", [saxpy(1, times=500), [copy("a", size=256, copies=500)]], ids=["kernels", "copies"])
def test_a_core_that_mostly_waits_for_its_stream_is_not_called_saturated(twinbed, steps):
    result = play(twinbed, steps)
    assert 500 * CALL / result.json["simulated_time_s"] < 0.4
    assert not (bottleneck(result) == "host.core0" and result.json["bottleneck"]["utilization"] > 0.9)


@pytest.mark.parametrize("gigabytes", [100, 1935])
def test_saxpy_is_bound_by_memory(twinbed, gigabytes):
    n = 2**24 + 1
    result = play(twinbed, saxpy(n, times=50), {**NO_MATHS, "gpu.memory_bandwidth": f"{gigabytes} GB/s"})
    assert result["kernel.time"] == approx(INTERVAL + 12 * n / (0.85 * gigabytes * 1e9), rel=1e-3)
    assert result.counters["gpu.blocks"] == 50 * ceil(n / 256)
    assert bottleneck(result) == "gpu.memory"


@pytest.mark.parametrize(("blocks", "waves"), [(1, 1), (4, 1), (5, 2), (32, 8), (33, 9), (101, 26)])
def test_blocks_run_in_waves_over_the_sms(twinbed, blocks, waves):
    result = play(twinbed, saxpy(256 * blocks), {"gpu.sms": 4, "gpu.clock": "1 MHz"})
    assert result["kernel.time"] == approx(CALL + LAUNCH + waves * 256 / 64 / 1e6, rel=1e-4)


@pytest.mark.parametrize(("blocks", "waves"), [(2, 1), (4, 2), (40, 20)])
def test_two_kernels_share_the_sms(twinbed, blocks, waves):
    *buffers, launch = saxpy(256 * blocks)
    both = [{"gpu.launch": {**launch["gpu.launch"], "as": name}} for name in "ab"]
    result = play(twinbed, [*buffers, {"parallel": both}], {"gpu.sms": 4, "gpu.clock": "1 MHz"})
    assert max(result[f"{name}.kernel.time"] for name in "ab") == approx(CALL + LAUNCH + waves * 4e-6, rel=1e-4)


def test_sgemm_follows_its_formula_on_random_shapes(twinbed):
    rng = random.Random(1)
    shapes = [[round(2 ** rng.uniform(0, 14)) for _ in "mnk"] for _ in range(150)]
    result = play(twinbed, [sgemm(f"s{index}", *shape) for index, shape in enumerate(shapes)], NO_MATHS)
    measured = {tuple(shape): result[f"s{index}.kernel.time"] for index, shape in enumerate(shapes)}
    assert measured == approx({shape: CALL + LAUNCH + sgemm_time(*shape) for shape in measured}, rel=0.005)


def test_published_square_products_from_4096_are_within_15_percent(twinbed):
    figures = json.loads(twinbed.call("validate", "gpu/sgemm", "--json").stdout)
    squares = [figure for figure in figures if len({figure["when"][size] for size in "mnk"}) == 1]
    errors = [figure["twin"] / figure["published"] - 1 for figure in squares if int(figure["when"]["n"]) >= 4096]
    assert errors == approx([0] * 6, abs=0.15)
    assert len(squares) == 18


@pytest.mark.parametrize(("shape", "rough"), [((4096,) * 3, False), ((4095,) * 3, True), ((8192, 8192, 64), True)])
def test_only_small_products_are_called_rough(twinbed, shape, rough):
    assert play(twinbed, [sgemm("a", *shape)], NO_MATHS).codes == ({"rough-estimate"} if rough else set())


def test_a_slower_clock_holds_for_the_next_kernel(twinbed):
    steps = [sgemm("a", 4096, 4096, 4096), {"set": {"gpu.clock": "705 MHz"}}, sgemm("b", 4096, 4096, 4096)]
    result = play(twinbed, steps, NO_MATHS)
    assert result["b.kernel.time"] == approx(CALL + LAUNCH + 2 * sgemm_time(4096, 4096, 4096), rel=1e-4)
    assert bottleneck(result) == "gpu.sms"


def test_a_slower_clock_holds_for_a_kernel_that_is_running(twinbed):
    throttle = {"at": "1 ms", "for": "4 ms", "target": "gpu", "clock": "705 MHz"}
    result = play(twinbed, [sgemm("a", 4096, 4096, 4096)], NO_MATHS, faults=[throttle])
    assert result["a.kernel.time"] == approx(sgemm_time(4096, 4096, 4096) + 2e-3, rel=0.05)


def test_computing_does_not_change_the_time(twinbed):
    on, off = (twinbed.run("gpu/sgemm", {"m": 130, "n": 67, "k": 33, "compute": compute}) for compute in ("on", "off"))
    assert on["kernel.time"] == off["kernel.time"]
    assert on["result.correct"] == 1
    assert "result.correct" not in off.json["metrics"]


def test_saxpy_computes_its_first_n_elements_each_time(twinbed):
    x, y = ([rng.randint(-99, 99) for _ in range(3000)] for rng in map(random.Random, (1, 2)))
    launch = {"gpu.launch": {"kernel": "saxpy", "n": 2999, "a": -2.5, "times": 3}}
    result = play(twinbed, [loaded(twinbed, "x", x), loaded(twinbed, "y", y), launch, {"save": "y"}])
    assert list(array("f", result.saved("y"))) == [y[i] - 7.5 * x[i] for i in range(2999)] + y[2999:]


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (5, 3, 7), (1, 40, 9), (33, 17, 65)])
def test_sgemm_computes_a_column_major_product(twinbed, m, n, k):
    rng = random.Random(m)
    a, b, old = ([rng.randint(-9, 9) for _ in range(size)] for size in (m * k, k * n, m * n))
    steps = [loaded(twinbed, name, values) for name, values in zip("abc", (a, b, old), strict=True)]
    result = play(twinbed, [*steps, {"gpu.launch": {"kernel": "sgemm", "m": m, "n": n, "k": k}}, {"save": "c"}])
    product = [sum(a[row + m * i] * b[i + k * column] for i in range(k)) for column in range(n) for row in range(m)]
    assert list(array("f", result.saved("c"))) == product


@pytest.mark.parametrize("launch", [{"kernel": "saxpy", "n": 5}, {"kernel": "sgemm", "m": 4, "n": 4, "k": 1}])
def test_a_kernel_cannot_reach_outside_its_buffers(twinbed, launch):
    names = "xy" if launch["kernel"] == "saxpy" else "abc"
    steps = [loaded(twinbed, name, [1, 2, 3, 4]) for name in [*names, "next"]]
    result = play(twinbed, [*steps, {"gpu.launch": launch}, {"save": "next"}])
    assert launch["kernel"] in result.finding("illegal-address")["message"]
    assert list(array("f", result.saved("next"))) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("step", "limit"),
    [
        (buffer("x", "gpu", "3 MiB"), "gpu.memory"),
        (sgemm("a", 512, 512, 512), "gpu.memory"),
        (copy("a"), "gpu.memory"),
        (copy("a"), "host.memory"),
        (copy("a", size="1 MiB", memory="pageable"), "host.memory"),  # which leaves no room for staging it
        ({"gpu.bar1": {"size": "3 MiB"}}, "gpu.bar1"),
    ],
)
def test_what_does_not_fit_is_refused_before_the_run(twinbed, step, limit):
    assert f"raise {limit}" in refusal(twinbed, [step], "gpu-host", set={limit: "2 MiB"})


@pytest.mark.skipif(any(map(Path.exists, map(Path, ["/dev/nvidiactl", "/dev/dxg"]))), reason="this machine has a GPU")
def test_cublas_without_a_device_is_refused(twinbed):
    assert "cuBLAS" in twinbed.call("run", "gpu/sgemm", "--set", "compute=cublas", code=2).stderr
