"""What a run promises to scripts: result.json, exit statuses, output folders and repeatability."""

import json
import resource
import shutil
import signal
import subprocess
import time

import pytest
from helpers import CONNECT, FAR, LOOPBACK, ROOT, TIMEOUT, expect, read, start, until_idle, wait

SHORT = {"packets": 200}
SHORT_RUN = ("run", "vnx/rtt", "--set", "packets=200")


def test_result_has_the_documented_keys(twinbed):
    result = twinbed.run("vnx/rtt", SHORT).json
    assert [result[key] for key in ("format", "scenario", "status", "seed")] == [1, "vnx/rtt", "passed", 1]
    assert result["simulated_time_s"] > 200 * 50 / 292e6
    assert result["metrics"]["rtt.mean"] == {"value": pytest.approx(1.054e-6, rel=0.003), "unit": "s"}
    assert result["counters"]["w0.cmac_1.tx_packets"] >= 200
    assert result["findings"] == []
    assert result["config"]["vars"]["packets"] in (200, "200")
    assert result["host"]["wall_time_s"] > 0


def test_a_full_link_is_the_bottleneck(twinbed):
    bottleneck = twinbed.run("vnx/throughput", {"packets": 2000}).json["bottleneck"]
    assert bottleneck["where"] == "link"
    assert 0.98 < bottleneck["utilization"] <= 1


@pytest.mark.parametrize(
    ("steps", "keys", "status"),
    [
        ([read("w0.cmac_1.core_mode", "mode")], {"expect": ["mode == 2"]}, "failed"),
        ([expect("w0.cmac_1.core_mode", 2)], {}, "failed"),
        ([{"poll": {"register": "w0.cmac_1.core_mode", "until": 2, "timeout": "1 ms"}}], {}, "failed"),
        ([wait("2 s")], {"set": {"sim.time_limit": "1 s"}}, "failed"),
        ([{"poll": {"register": "w0.cmac_1.core_mode", "until": 2}}], {}, "stalled"),
    ],
    ids=["expectation", "read", "poll-timeout", "time-limit", "stall"],
)
def test_a_run_that_goes_wrong_exits_1(twinbed, steps, keys, status):
    assert twinbed.play(steps, code=1, **keys).status == status


def test_a_stall_ends_at_once_and_says_who_waits(twinbed):
    result = twinbed.play([CONNECT, start(FAR, LOOPBACK), until_idle(FAR)], code=1)
    assert result.status == "stalled"
    assert result.json["simulated_time_s"] < 1e-3
    assert FAR in result.finding("stall")["message"]
    assert "LOOPBACK" in result.finding("stall")["message"]


def test_a_run_that_is_cut_short_keeps_the_samples_that_were_stored(twinbed):
    result = twinbed.run("vnx/rtt", {"sim.time_limit": "1ms"}, code=1)
    assert len(result.samples()) == result["packets.received"] // 1024 * 1024 > 0
    assert result["rtt.cycles.mode"] == pytest.approx(308, abs=1)


def test_json_prints_the_result_and_nothing_else(twinbed):
    result = twinbed.run("vnx/mistakes/arp-miss", {}, "--json", "--wave", "--pcap")
    assert json.loads(result.stdout) == result.json


def test_the_summary_shows_figures_histogram_hops_and_bottleneck(twinbed):
    summary = twinbed.run("vnx/rtt", SHORT).stdout
    for part in ("rtt.cycles.mean", "Histogram", "link.a_to_b", "Bottleneck", "passed"):
        assert part in summary


def test_an_earlier_result_is_replaced_only_on_request(twinbed):
    result = twinbed.folder / "kept/result.json"
    twinbed.call(*SHORT_RUN, "--out", "kept")
    first = result.read_bytes()
    assert "--overwrite" in twinbed.call(*SHORT_RUN, "--out", "kept", "--seed", 2, code=2).stderr
    assert result.read_bytes() == first
    twinbed.call(*SHORT_RUN, "--out", "kept", "--seed", 2, "--overwrite")
    assert json.loads(result.read_text())["seed"] == 2


def test_each_run_gets_a_new_folder_by_default(twinbed):
    for _ in range(3):
        twinbed.call(*SHORT_RUN)
    assert len(list(twinbed.folder.glob("out/*/result.json"))) == 3


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("vnx/rtt", {"packets": 300, "link.length": "30m", "link.loss": 0.01, "revision": 2025}),
        ("vnx/shared-switch", {"packets": 300}),
        ("vnx/mistakes/rx-overflow", {}),
    ],
)
def test_a_result_repeats_its_run(twinbed, scenario, settings):
    first = twinbed.run(scenario, settings, "--seed", 7, code=(0, 1))
    again = twinbed.run(first.folder / "result.json", code=(0, 1))
    assert {**again.repeatable, "scenario": scenario} == first.repeatable


def test_the_seed_alone_decides_what_is_random(twinbed):
    first, same, other = (twinbed.run("vnx/rtt", SHORT, "--seed", seed) for seed in (5, 5, 6))
    assert first.repeatable == same.repeatable
    assert first.samples() == same.samples()
    assert first.samples() != other.samples()


@pytest.mark.parametrize("count", ["1_000", "1e3", "0x3e8"])
def test_counts_have_several_spellings(twinbed, count):
    assert twinbed.run("vnx/rtt", {"packets": count, "sim.fast_forward": "off"})["packets.received"] == 1000


def test_a_shipped_scenario_works_when_copied(twinbed):
    copy = shutil.copy(ROOT / "scenarios/vnx/rtt.yaml", twinbed.folder / "my rtt.yaml")
    assert twinbed.run(copy, SHORT).samples() == twinbed.run("vnx/rtt", SHORT).samples()


def test_ctrl_c_leaves_a_valid_partial_result(twinbed):
    out = twinbed.folder / "partial"
    endless = ["run", "vnx/throughput", "--set", "packets=1e11", "--out", out, "--pcap"]
    with subprocess.Popen([twinbed.binary, *endless], cwd=twinbed.folder, stdout=subprocess.DEVNULL) as process:
        try:
            # The capture grows once packets flow.
            deadline = time.monotonic() + 30
            while not any(file.stat().st_size > 1_000_000 for file in out.glob("link.pcap*")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT) == 130
        finally:
            process.kill()
    result = json.loads((out / "result.json").read_text())
    assert result["status"] == "interrupted"
    assert 0 < result["counters"]["w1.traffic_generator_1_1.received"] < 1e11
    frames = result["frames"]
    assert frames["sent"] - frames["delivered"] == frames["in_flight"] > 0
    assert sorted(file.name for file in out.iterdir()) == ["link.pcap", "report.html", "result.json"]


def test_overwriting_removes_the_earlier_files_and_no_others(twinbed):
    out = twinbed.run("vnx/rtt", SHORT, "--wave", "--pcap").folder
    (out / "mine.pcap").touch()
    twinbed.call("run", "vnx/transfer", "--out", out, "--overwrite")
    assert {path.name for path in out.iterdir()} == {"result.json", "report.html", "mine.pcap"}


def test_a_waveform_that_does_not_fit_fails_the_run_and_leaves_no_stump(twinbed):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    command = [twinbed.binary, *SHORT_RUN, "--wave", "--out", twinbed.folder]
    assert subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, timeout=TIMEOUT).returncode == 1
    assert {path.name for path in twinbed.folder.iterdir()} == {"result.json", "rtt.csv"}
    assert "output-failed" in (twinbed.folder / "result.json").read_text()


def test_a_variable_cannot_be_set_on_a_result_where_it_has_no_effect(twinbed):
    earlier = twinbed.run("vnx/rtt", SHORT).folder / "result.json"
    assert "no effect" in twinbed.call("run", earlier, "--set", "packets=5", code=2).stderr


def test_validate_can_print_json(twinbed):
    figures = json.loads(twinbed.call("validate", "vnx/rtt-switch", "--json").stdout)
    assert [(figure["scenario"], figure["published"]) for figure in figures] == [("vnx/rtt-switch", 2.754e-6)]


@pytest.mark.parametrize("scenario, sizes", [("gpu/sgemm", "mnk"), ("gpu/matmul", "n")])
def test_ctrl_c_during_a_multiply_leaves_no_verdict_on_the_product(twinbed, scenario, sizes):
    out = twinbed.folder / "out"
    command = [twinbed.binary, "run", scenario, "--out", out, *(f"--set={size}=4096" for size in sizes)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not out.exists() and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT) == 130
        finally:
            process.kill()
    result = json.loads((out / "result.json").read_text())
    assert result["status"] == "interrupted"
    assert "result.correct" not in result["metrics"]
    assert result["findings"] == []
