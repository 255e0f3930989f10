"""Files of format 1 still open. No test here rests on a model's timing, or on which parameters it has since gained."""

import json
import re
import shutil

import pytest
from conftest import Result
from explore_helpers import column, read_csv, refusal
from helpers import ROOT
from twinbed import InputError, read_sweep
from twinbed import Result as StoredResult

SAMPLES = ROOT / "tests/compatibility/format-1"
GATEWAY = 0xC0A800FE  # what the scenario writes


@pytest.fixture(autouse=True)
def samples(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)


def stored(name):
    return json.loads((SAMPLES / name).read_text())


def compare(twinbed, first, second, code=0):
    return json.loads(twinbed.call("compare", first, second, "--json", "--no-report", code=code).stdout)


def test_the_samples_name_no_place_on_any_computer():
    for file in filter(lambda path: path.is_file(), SAMPLES.rglob("*")):
        assert not re.search(rb"""(^|[\s"'=])/[a-z]+/""", file.read_bytes()), file


@pytest.mark.parametrize("name", ["scenario", "platform", "design", "preset"])
def test_a_file_that_a_user_wrote_is_checked_and_described(twinbed, name):
    twinbed.call("check", f"{name}.yaml")
    title = re.search("title: (.*)", (SAMPLES / f"{name}.yaml").read_text())[1]
    assert title in twinbed.call("describe", f"{name}.yaml").stdout


@pytest.mark.parametrize("file", ["scenario.yaml", "result/result.json"])
def test_the_scenario_runs_and_its_result_repeats_it(twinbed, file):
    result = twinbed.run(file)
    assert (result["packets.received"], len(result.samples()), result["gateway"]) == (20, 20, GATEWAY)
    settings = result.json["config"]["set"]
    assert [settings[key] for key in ("ssd.product", "ssd.channels", "w1.clock")] == ["Sample drive", "4", "300 MHz"]


def keys_in(value, path=""):
    """With the type of each value. The configuration has a test of its own."""
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() if name != "config" for key in keys_in(item, f"{path}/{name}")}
    return {(path, "text" if isinstance(value, str) else "number")}


def test_a_new_result_has_every_key_metric_and_counter_of_the_old_one(twinbed):
    old, new = stored("result/result.json"), twinbed.run("scenario.yaml").json
    assert keys_in(old) <= keys_in(new)
    assert all(new["metrics"][name]["unit"] == metric["unit"] for name, metric in old["metrics"].items())


def test_the_result_is_compared_with_a_new_one(twinbed):
    figures = compare(twinbed, "result", twinbed.run("scenario.yaml").folder, code=(0, 1))["figures"]
    old = {figure["name"]: figure["a"] for figure in figures if figure["group"] == "metric"}
    assert old.items() >= {(name, one["value"]) for name, one in stored("result/result.json")["metrics"].items()}
    assert any(figure["group"] == "distribution" for figure in figures)


def test_the_python_package_reads_the_result():
    result = StoredResult(SAMPLES / "result").check()
    assert (result["gateway"], result.units["rtt.mean"]) == (GATEWAY, "s")
    assert result.series["rtt"].cycles.mean() == pytest.approx(result["rtt.cycles.mean"])


def test_the_python_package_reads_the_sweep():
    pytest.importorskip("pandas")
    table = read_sweep(SAMPLES / "sweep")
    assert list(table["rtt.mean"]) == column(read_csv(SAMPLES / "sweep/sweep.csv"), "rtt.mean", float)
    assert (list(table["packets"]), table.attrs["units"]["cable"]) == ([10, 20, 10, 20], "m")


@pytest.mark.parametrize(("folder", "done"), [("sweep", 4), ("half-sweep", 2)])
def test_a_sweep_resumes_and_keeps_its_rows(twinbed, folder, done):
    assert f"Runs done: {done}" in twinbed.call("sweep", "--resume", folder).stderr
    old, new = read_csv(SAMPLES / "sweep/sweep.csv"), read_csv(twinbed.folder / folder / "sweep.csv")
    assert old[0].keys() <= new[0].keys()
    assert column(new, "rtt.mean")[:done] == column(old, "rtt.mean")[:done]
    assert (column(new, "status"), column(new, "packets.received")) == (["passed"] * 4, ["10", "20", "10", "20"])
    assert compare(twinbed, SAMPLES / "sweep", folder, code=(0, 1))["figures"]


def test_a_calibrations_presets_give_its_values(twinbed):
    (fitted,) = stored("calibration/calibration.json")["parameters"]
    written = re.search(r"read_time: (.*?)  #", (SAMPLES / "calibration/preset.yaml").read_text())[1]
    assert (fitted["name"], float(written.removesuffix(" us")) * 1e-6) == (
        "ssd.read_time",
        pytest.approx(fitted["fitted"]),
    )
    for use in ["--preset", "calibration/preset.yaml"], ["--set", "ssd=calibration/ssd-preset.yaml"]:
        result = twinbed.run("nvme/fio", {"options": "ramp_time=0 runtime=1ms"}, *use)
        assert result.json["config"]["set"]["ssd.read_time"] == written


def test_a_new_calibration_has_every_key_of_the_old_one(twinbed):
    arguments = ["nvme/fio", "--set", "options=ramp_time=0 runtime=1ms", "--measured", "measured.csv"]
    new = json.loads(twinbed.call("calibrate", *arguments, "--fit", "ssd.read_time", "--json").stdout)
    old = stored("calibration/calibration.json")
    assert keys_in(old | {"warnings": [], "notes": []}) <= keys_in(new)


def test_the_recording_replays(twinbed):
    """Where a model's timing has been corrected since, the replay says that it differs."""
    process = twinbed.call("replay", "recording", "--out", "again", code=(0, 1))
    result = Result(twinbed.folder / "again", process)
    assert result.codes <= {"replay-differs"}
    assert result.counters["w1.traffic_generator_1_0.received"] == 7


def test_a_replay_is_the_same_although_counters_have_been_added(twinbed):
    def replay(code):
        return twinbed.call("replay", "recording", code=code).stderr

    twinbed.call("replay", "recording", "--out", "again", code=(0, 1))
    today = json.loads((twinbed.folder / "again/result.json").read_text())
    del today["counters"]["w0.cmac_1.tx_packets"]
    (twinbed.folder / "recording/result.json").write_text(json.dumps(today))
    assert "counters" not in replay((0, 1))
    today["counters"]["w1.traffic_generator_1_0.received"] += 1
    (twinbed.folder / "recording/result.json").write_text(json.dumps(today))
    assert "counters" in replay(1)


def make_newer(file):
    newer, count = re.subn(rb'(twinbed: |"format": ?|recording )1\b', rb"\g<1>2", file.read_bytes(), count=1)
    assert count == 1
    file.write_bytes(newer)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        *((f"{name}.yaml", "run scenario.yaml") for name in ("scenario", "platform", "design", "preset")),
        ("result/result.json", "run result/result.json"),
        ("result/result.json", "compare result recording"),
        ("sweep/table.json", "compare sweep sweep"),
        ("half-sweep/sweep.json", "sweep half-sweep"),
        ("calibration/preset.yaml", "run nvme/fio --preset calibration/preset.yaml"),
        ("recording/result.json", "replay recording"),
        ("recording/bridges.rec", "replay recording"),
    ],
)
def test_a_newer_format_is_refused(twinbed, file, command):
    make_newer(twinbed.folder / file)
    message = refusal(twinbed, *command.split())
    assert file in message and "later release" in message


@pytest.mark.parametrize(("file", "reader"), [("result/result.json", StoredResult), ("sweep/table.json", read_sweep)])
def test_the_python_package_refuses_a_newer_format_and_a_damaged_file(tmp_path, file, reader):
    if reader is read_sweep:
        pytest.importorskip("pandas")
    make_newer(tmp_path / file)
    with pytest.raises(InputError, match="later release"):
        reader((tmp_path / file).parent)
    for damaged in "{", "[]", '{"format": 1}':
        (tmp_path / file).write_text(damaged)
        with pytest.raises(InputError, match="damaged"):
            reader((tmp_path / file).parent)
