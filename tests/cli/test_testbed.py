"""The whole testbed: every workload on it, the pipeline, and how a run explains itself."""

import json
import re

import frames as f
import pytest
from helpers import ROOT, SANITIZED

SMALL = {"n": 256}
LOADED = {**SMALL, "background": "on"}

# Each with the check that its own scenario makes.
WORKLOADS = {
    "rtt": ([{"vnx.rtt": {"packets": 300}}], {"packets.received": 300}),
    "throughput": ([{"vnx.throughput": {"packets": 300, "as": "stream"}}], {"stream.packets.received": 300}),
    "transfer": ([{"vnx.transfer": {"as": "transfer"}}], {"transfer.data.match": 1}),
    "dma": ([{"pcie.dma": {"transfers": 100}}], {}),
    "memcpy": ([{"gpu.memcpy": {"size": "1 MiB", "as": "copy"}}], {"copy.data.match": 1}),
    "sgemm": ([{"gpu.sgemm": {"m": 64, "n": 64, "k": 64, "as": "sgemm"}}], {"sgemm.result.correct": 1}),
    "receive": (
        [{"nic.receive": {"port": 7}}, {"traffic.send": {"to_port": 7, "packets": 200, "as": "udp"}}],
        {"delivered.packets": 200},
    ),
    "matmul": (["matmul.server", {"matmul.client": {"n": 60, "as": "matmul"}}], {"matmul.result.correct": 1}),
    "fio": ([{"nvme.fio": {"options": "size=1m direct=1 rw=write", "as": "fio"}}], {"fio.errors": 0}),
    "pcopybw": ([{"nvme.pcopybw": {"size": "1 MiB", "file_reads": 1, "file_writes": 1}}], {"data.match": 1}),
    "infer": ([{"mcu.infer": {"accelerator": "qvanilla"}}], {"exit_code": 0}),
    "vadd": (["aocl.vadd"], {"result.correct": 1}),
}
HARMLESS = {"rough-estimate", "check-dominates"}


@pytest.mark.parametrize("name", WORKLOADS)
def test_each_workload_runs_alone(twinbed, name):
    steps, expected = WORKLOADS[name]
    result = twinbed.play(steps, platform="testbed")
    assert result.json["metrics"] and {metric: result[metric] for metric in expected} == expected
    assert result.codes <= HARMLESS


def test_all_workloads_run_side_by_side_in_both_modes(twinbed):
    scenario = twinbed.scenario([{"parallel": [steps for steps, _ in WORKLOADS.values()]}], "testbed")
    result = twinbed.run(scenario)
    for _, expected in WORKLOADS.values():
        assert {metric: result[metric] for metric in expected} == expected
    assert result.codes <= HARMLESS
    assert SANITIZED or twinbed.run(scenario, None, "--exact").repeatable == result.repeatable


@pytest.mark.parametrize("n", [2, 19, 130])
def test_the_pipeline_completes_right_jobs(twinbed, n, revision):
    result = twinbed.run("testbed/pipeline", {"n": n, "jobs": 2, "revision": revision})
    assert (result["jobs.completed"], result["result.correct"]) == (2, 1)
    chunks = -(-n * n // 348)
    assert result.counters["w0.krnl_mm2s_1.packets"] == 2 * 2 * chunks
    assert result.counters["ssd.bytes_read"] == result.counters["ssd.bytes_written"] == 2 * -(-n * n // 1024) * 4096
    assert result.counters["serial.bytes_sent"] == 2 * (4 + 4 * min(64, n * n))
    assert result.codes <= HARMLESS


def test_the_product_does_not_pass_the_uplink_on_its_way_to_the_ssd(twinbed):
    counters, size = twinbed.run("testbed/pipeline", SMALL).counters, 4 * 256 * 256
    assert counters["ssd_slot.down.bytes"] > size > counters["uplink.down.bytes"]
    assert size < counters["uplink.up.bytes"] < 2 * size  # read back


def test_a_product_that_is_not_computed_fails_the_run(twinbed):
    result = twinbed.run("testbed/pipeline", {"n": 20, "gpu.compute": "off"}, code=1)
    assert result["result.correct"] == 0
    assert "400 of 400" in result.finding("wrong-result")["message"]


def test_an_mcu_that_cannot_keep_up_is_named(twinbed):
    result = twinbed.run("testbed/pipeline", {"n": 20, "mcu.clock": "1 MHz"}, code=1)
    assert result.status == "stalled"
    assert result.finding("serial-overrun")["where"] == "uart"


def legs(result):
    return {leg["stage"]: leg for leg in result.json["critical_path"]}


def whole(leg):
    return leg["service_s"] + leg["waiting_s"] + leg["rest_s"]


def test_the_critical_path_adds_up_and_its_service_is_bytes_over_rates(twinbed):
    result = twinbed.run("testbed/pipeline", {**SMALL, "jobs": 3})
    assert sum(map(whole, result.json["critical_path"])) == pytest.approx(result["job.time"])
    assert sum(leg["waiting_s"] for leg in result.json["critical_path"]) < 0.001 * result["job.time"]
    expected = {
        "load": ("w0", 2 * 189 * 1408 / 12e9),
        "store": ("ssd", 4 * 256 * 256 / 3.2e9),
        "on the MCU": ("serial", (4 + 4 * 64) * 10 / 12e6),
    }
    for stage, (where, seconds) in expected.items():
        assert (legs(result)[stage]["where"], legs(result)[stage]["service_s"]) == (where, pytest.approx(seconds, 0.01))


def test_load_lengthens_a_job_and_only_the_named_resource_is_worth_widening(twinbed):
    def job_time(settings):
        return twinbed.run("testbed/pipeline", {"n": 512, **settings})["job.time"]

    loaded = twinbed.run("testbed/pipeline", {"n": 512, "background": "on"})
    assert loaded["job.time"] > 1.3 * job_time({})
    assert (loaded.json["bottleneck"]["where"], loaded.json["bottleneck"]["resource"]) == ("uplink", "up")
    assert "uplink.up" in loaded.finding("job-held-up")["message"]
    assert loaded.frames["dropped"] == 0

    gain = loaded["job.time"] - job_time({"background": "on", "uplink.lanes": 16})
    assert 0.1 * loaded["job.time"] < gain < sum(leg["waiting_s"] for leg in loaded.json["critical_path"])
    assert (
        job_time({"background": "on", "tester_link.rate": "400 Gb/s", "w1.hbm_bandwidth": "50 GB/s"})
        == loaded["job.time"]
    )
    # The job does use this one, which is never its limit.
    assert job_time({"background": "on", "gpu.memory_bandwidth": "4000 GB/s"}) == pytest.approx(
        loaded["job.time"], 0.01
    )


@pytest.mark.parametrize("n", [128, 256])
def test_a_link_that_carries_little_of_a_job_and_delays_it_long_is_named(twinbed, n):
    loaded, widened = (
        twinbed.run("testbed/pipeline", {"n": n, "background": "on", **more}) for more in ({}, {"uplink_lanes": 16})
    )
    assert widened["job.time"] < 0.9 * loaded["job.time"]
    assert "uplink.up" in loaded.finding("job-held-up")["message"]


def test_a_pipeline_waits_for_an_mcu_that_another_step_has(twinbed):
    server = {"matmul.server": {"send": "none", "dialect": "v1", "chunk": 348}}
    steps = [server, {"parallel": [{"testbed.pipeline": {"n": 8}}, {"mcu.infer": {"as": "model"}}]}]
    result = twinbed.play(steps, platform="testbed")
    assert (result["result.correct"], result["model.exit_code"]) == (1, 0)
    assert result["job.time"] > result["model.time"]


def test_a_step_on_the_board_takes_a_prefix(twinbed):
    result = twinbed.play([{"aocl.vadd": {"as": "add"}}], platform="testbed")
    assert result["add.result.correct"] == 1 and result["add.kernel.time"] > 0


@pytest.mark.parametrize(
    ("narrowed", "stage", "where"),
    [
        ({"link.rate": "10 Gb/s"}, "stream", "link"),
        ({"nic_slot.lanes": 1}, "stream", "nic_slot"),
        ({"gpu.clock": "100 MHz"}, "multiply", "gpu"),
        ({"ssd_slot.lanes": 1}, "store", "ssd_slot"),
        ({"ssd.slow_die": 2, "ssd.slowdown": 5}, "read back", "ssd.die2"),
        ({"fpga_slot.lanes": 1}, "to the board", "fpga_slot"),
    ],
)
def test_what_is_narrowed_is_named_at_its_stage(twinbed, narrowed, stage, where):
    leg = legs(twinbed.run("testbed/pipeline", SMALL | narrowed))[stage]
    assert f"{leg['where']}.{leg['resource']}.".startswith(where + ".")


def test_a_loaded_run_repeats_from_its_result_and_in_exact_mode(twinbed):
    result = twinbed.run("testbed/pipeline", LOADED)
    assert twinbed.run("testbed/pipeline", LOADED, "--exact").repeatable == result.repeatable
    again = twinbed.run(result.folder / "result.json").repeatable
    assert again | {"scenario": "testbed/pipeline"} == result.repeatable


def test_waveform_timeline_and_captures_share_one_time_base(twinbed):
    result = twinbed.run("testbed/pipeline", {"n": 20}, "--wave", "--timeline", "--pcap")
    sent = next(record for record in f.recorded(result, link="w0_link") if len(record.data) == 1450)
    events = json.loads((result.folder / "timeline.json").read_text())["traceEvents"]
    begin, end = (event["ts"] * 1000 for event in events if event.get("name") == "stream" and "ts" in event)
    assert begin < sent.ns < end

    wave = (result.folder / "wave.vcd").read_text()
    assert "$timescale 1ps" in " ".join(wave.split()).replace("1 ps", "1ps")
    instants = {int(time) for time in re.findall(r"^#(\d+)$", wave, re.MULTILINE)}
    assert {round(begin * 1000), round(end * 1000)} <= instants
    assert "pipeline.job" in (result.folder / "wave.gtkw").read_text()


LESSONS = {
    "bit-errors": {"bit-errors", "bad-fcs", "job-timeout"},
    "flapping-link": {"address-forgotten", "no-socket-match", "job-timeout"},
    "lost-frames": {"link-loss", "job-timeout"},
    "narrow-slot": set(),
    "read-errors": {"media-error", "job-lost"},
    "reordering": {"reordered"},
    "throttled-gpu": set(),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "scenarios/testbed/faults").iterdir()))
def test_each_lesson_shows_its_failure(twinbed, name):
    assert twinbed.run(f"testbed/faults/{name}").codes - HARMLESS == LESSONS[name]


def test_a_pipeline_that_cannot_work_is_refused(twinbed):
    def refusal(steps):
        return twinbed.call("check", twinbed.scenario(steps, "testbed"), code=2).stderr

    assert "send: none" in refusal(["testbed.pipeline"])
    assert "347 floats" in refusal([{"matmul.server": {"send": "none"}}, "testbed.pipeline"])
