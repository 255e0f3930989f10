"""Waveforms, captures, timelines and samples, read back as their viewers read them."""

import json
import re
import statistics
from collections import Counter
from itertools import pairwise

import pytest
from helpers import HEADERS, WIRE_OVERHEAD, tool
from pytest import approx

SHORT = {"packets": 100}
SENT_ID = "w0.traffic_generator_1_2.sent_id"


def read_vcd(path):
    """Each signal's changes as (picoseconds, value), with None for an unknown value."""
    scopes, signals, by_code, now = [], {}, {}, 0
    for line in path.read_text().splitlines():
        match line.split():
            case ["$scope", _, name, "$end"]:
                scopes.append(name)
            case ["$upscope", "$end"]:
                scopes.pop()
            case ["$var", _, _, code, name, *_]:
                signals[".".join([*scopes, name])] = by_code.setdefault(code, [])
            case [word] if word[0] == "#":
                assert int(word[1:]) >= now
                now = int(word[1:])
            case [word, code] if word[0] == "b":
                by_code[code].append((now, None if "x" in word else int(word[1:], 2)))
            case [word] if word[0] in "01x" and word != "1ps":
                by_code[word[1:]].append((now, None if word[0] == "x" else int(word[0])))
    return signals


def tshark(result, wanted, *fields):
    options = ["-n", "-o", "ip.check_checksum:TRUE", "-Y", wanted, "-T", "fields", *(f"-e{name}" for name in fields)]
    return [tuple(row.split("\t")) for row in tool("tshark", "-r", result.folder / "link.pcap", *options).splitlines()]


def test_captured_frames_have_the_headers_of_vnx(twinbed):
    fields = {
        "eth.src": "00:0a:35:02:9d:05",
        "eth.dst": "00:0a:35:02:9d:0a",
        "frame.len": str(18 + HEADERS),
        "ip.dst": "192.168.0.10",
        "ip.id": "0x0000",
        "ip.ttl": "64",
        "ip.checksum.status": "1",
        "udp.srcport": "62177",
        "udp.dstport": "60512",
        "udp.length": "26",
        "udp.checksum": "0x0000",
    }
    rows = tshark(twinbed.run("vnx/rtt", SHORT, "--pcap"), "ip.src == 192.168.0.5", *fields, "udp.payload")
    assert [row[:-1] for row in rows] == [tuple(fields.values())] * 100
    for n, row in enumerate(rows):
        assert bytes.fromhex(row[-1]) == b"".join(value.to_bytes(5, "little") for value in (n, 51 * n, 100)) + bytes(3)


def test_an_arp_scan_asks_for_the_whole_subnet(twinbed):
    wanted = 'arp.opcode == 1 && arp.src.proto_ipv4 == 192.168.0.5 && frame.len == 60 && frame[48:6] == "COFFEE"'
    rows = tshark(twinbed.run("vnx/rtt", SHORT, "--pcap"), wanted, "eth.dst", "arp.dst.proto_ipv4")
    assert rows == [("ff:ff:ff:ff:ff:ff", f"192.168.0.{n}") for n in range(256)]


def test_capture_times_resolve_nanoseconds(twinbed):
    rows = tshark(twinbed.run("vnx/throughput", SHORT, "--pcap"), "udp", "frame.time_epoch")
    gaps = [float(later) - float(earlier) for (earlier,), (later,) in pairwise(rows)]
    assert gaps == [approx(8 * (1408 + WIRE_OVERHEAD) / 100e9, abs=1.01e-9)] * 99


def test_each_link_has_its_own_capture(twinbed):
    for options, files in (([], {"link.pcap", "link1.pcap"}), (["--signals", "link1*"], {"link1.pcap"})):
        folder = twinbed.run("vnx/rtt-switch", SHORT, "--pcap", *options).folder
        assert {path.name for path in folder.glob("*.pcap")} == files


def test_the_waveform_shows_each_packet_at_its_cycle(twinbed):
    result = twinbed.run("vnx/rtt", {**SHORT, "clock": "250MHz"}, "--wave")
    signals = read_vcd(result.folder / "wave.vcd")
    sent = [(time, number) for time, number in signals[SENT_ID] if number]
    assert [number for _, number in sent] == list(range(1, 100))
    assert {later - earlier for (earlier, _), (later, _) in pairwise(sent)} == {51 * 4000}
    assert {cycles for _, cycles in signals["w0.collector_1_2.rtt"] if cycles} == set(result.samples())


def test_gtkwave_can_read_the_waveform(twinbed):
    folder = twinbed.run("vnx/rtt", SHORT, "--wave").folder
    tool("vcd2fst", folder / "wave.vcd", folder / "wave.fst")
    tool("fst2vcd", "-o", folder / "back.vcd", folder / "wave.fst")
    assert read_vcd(folder / "back.vcd")[SENT_ID] == read_vcd(folder / "wave.vcd")[SENT_ID]


@pytest.mark.parametrize(
    ("scenario", "settings", "options"),
    [
        ("vnx/rtt", SHORT, []),
        ("vnx/rtt", SHORT, ["--signals", "w1.*"]),
        ("vnx/transfer", {}, []),
        ("vnx/shared-switch", SHORT, []),
    ],
)
def test_the_saved_view_names_only_signals_that_exist(twinbed, scenario, settings, options):
    folder = twinbed.run(scenario, settings, "--wave", *options).folder
    shown = set(re.findall(r"^\+\{\S+\} ([\w.]+)", (folder / "wave.gtkw").read_text(), re.MULTILINE))
    assert shown
    assert shown <= set(read_vcd(folder / "wave.vcd"))


def test_signals_limits_the_waveform(twinbed):
    signals = read_vcd(twinbed.run("vnx/rtt", SHORT, "--wave", "--signals", "link.*").folder / "wave.vcd")
    assert {name.split(".")[0] for name in signals} == {"link"}


def test_the_timeline_closes_every_span_that_it_opens(twinbed):
    result = twinbed.run("vnx/rtt", SHORT, "--timeline")
    events = json.loads((result.folder / "timeline.json").read_text())["traceEvents"]
    processes = {event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert processes == {"w0", "w1", "link", "w0_slot", "w0_host"}, "only w0 has a buffer that is read back"
    depth = Counter()
    for event in events:
        if event["ph"] in "BE":
            depth[event["tid"]] += 1 if event["ph"] == "B" else -1
            assert depth[event["tid"]] in (0, 1)
            assert event["ts"] <= result.json["simulated_time_s"] * 1e6 + 1e-6
    assert set(depth.values()) == {0}


def test_the_window_limits_all_three_traces(twinbed):
    result = twinbed.run("vnx/rtt", {"packets": 1000}, "--wave", "--pcap", "--timeline", "--window", "100us..110us")
    events = json.loads((result.folder / "timeline.json").read_text())["traceEvents"]
    microseconds = [
        [event["ts"] for event in events if "ts" in event],
        [time / 1e6 for time, _ in read_vcd(result.folder / "wave.vcd")[SENT_ID]],
        [float(time) * 1e6 for (time,) in tshark(result, "frame", "frame.time_epoch")],
    ]
    for times in microseconds:
        assert 100 <= min(times) < 100.2
        assert 109.8 < max(times) <= 110


def test_the_samples_agree_with_the_metrics(twinbed):
    result = twinbed.run("vnx/rtt", {"packets": 3000})
    samples = result.samples()
    assert len(samples) == 3000
    summaries = {"mean": statistics.fmean, "std": statistics.pstdev, "min": min, "max": max, "mode": statistics.mode}
    for name, summarise in summaries.items():
        assert result[f"rtt.cycles.{name}"] == approx(summarise(samples))
    header, first, *_ = (result.folder / "rtt.csv").read_text().splitlines()
    assert header == "sample,cycles,ns"
    assert float(first.split(",")[2]) == approx(samples[0] / 0.292, abs=0.001)
