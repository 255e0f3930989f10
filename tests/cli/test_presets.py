"""Shipped presets against the GPUs' published data, and a user's own."""

import re

import pytest
from helpers import ROOT
from pytest import approx
from test_gpu import sgemm, sgemm_time
from test_pcie import TLP_RATE, WRITE

# SMs, FP32 lanes, clock, memory bandwidth, SGEMM efficiency; the PCIe generation; GiB of memory.
GPUS = {
    "p100-pcie": ((56, 64, 1329e6, 732e9, 0.92), 3, 16),
    "v100-pcie": ((80, 64, 1380e6, 898e9, 0.97), 3, 32),
    "v100-sxm2": ((80, 64, 1530e6, 898e9, 0.97), 3, 32),
    "a100-pcie": ((108, 64, 1410e6, 1935e9, 0.97), 4, 80),
    "h100-pcie": ((114, 128, 1755e6, 2039e9, 0.97), 5, 80),
}
SQUARE = (8192, 8192, 8192)
MINE = "twinbed: 1\ntitle: Half an A100\nextends: a100-pcie\nfitted: {sms: 54}\n"


def saved(twinbed, name, text):
    path = twinbed.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return name


def with_gpu(twinbed, **gpu):
    platform = {"components": {"gpu": {"model": "gpu", "compute": "off", **gpu}}}
    return twinbed.scenario([sgemm("a", *SQUARE)], platform)


def takes_as_long_as(result, *chip, **changes):
    return result["a.kernel.time"] == approx(sgemm_time(*SQUARE, *chip, **changes), rel=1e-3)


def described(twinbed, preset):
    """Each parameter's value and origin."""
    rows = [re.split(r"\s{2,}", line.strip()) for line in twinbed.call("describe", preset).stdout.splitlines()]
    return {row[0]: (row[1], row[2]) for row in rows if len(row) == 4}


def test_the_list_has_every_shipped_preset(twinbed):
    listed = twinbed.call("list").stdout.split("Presets\n")[1].split("\n\n")[0]
    names = {line.split()[0] for line in listed.splitlines()}
    assert names == {path.stem for path in (ROOT / "platforms/presets").glob("*.yaml")}
    assert names >= set(GPUS)


@pytest.mark.parametrize("name", GPUS)
def test_a_shipped_preset_has_the_speed_and_size_of_its_gpu(twinbed, name):
    chip, generation, gibibytes = GPUS[name]
    steps = [sgemm("a", *SQUARE), {"gpu.memcpy": {"direction": "d2h", "size": "1 GiB", "copies": 2}}]
    result = twinbed.play(steps, {"gpu": name, "gpu.compute": "off"}, platform="gpu-host")
    assert takes_as_long_as(result, *chip)
    assert 8 * result["copy.bandwidth"] == approx(TLP_RATE[generation, 16] * WRITE, rel=1e-3)
    values = described(twinbed, name)
    assert values["memory"][0] == f"{gibibytes} GiB"
    assert values["memory_bandwidth"] == (f"{chip[3] / 1e9:.0f} GB/s", "datasheet")
    assert "valid preset" in twinbed.call("check", ROOT / f"platforms/presets/{name}.yaml").stdout


def test_a_users_preset_stands_alone(twinbed):
    text = "twinbed: 1\nmodel: gpu\nvars: {n: 20}\nsource: {sms: $n, lanes: 32}\nassumed: {clock: 2 GHz}\n"
    assert takes_as_long_as(twinbed.run(with_gpu(twinbed, preset=saved(twinbed, "own.yaml", text))), 20, 32, 2e9)


def test_presets_extend_each_other_by_paths_relative_to_themselves(twinbed):
    saved(twinbed, "lab/mine.yaml", MINE)
    slow = saved(twinbed, "lab/slow.yaml", "twinbed: 1\nextends: mine.yaml\nassumed: {clock: 1 GHz}\n")
    scenario = twinbed.scenario([sgemm("a", *SQUARE)], "gpu-host", set={"gpu.compute": "off"})
    assert takes_as_long_as(twinbed.run(scenario, {"gpu": slow}), sms=54, clock=1e9)


def test_a_scenario_finds_its_preset_beside_itself(twinbed):
    saved(twinbed, "lab/mine.yaml", MINE)
    keys = {"vars": {"gpu": "mine.yaml"}, "set": {"gpu.compute": "off"}}
    scenario = twinbed.scenario([sgemm("a", *SQUARE)], "gpu-host", **keys).rename(twinbed.folder / "lab/scenario.yaml")
    assert takes_as_long_as(twinbed.run(scenario), sms=54)


def test_a_value_moves_to_the_group_that_gives_it_last(twinbed):
    values = described(twinbed, saved(twinbed, "mine.yaml", MINE))
    assert (values["sms"], values["lanes"]) == (("54", "fitted"), ("64", "source"))
    assert values["tags"] == ("256", "(default)")
    assert "valid preset" in twinbed.call("check", "mine.yaml").stdout


def test_the_component_wins_over_its_preset_and_set_wins_over_both(twinbed):
    scenario = with_gpu(twinbed, preset="h100-pcie", sms=10, lanes=16)
    assert takes_as_long_as(twinbed.run(scenario), 10, 16, 1755e6)
    assert takes_as_long_as(twinbed.run(scenario, {"gpu.sms": 7, "gpu.clock": "1 GHz"}), 7, 16, 1e9)


@pytest.mark.parametrize("written", [{}, {"preset": "p100-pcie"}])
def test_set_replaces_a_components_preset_whole(twinbed, written):
    saved(twinbed, "own.yaml", "twinbed: 1\nmodel: gpu\nsource: {sms: 20}\n")
    scenario = with_gpu(twinbed, lanes=32, **written)
    assert takes_as_long_as(twinbed.run(scenario, {"gpu.preset": "h100-pcie"}), 114, 32, 1755e6)
    assert takes_as_long_as(twinbed.run(scenario, {"gpu.preset": "own.yaml"}), 20, 32, 1410e6)


def test_a_scenarios_set_replaces_a_preset_too(twinbed):
    settings = {"gpu.preset": "p100-pcie", "gpu.compute": "off"}
    result = twinbed.play([sgemm("a", *SQUARE)], platform="gpu-host", set=settings)
    assert takes_as_long_as(result, *GPUS["p100-pcie"][0])


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("model: gpu\nsource: {sms: 0}", 3, "out of range"),
        ("model: gpu\nsource: {clock: 1410}", 3, "unit"),
        ("model: gpu\nsource:\n  lanes: 64\n  smss: 10", 5, "did you mean"),
        ("model: gpu\nguessed: {sms: 10}", 3, "unknown key"),
        ("model: gpu\nsource: {sms: 10}\nfitted: {sms: 3}", 4, "twice"),
        ("model: gpu\nsource: {sms: [1]}", 3, "single value"),
        ("model: gpu\nsource: {sms: $n}", 3, "'n'"),
        ("source: {sms: 1}", 1, "'model' is missing"),
        ("extends: bad.yaml", 2, "cycle"),
        ("extends: a100\nfitted: {sms: 3}", 2, "a100-pcie"),
    ],
)
def test_a_bad_preset_is_refused_with_its_file_and_line(twinbed, text, line, words):
    saved(twinbed, "bad.yaml", f"twinbed: 1\n{text}\n")
    for command in (["run", "gpu/memcpy", "--set", "gpu=bad.yaml"], ["check", "bad.yaml"]):
        message = twinbed.call(*command, code=2).stderr
        assert f"bad.yaml:{line}:" in message
        assert words in message


@pytest.mark.parametrize(("preset", "words"), [("a100", "a100-pcie"), ("nic.yaml", "for the model 'nic'")])
def test_a_preset_that_is_no_gpus_is_refused(twinbed, preset, words):
    saved(twinbed, "nic.yaml", "twinbed: 1\nmodel: nic\n")
    assert words in twinbed.call("run", "gpu/memcpy", "--set", f"gpu={preset}", code=2).stderr


@pytest.mark.parametrize("key", ["gpu", "gpu.preset"])
def test_a_result_repeats_its_run_after_the_preset_is_gone(twinbed, key):
    first = twinbed.run("gpu/sgemm", {key: saved(twinbed, "mine.yaml", MINE), "compute": "off"})
    (twinbed.folder / "mine.yaml").unlink()
    again = twinbed.run(first.folder / "result.json")
    assert again.json["metrics"] == first.json["metrics"]
    assert again["kernel.time"] == approx(sgemm_time(4096, 4096, 4096, sms=54), rel=0.01)
