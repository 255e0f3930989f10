"""The timeline of hosts, PCIe, NICs and GPUs, read as Perfetto reads it."""

import json
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import pytest
from helpers import tool
from pytest import approx
from test_gpu import CALL, LAUNCH, OVERHEAD, RATE, copy, sgemm, sgemm_time
from test_traces import read_vcd

MATMUL = {"n": 64, "queues": 2, "flows": 2}
RX = {"packets": 200, "queues": 2, "flows": 8}
SERVER_LINKS = {f"{link}.{way}.busy" for link in ("uplink", "nic_slot") for way in ("up", "down")}


class Slice(NamedTuple):
    name: str
    start: float
    end: float

    @property
    def duration(self):
        return self.end - self.start


class Timeline:
    """The slices and the levels of each track, in seconds. Whatever the test is about, they must be well formed."""

    def __init__(self, result):
        self.slices, self.levels = defaultdict(list), defaultdict(list)
        processes, threads, opened, latest = {}, {}, {}, {}
        for event in json.loads((result.folder / "timeline.json").read_text())["traceEvents"]:
            thread = (event["pid"], event["tid"])
            if event["name"] == "process_name":
                processes[event["pid"]] = event["args"]["name"]
            elif event["name"] == "thread_name":
                threads[thread] = f"{processes[event['pid']]}.{event['args']['name']}"
            else:
                time = event["ts"] / 1e6
                assert latest.get(thread, 0) <= time <= result.json["simulated_time_s"] + 1e-12, event
                latest[thread] = time
                if event["ph"] == "C":
                    self.levels[f"{processes[event['pid']]}.{event['name']}"].append(event["args"]["value"])
                elif event["ph"] == "B":
                    assert thread not in opened, event
                    opened[thread] = (event["name"], time)
                else:
                    name, start = opened.pop(thread)
                    assert (event["ph"], event["name"]) == ("E", name)
                    self.slices[threads[thread]].append(Slice(name, start, time))
        assert not opened
        assert len(set(threads.values())) == len(threads)
        self.tracks = {*self.slices, *self.levels}

    def named(self, track, name):
        return [one for one in self.slices[track] if one.name == name]

    def busy(self, track):
        return sum(one.duration for one in self.slices[track])


@pytest.mark.parametrize(
    ("scenario", "settings", "tracks"),
    [
        ("gpu/memcpy", {}, {"gpu_slot.up.busy", "gpu_slot.down.busy", "gpu.stream.memcpy", "host.thread.memcpy"}),
        ("nic/rx", RX, {*SERVER_LINKS, "nic.rx0.level", "nic.rx1.level", "host.thread.nic_rx0", "host.thread.nic_rx1"}),
        ("nic/rx", {**RX, "consumer": "gpu"}, {"gpu_slot.down.busy", "gpu.nic_rx0.block", "gpu.nic_rx1.block"}),
        ("gpu/matmul", MATMUL, {*SERVER_LINKS, "link.a_to_b.busy", "link.b_to_a.busy", "host.thread.server"}),
        ("gpu/matmul", {**MATMUL, "jobs": 3}, {"gpu.stream.server_receive", "gpu.stream.server_compute"}),
        ("gpu/matmul", {**MATMUL, "send": "cpu"}, {"nic.rx0.level", "nic.rx1.level", "nic.tx0.level"}),
        ("pcie/dma", {"op": "both", "transfers": 50}, {"slot.up.busy", "slot.down.busy"}),
    ],
)
def test_links_queues_streams_and_threads_have_tracks_in_both_modes(twinbed, scenario, settings, tracks):
    default, exact = (twinbed.run(scenario, settings, "--timeline", *mode) for mode in ([], ["--exact"]))
    timeline = Timeline(default)
    assert timeline.tracks >= tracks
    assert timeline.slices == Timeline(exact).slices
    assert default.repeatable == twinbed.run(scenario, settings).repeatable, "tracing changed the result"


def test_a_stalled_run_shows_who_waits_until_the_end(twinbed):
    result = twinbed.run("gpu/matmul", {"n": 120, "server": "original", "withhold": 3}, "--timeline", code=1)
    assert result.status == "stalled"
    timeline = Timeline(result)
    for track in ("host.thread.server", "gpu.stream.server_receive"):
        assert timeline.slices[track][-1].end == approx(result.json["simulated_time_s"], abs=1e-12)


def test_the_slices_of_copies_add_up_to_their_metrics(twinbed):
    size = 2**20
    result = twinbed.run("gpu/memcpy", {"gpu": "a100-pcie", "size": size}, "--timeline")
    timeline = Timeline(result)
    alone, *queued = timeline.named("gpu.stream.memcpy", "copy to GPU")
    assert len(queued) == 100
    assert alone.start == approx(CALL + OVERHEAD["h2d"])
    assert timeline.named("host.thread.memcpy", "synchronize")[0].end == approx(result["copy.latency"])
    assert queued[-1].end - result["copy.latency"] == approx(100 * size / result["copy.bandwidth"])
    assert timeline.busy("gpu_slot.down.busy") == approx(101 * size / RATE["h2d"], rel=1e-4)
    assert timeline.busy("host.core0.busy") == approx(101 * CALL)


def test_parallel_steps_have_a_thread_and_a_stream_each(twinbed):
    steps = [{"parallel": [copy("a"), copy("b", "d2h"), sgemm("c", 4096, 4096, 4096)]}]
    timeline = Timeline(twinbed.play(steps, {"gpu.compute": "off"}, "--timeline", platform="gpu-host"))
    streams = [slices for track, slices in timeline.slices.items() if track.startswith("gpu.stream.")]
    contents = sorted((slices[0].name, len(slices)) for slices in streams)
    assert contents == [("copy from GPU", 11), ("copy to GPU", 11), ("sgemm", 1)]
    assert sum(track.startswith("host.thread.") for track in timeline.tracks) == 3
    (kernel,) = timeline.slices["gpu.stream.sgemm"]
    assert (kernel.start, kernel.duration) == approx((CALL + LAUNCH, sgemm_time(4096, 4096, 4096)))


def test_the_slices_of_a_job_add_up_to_its_time(twinbed):
    result = twinbed.run("gpu/matmul", MATMUL, "--timeline")
    timeline = Timeline(result)
    (job,) = (track for track in timeline.slices if track.endswith(".job"))
    assert timeline.busy(job) == approx(result["job.time"], rel=1e-3)
    (multiply,) = timeline.named("gpu.stream.server_compute", "sgemm")
    assert multiply.duration == approx(sgemm_time(64, 64, 64), rel=1e-4)
    assert timeline.slices["link.a_to_b.busy"][-1].end < multiply.start
    assert multiply.end < timeline.slices["link.b_to_a.busy"][0].start


def test_a_queues_level_rises_to_its_size_under_a_slow_consumer(twinbed):
    result = twinbed.run("nic/rx", {"packets": 300, "ring": 64, "cost": "10 us"}, "--timeline")
    timeline = Timeline(result)
    assert (max(timeline.levels["nic.rx0.level"]), timeline.levels["nic.rx0.level"][-1]) == (64, 0)
    assert timeline.busy("host.thread.nic_rx0") == approx(result["delivered.packets"] * 10e-6, rel=0.01)


def test_a_window_cuts_the_slices_that_cross_its_ends(twinbed):
    options = ["--timeline", "--window", "2ms..3ms", "--signals", "gpu.stream"]
    timeline = Timeline(twinbed.run("gpu/sgemm", {"compute": "off"}, *options))
    assert timeline.slices == {"gpu.stream.sgemm": [("sgemm", approx(2e-3), approx(3e-3))]}


def test_the_waveform_has_the_same_labels_and_gtkwave_reads_them(twinbed):
    result = twinbed.run("gpu/matmul", MATMUL, "--timeline", "--wave")
    folder, timeline = result.folder, Timeline(result)
    tool("vcd2fst", folder / "wave.vcd", folder / "wave.fst")
    idle = "z" * 128
    (folder / "back.vcd").write_text(tool("fst2vcd", folder / "wave.fst").replace(idle, "0"))
    signals = read_vcd(folder / "back.vcd")
    for track, labels in (("gpu.stream.server_compute", {"sgemm", "send"}), ("host.thread.server", {"launch", "poll"})):
        changes = [(time, (value or 0).to_bytes(16, "big").decode().strip("\0 ")) for time, value in signals[track]]
        changes += [(round(result.json["simulated_time_s"] * 1e12), "")]
        assert {label for _, label in changes} >= labels
        for label in labels:
            shown = sum(end - start for (start, text), (end, _) in pairwise(changes) if text == label)
            assert shown / 1e12 == approx(sum(one.duration for one in timeline.named(track, label)))
