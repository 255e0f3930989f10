"""The capture player: what it reads, when it sends, and what it refuses."""

import gzip
import random
import struct

import frames as f
import pytest
from helpers import CONSUMER, read, start, wait, write
from pytest import approx

EPOCH = 1_700_000_000 * 10**9 + 999_990_000  # ns, just before a whole second
FRAMES = [f.udp_frame(random.Random(size).randbytes(size)) for size in (18, 19, 1472, 301, 64)]
TIMES = [0, 3000, 4000, 25_000, 2_000_025_000]
RECORDS = [f.Record(EPOCH + ns, frame) for ns, frame in zip(TIMES, FRAMES, strict=True)]


def played(twinbed, content, **settings):
    """The result, and what was on the cable."""
    result = twinbed.play(["nic.receive", f.play(twinbed, content, **settings)], {}, "--pcap", platform="gpu-server")
    return result, f.recorded(result)


def data(records):
    return [record.data for record in records]


def slot(frame, gigabits=100):
    return 8 * (len(frame) + 24) / gigabits


@pytest.mark.parametrize("nanoseconds", [True, False])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("writer", [f.pcap, f.pcapng])
def test_each_format_is_played_with_its_bytes_and_times(twinbed, writer, order, nanoseconds):
    result, sent = played(twinbed, writer(RECORDS, order, nanoseconds))
    assert data(sent) == FRAMES
    assert f.gaps(sent) == approx(f.gaps(RECORDS), abs=1)
    assert result["delivered.packets"] == 5
    assert not result.codes


@pytest.mark.parametrize("writer", [f.pcap, f.pcapng])
def test_nanoseconds_are_kept(twinbed, writer):
    _, sent = played(twinbed, writer(f.spaced(FRAMES, 1234, EPOCH)))
    assert f.gaps(sent) == approx([1234] * 4, abs=1)


@pytest.mark.parametrize(("settings", "gigabits"), [({}, 100), ({"rate": "10 Gb/s"}, 10)])
def test_at_line_rate_the_times_are_ignored(twinbed, settings, gigabits):
    result, sent = played(twinbed, RECORDS, timing="line-rate", **settings)
    assert f.gaps(sent) == approx([slot(frame, gigabits) for frame in FRAMES[:-1]], abs=1)
    assert result["delivered.packets"] == 5


def test_a_file_cannot_go_faster_than_the_line(twinbed):
    result, sent = played(twinbed, f.spaced([FRAMES[2]] * 20, gap=10))
    assert f.gaps(sent) == approx([slot(FRAMES[2])] * 19, abs=1)
    assert result["offered.rate"] == approx(100e9)


def test_a_time_that_goes_back_keeps_the_order_of_the_file(twinbed):
    times = [0, 5000, 2000, -3 * 10**9, 9000]
    _, sent = played(twinbed, [f.Record(EPOCH + ns, frame) for ns, frame in zip(times, FRAMES, strict=True)])
    assert data(sent) == FRAMES
    third = 5000 + slot(FRAMES[1])
    assert [one.ns - sent[0].ns for one in sent] == approx([0, 5000, third, third + slot(FRAMES[2]), 9000], abs=1)


def test_a_first_time_that_is_a_fraction_too_late(twinbed):
    _, sent = played(twinbed, [f.Record(ns, FRAMES[0]) for ns in (900_000_000, 100, 900_001_000)])
    assert [one.ns - sent[0].ns for one in sent] == approx([0, slot(FRAMES[0]), 1000], abs=1)


@pytest.mark.parametrize("writer", [f.pcap, f.pcapng])
def test_what_a_snaplen_cut_off_is_sent_as_zeros(twinbed, writer):
    _, sent = played(twinbed, writer([f.Record(0, frame[:64], len(frame)) for frame in FRAMES]))
    assert data(sent) == [frame[:64].ljust(len(frame), b"\0") for frame in FRAMES]


def test_short_frames_are_padded(twinbed):
    frames = [FRAMES[2], *(FRAMES[2][:size] for size in (59, 42, 14, 1, 0))]
    result, sent = played(twinbed, f.spaced(frames))
    assert data(sent) == [f.padded(frame) for frame in frames]
    assert result.counters["nic.rx_undersize_pkts_phy"] == 0


def test_a_segment_that_the_capturing_host_had_merged_is_oversize(twinbed):
    result, _ = played(twinbed, f.spaced([FRAMES[0], f.udp_frame(bytes(60000)), FRAMES[0]]))
    assert (result["delivered.packets"], result.counters["nic.rx_oversize_pkts_phy"]) == (2, 1)
    assert "nic.mtu" in result.finding("oversize-frame")["message"]


LINK_HEADERS = {
    113: lambda kind: struct.pack(">HHH8sH", 0, 1, 6, f.TESTER_MAC, kind),  # Linux cooked
    276: lambda kind: struct.pack(">HHIHBB8s", kind, 0, 2, 1, 0, 6, f.TESTER_MAC),  # its second version
    0: lambda kind: struct.pack("<I", 2 if kind == f.IPV4 else 30),  # BSD's loopback
    101: lambda kind: b"",  # raw IP
}


@pytest.mark.parametrize("link", LINK_HEADERS)
def test_other_link_types_get_an_ethernet_header(twinbed, link):
    packets = {f.IPV4: f.ipv4(f.udp(bytes(99))), f.IPV6: f.ipv6(f.udp(), "2001:db8::1", "2001:db8::2")}
    records = f.spaced(LINK_HEADERS[link](kind) + packet for kind, packet in packets.items())
    result, sent = played(twinbed, f.pcap(records, link=link))
    expected = [f.ethernet(packet, kind) for kind, packet in packets.items()]
    assert [(frame[:6], frame[12:]) for frame in data(sent)] == [(frame[:6], frame[12:]) for frame in expected]
    assert result["delivered.packets"] == 2


@pytest.mark.parametrize("missing", [1, 60, len(FRAMES[4]) + 10])
@pytest.mark.parametrize("writer", [f.pcap, f.pcapng])
def test_a_file_that_is_cut_short_is_played_as_far_as_it_goes(twinbed, writer, missing):
    result, sent = played(twinbed, writer(RECORDS)[:-missing])
    assert data(sent) == FRAMES[:4]
    assert "packet 5" in result.finding("capture-cut-short")["message"]


BAD_FILES = {
    "empty": (b"", "pcap or pcapng"),
    "garbage": (random.Random(1).randbytes(500), "pcap or pcapng"),
    "compressed": (gzip.compress(f.pcap(RECORDS)), "uncompressed"),
    "no-packets": (f.pcapng([]), "no whole packet"),
    "half-a-packet": (f.pcap(RECORDS)[:50], "no whole packet"),
    "wifi": (f.pcap(RECORDS, link=105), "802.11"),
    "huge-packet": (f.pcap([RECORDS[0], f.Record(0, FRAMES[0], 2**32 - 1)]), "packet 2"),
    "damaged-record": (f.pcap(RECORDS[:1]) + b"\xff" * 100, "packet 2"),
    "a-year-long": (f.pcap(f.spaced(FRAMES[:2], 365 * 86400 * 10**9)), "line-rate"),
    "missing": (None, "No such file"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_before_anything_runs(twinbed, name):
    content, words = BAD_FILES[name]
    if content is not None:
        (twinbed.folder / "bad.pcap").write_bytes(content)
    message = twinbed.call("run", "nic/rx", "--set", "pcap=bad.pcap", code=2).stderr
    assert "bad.pcap" in message
    assert words in message
    assert not (twinbed.folder / "out").exists()


@pytest.mark.parametrize("writer", [f.pcap, f.pcapng])
def test_a_damaged_file_is_played_or_refused(twinbed, writer):
    rng, codes = random.Random(3), set()
    for number in range(12):
        content = bytearray(writer(f.spaced([FRAMES[0]] * 3, 1000)))
        for _ in range(4):
            content[rng.randrange(len(content))] = rng.choice([0, 0x7F, 0xFF])
        (twinbed.folder / f"{number}.pcap").write_bytes(content)
        codes.add(twinbed.call("run", "nic/rx", "--set", f"pcap={number}.pcap", code=(0, 2)).returncode)
    assert codes == {0, 2}


def test_a_path_is_relative_to_the_scenario(twinbed):
    folder = twinbed.folder / "elsewhere"
    folder.mkdir()
    (folder / "mine.pcap").write_bytes(f.pcap(RECORDS))
    (folder / "mine.yaml").write_text("twinbed: 1\nextends: nic/rx\nvars: {pcap: mine.pcap}\n")
    assert twinbed.run(folder / "mine.yaml")["delivered.packets"] == 5


def test_the_player_feeds_an_alveo_card_through_a_switch(twinbed):
    card = {"model": "alveo", "design": "vnx-benchmark"}
    platform = {
        "components": {"tester": {"model": "ethernet.tester"}, "switch": {"model": "ethernet.switch"}, "w0": card},
        "links": {
            "near": {"between": ["tester.port", "switch.port0"]},
            "far": {"between": ["switch.port1", "w0.qsfp1"]},
        },
    }
    socket = {"theirIP": f.TESTER_IP, "theirPort": 40000, "myPort": 2574, "valid": 1}
    network, generator = "w0.networklayer_1", "w0.traffic_generator_1_0"
    steps = [
        write(network, ip_address=f.NIC_IP, mac_address=f.NIC_MAC.hex(":")),
        write(network, **{f"udp_{name}_offset[0]": value for name, value in socket.items()}),
        start(generator, CONSUMER),
        wait(),
        f.play(twinbed, f.spaced([f.udp_frame(bytes(640))] * 30, 1000)),
        wait(),
        read(f"{network}.udp_in_packets", "packets"),
        read(f"{generator}.in_traffic_bytes", "bytes"),
    ]
    result = twinbed.play(steps, platform=platform)
    assert (result["packets"], result["bytes"]) == (30, 30 * 640)
    assert result.counters["switch.port1.tx_frames"] == 30


def test_a_recording_of_the_twin_plays_back_the_same(twinbed):
    first = twinbed.run("nic/rx", {"packets": 200, "size": 333, "flows": 7, "queues": 4, "rate": "7Gb/s"}, "--pcap")
    again = twinbed.run("nic/rx", {"pcap": first.folder / "link.pcap", "queues": 4}, "--pcap")
    assert data(f.recorded(again)) == data(f.recorded(first))
    assert f.gaps(f.recorded(again)) == approx([8 * 353 / 7] * 199, abs=1.5)
    assert again.counters == first.counters
