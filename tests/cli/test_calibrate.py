"""twinbed calibrate, on measurements of a twin in which the test has hidden other values."""

import json
import random

import pytest
from explore_helpers import column, refusal, sweep
from helpers import SANITIZED

quick_build = pytest.mark.skipif(SANITIZED, reason="hundreds of runs; a shorter fit reaches the same code")


def measure(twinbed, scenario, hidden, varied, metric, noise=0.0):
    """Writes measured.csv."""
    rows = sweep(twinbed, *scenario, *(f"--set={setting}" for setting in hidden), "--vary", varied)
    key, chance = varied.split("=")[0], random.Random(3)
    lines = [f"{row[key]},{float(row[metric]) * chance.gauss(1, noise)}" for row in rows]
    (twinbed.folder / "measured.csv").write_text("\n".join([f"{key},{metric}", *lines]))
    return rows


def calibrate(twinbed, scenario, *keys, out="fit"):
    arguments = [*scenario, "--measured", "measured.csv", "--fit", *keys, "--out", out, "--json"]
    result = json.loads(twinbed.call("calibrate", *arguments).stdout)
    return result, {parameter["name"]: parameter for parameter in result["parameters"]}


@quick_build
def test_hidden_values_of_a_gpu_come_back_within_2_percent_from_noisy_data(twinbed):
    hidden = {"gpu.h2d_overhead": 4.1e-6, "gpu.h2d_rate": 9.3e9}  # the second starts 100 times too high
    settings = ["gpu.h2d_overhead=4.1us", "gpu.h2d_rate=9.3GB/s"]
    rows = measure(twinbed, ["gpu/memcpy"], settings, "size=1000..1e6:log10", "copy.bandwidth", noise=0.01)
    result, fitted = calibrate(twinbed, ["gpu/memcpy"], *hidden)
    for key, value in hidden.items():
        assert fitted[key]["fitted"] == pytest.approx(value, rel=0.02)
        assert abs(fitted[key]["fitted"] - value) < fitted[key]["ci95"] < 0.03 * value
    assert not result["warnings"]
    held_out = [one for one in result["measurements"] if one["held_out"]]
    assert len(held_out) == 2
    for when in "before", "after":
        squares = [(one[when] / one["measured"] - 1) ** 2 for one in held_out]
        assert result["error"]["held_out"][when] == pytest.approx((sum(squares) / 2) ** 0.5)
    assert result["error"]["held_out"]["after"] < 0.02 and result["error"]["held_out"]["before"] > 0.3

    size = {"size": column(rows, "size")[-1]}
    for use in ["--preset", "fit/preset.yaml"], ["--set", "gpu=fit/gpu-preset.yaml"]:
        assert twinbed.run("gpu/memcpy", size, *use)["copy.bandwidth"] == result["measurements"][-1]["after"]
    for preset in "preset", "gpu-preset":
        lines = twinbed.call("describe", f"fit/{preset}.yaml").stdout.splitlines()
        assert all("fitted" in line for line in lines if "h2d_rate" in line or "h2d_overhead" in line)


@quick_build
def test_a_cards_clock_and_a_cable_come_back_within_2_percent(twinbed):
    scenario = ["vnx/rtt", "--set", "packets=50"]
    measure(twinbed, scenario, ["clock=250MHz", "link.delay_per_metre=4.4ns"], "cable=1m..1km:log6", "rtt.mean", 0.001)
    _, fitted = calibrate(twinbed, scenario, "clock=200MHz..400MHz", "link.delay_per_metre")
    assert fitted["clock"]["fitted"] == pytest.approx(250e6, rel=0.02)
    assert fitted["link.delay_per_metre"]["fitted"] == pytest.approx(4.4e-9, rel=0.02)


@quick_build
def test_it_warns_of_values_that_the_data_cannot_tell_apart_or_at_all(twinbed):
    scenario = ["vnx/rtt", "--set", "packets=20"]
    measure(twinbed, scenario, ["link.length=9m"], "clock=250MHz,300MHz", "rtt.mean")
    result, fitted = calibrate(twinbed, scenario, "link.length", "link.delay_per_metre", "w0.cmac_0.tx_latency")
    warnings = " ".join(result["warnings"])
    assert "cannot tell link.length and link.delay_per_metre apart" in warnings
    assert "No rows were held out" in warnings
    assert "w0.cmac_0.tx_latency has no effect" in warnings
    assert fitted["link.length"]["fitted"] * fitted["link.delay_per_metre"]["fitted"] == pytest.approx(45e-9, rel=0.02)
    assert fitted["link.length"]["ci95"] is None
    assert "cannot tell" in (twinbed.folder / "fit/preset.yaml").read_text()


def test_rows_that_are_held_out_have_no_part_in_the_fit(twinbed):
    scenario = ["pcie/dma", "--set", "transfers=20"]
    measure(twinbed, scenario, ["lanes=2"], "size=1024,2048,4096", "dma.bandwidth")
    file = twinbed.folder / "measured.csv"
    lines = file.read_text().splitlines()
    file.write_text("\n".join([*lines[:2], "2048,5e10", lines[3]]))
    result, fitted = calibrate(twinbed, scenario, "lanes")
    assert fitted["lanes"]["fitted"] == 2
    assert result["error"]["fitted"]["after"] == 0
    assert "worse than the start" in " ".join(result["warnings"])
    assert "exists already" in refusal(twinbed, "calibrate", *scenario, "--measured", file, "--fit=lanes", "--out=fit")

    result, _ = calibrate(twinbed, scenario, "lanes=4..8", out="narrow")
    assert "at an end of its range" in " ".join(result["warnings"])


def test_a_preset_for_the_platform_acts_like_settings(twinbed):
    (twinbed.folder / "lab.yaml").write_text(
        "twinbed: 1\nscenario: vnx/rtt\nfitted: {clock: 250 MHz, link.length: 9 m}"
    )
    (twinbed.folder / "mine.yaml").write_text("twinbed: 1\nextends: vnx/rtt\nset: {sim.preset: lab.yaml}")
    direct = twinbed.run("vnx/rtt", {"packets": 20, "clock": "250MHz", "link.length": "3m"})
    given = {"packets": 20, "link.length": "3m"}
    assert twinbed.run("vnx/rtt", given, "--preset", "lab.yaml").json["metrics"] == direct.json["metrics"]
    assert twinbed.run("mine.yaml", given).json["metrics"] == direct.json["metrics"]
    twinbed.call("check", "lab.yaml")
    assert "lab.yaml:3" in refusal(twinbed, "run", "pcie/dma", "--preset", "lab.yaml")
    assert "--preset" in refusal(twinbed, "run", "gpu/memcpy", "--set", "gpu=lab.yaml")
    assert "one device" in refusal(twinbed, "run", "gpu/memcpy", "--preset", "a100-pcie")


@pytest.mark.parametrize(
    ("text", "key", "words"),
    [
        ("size,dma.latency\n64,600 ns", "host.memory_latensy", "did you mean 'host.memory_latency'"),
        ("size,dma.latency\n64,600 ns", "op", "no number"),
        ("size,dma.latency\n64,600 ns", "lanes=1..64", "takes only 1 to 16"),
        ("size,dma.latency\n64,600 ns", "size", "known already"),
        ("size,dma.latency\n64,600", "lanes", "measured.csv:2: dma.latency has no unit"),
        ("gen,dma.latency\n3,600 ns\n9,500 ns", "lanes", "measured.csv:3: the twin gives no dma.latency"),
    ],
)
def test_bad_input_is_refused(twinbed, text, key, words):
    (twinbed.folder / "measured.csv").write_text(text)
    assert words in refusal(twinbed, "calibrate", "pcie/dma", "--measured", "measured.csv", "--fit", key)
