"""The traffic generator, the collector, mm2s and s2mm, and the FIFOs between them and the line."""

import struct

import pytest
from helpers import (
    BEAT,
    CONNECT,
    CONSUMER,
    DONE,
    FAR,
    IDLE,
    LATENCY,
    LOOPBACK,
    NEAR,
    PRODUCER,
    START,
    buffer,
    expect,
    read,
    reads,
    start,
    until_idle,
    wait,
    write,
)
from pytest import approx

COLLECTOR = "w0.collector_1_0"
MM2S = "w0.krnl_mm2s_1"
S2MM = "w1.krnl_s2mm_1"
BASIC = {"design": "vnx-basic"}
GENERATOR_TO_S2MM = {"extends": "alveo-pair", "components": {"w1": BASIC}}
UDP_FIFO = {2021: 512, 2025: 256}  # beats, in each direction


def latency_run(packets, gap=200):
    """Starts a measurement into the buffer `samples`, which holds random bytes."""
    steps = [buffer("samples", "w0", 8192, "random"), start(FAR, LOOPBACK), write(COLLECTOR, out="samples", CTRL=START)]
    return [*steps, start(NEAR, LATENCY, packets, beats=9, gap=gap)]


@pytest.mark.parametrize(("beats", "gap"), [(1, 10), (8, 30), (23, 65535), (4, 65536 + 20)])
def test_a_producer_takes_beats_plus_the_low_16_bits_of_the_gap(twinbed, beats, gap):
    steps = [CONNECT, start(NEAR, PRODUCER, 20, beats, gap), until_idle(NEAR)]
    steps += [expect(f"{NEAR}.0x34", 19 * (beats + gap % 65536) + beats), expect(f"{NEAR}.0x3c", 20 * beats * BEAT)]
    steps += [expect(f"{NEAR}.0x44", 20), expect(f"{NEAR}.0x24", gap), wait()]
    steps += [expect(f"{FAR}.0x54", 20 * beats * BEAT), expect(f"{FAR}.0x5c", 20)]
    assert twinbed.play(steps).codes == ({"gap-too-long"} if gap > 65535 else set())


def test_latency_packets_have_18_bytes_and_one_record_each(twinbed):
    steps = [CONNECT, *latency_run(20, gap=30), until_idle(COLLECTOR)]
    wanted = {"out_traffic_cycles": 19 * 31 + 1, "out_traffic_bytes": 20 * 18, "in_traffic_bytes": 20 * 18}
    wanted |= {"0x6c": 21 * 16, "0x74": 21}  # the end marker is a record too
    steps += [expect(f"{NEAR}.{register}", value) for register, value in wanted.items()]
    twinbed.play([*steps, expect(f"{COLLECTOR}.0x28", 20)])


def test_ctrl_shows_start_then_done_once_then_idle(twinbed):
    steps = [CONNECT, start(NEAR, PRODUCER, 10, gap=1000), expect(f"{NEAR}.CTRL", START)]
    steps += [expect(f"{NEAR}.debug_fsms", 3), wait("100 us")]
    twinbed.play([*steps, expect(f"{NEAR}.CTRL", DONE | IDLE), expect(f"{NEAR}.CTRL", IDLE)])


def test_a_start_while_busy_is_ignored(twinbed):
    steps = [CONNECT, start(NEAR, PRODUCER, 10, gap=1000), start(NEAR, PRODUCER, 50), wait("100 us")]
    assert twinbed.play([*steps, expect(f"{NEAR}.out_traffic_packets", 10)]).codes == {"kernel-busy"}


def test_probes_count_on_until_they_are_cleared(twinbed):
    burst = [start(NEAR, PRODUCER, 10), wait()]
    steps = [CONNECT, start(FAR, CONSUMER), *burst, expect(f"{FAR}.CTRL.AP_IDLE", 1), *burst]
    steps += [expect(f"{FAR}.in_traffic_packets", 20), write(FAR, debug_reset=1), expect(f"{FAR}.debug_reset", 0)]
    twinbed.play([*steps, *(expect(f"{FAR}.in_traffic_{part}", 0) for part in ("cycles", "bytes", "packets"))])


def test_a_consumer_gives_up_after_150_million_cycles(twinbed):
    steps = [CONNECT, start(FAR, CONSUMER), start(NEAR, PRODUCER, 100, gap=1000), wait()]
    result = twinbed.play([*steps, write(NEAR, reset_fsm=1), until_idle(FAR)], {"clock": "250MHz"})
    assert result.json["simulated_time_s"] == approx(150e6 / 250e6, abs=1e-3)
    assert "receive-timeout" in result.codes


def test_dest_id_is_used_live(twinbed):
    steps = [CONNECT, {CONNECT: {"near_socket": 1, "far_socket": 1}}, start(NEAR, PRODUCER, 20, gap=3000)]
    steps += [wait("95 us"), write(NEAR, dest_id=1), wait("200 us")]
    twinbed.play([*steps, *(expect(f"w1.traffic_generator_1_{k}.in_traffic_packets", 10) for k in (0, 1))])


def test_loopback_reflects_until_another_mode_starts(twinbed):
    burst = [start(NEAR, PRODUCER, 10), wait()]
    returned = f"{NEAR}.in_traffic_packets"
    steps = [CONNECT, start(FAR, LOOPBACK), *burst, expect(returned, 10), expect(f"{FAR}.CTRL.AP_IDLE", 0)]
    steps += [write(FAR, reset_fsm=1), write(FAR, reset_fsm=0), *burst, expect(returned, 20)]
    twinbed.play([*steps, start(FAR, CONSUMER), *burst, expect(returned, 20)])


@pytest.mark.parametrize("packets", [16, 20, 1024 + 20])
def test_the_collector_rounds_its_last_write_up_to_16_samples(twinbed, packets):
    def contents(*steps):
        result = twinbed.play([*steps, {"save": "samples"}])
        return struct.unpack("<2048I", result.saved("samples"))

    before = contents(buffer("samples", "w0", 8192, "random"))
    after = contents(CONNECT, *latency_run(packets), until_idle(COLLECTOR))
    written = -(-packets // 16) * 16
    assert all(315 <= cycles <= 330 for cycles in after[:packets])
    assert all(new != old for new, old in zip(after[packets:written], before[packets:written], strict=True))
    assert after[written:] == before[written:]
    if packets > 1024:
        assert all(315 <= cycles <= 330 for cycles in after[packets:written])  # stale samples


def test_a_reply_that_meets_a_flush_is_recorded_twice(twinbed):
    result = twinbed.play([CONNECT, *latency_run(1100, gap=50), until_idle(COLLECTOR), read(f"{COLLECTOR}.0x28", "n")])
    assert result["n"] == 1100 + 1


def test_lost_packets_leave_fewer_samples(twinbed):
    fault = {"at": "100 us", "for": "20 us", "target": "link", "loss": 1}
    result = twinbed.play([{"vnx.rtt": {"packets": 1000}}], faults=[fault])
    assert result.dropped("link-loss") > 100
    assert len(result.samples()) == result["packets.received"] == 1000 - result.dropped("link-loss")


@pytest.mark.parametrize("size", [64, 1408, 1408 + 64, 140_800, 1 << 20])
def test_a_transfer_arrives_whole_in_packets_of_1408_bytes(twinbed, revision, size):
    result = twinbed.run("vnx/transfer", {"size": size, "revision": revision})
    assert (result["data.match"], result["bytes.received"]) == (1, size)
    assert result.counters[f"{MM2S}.packets"] == -(-size // 1408)
    assert min(result["cycles.sent"], result["cycles.received"]) >= size // BEAT


def test_a_file_crosses_the_link_by_raw_offsets(twinbed):
    data = bytes(n * n % 251 for n in range(3000))
    (twinbed.folder / "data.bin").write_bytes(data)
    steps = [{CONNECT: {"near_socket": 5, "far_socket": 9}}, {"buffer": {"name": "source", "file": "data.bin"}}]
    steps += [buffer("target", "w1", 3000), write(S2MM, out="target", **{"0x1c": 3000, "0x0": START})]
    steps += [write(MM2S, in_r="source", **{"0x1c": 3000, "0x24": 5, "0x0": START}), until_idle(S2MM)]
    result = twinbed.play([*steps, {"save": "target"}], BASIC)
    assert result.saved("target") == data[: 46 * BEAT] + bytes(3000 - 46 * BEAT)


def test_s2mm_gives_a_short_beat_64_bytes(twinbed):
    steps = [CONNECT, buffer("target", "w1", 3 * BEAT), write(S2MM, out="target", size=3 * BEAT, CTRL=START)]
    steps += [start(NEAR, LATENCY, 3, gap=99), until_idle(S2MM), {"save": "target"}]
    data = twinbed.play(steps, platform=GENERATOR_TO_S2MM).saved("target")
    for n in range(3):
        fields = [int.from_bytes(data[n * BEAT + at :][:5], "little") for at in (0, 5, 10)]
        assert fields == [n, 100 * n, 3]  # id, timestamp and number of packets


def test_s2mm_waits_for_ever_for_missing_data(twinbed):
    steps = [CONNECT, buffer("source", "w0", 640), buffer("target", "w1", 1280)]
    steps += [write(S2MM, out="target", size=1280, CTRL=START), write(MM2S, in_r="source", size=640, CTRL=START)]
    result = twinbed.play([*steps, until_idle(S2MM)], BASIC, code=1)
    assert result.status == "stalled"
    assert f"{S2MM} waits for 640 more bytes" in result.finding("stall")["message"]


def test_the_rx_fifos_fill_behind_an_idle_s2mm(twinbed, revision):
    steps = [CONNECT, write("w1.networklayer_1", debug_reset_counters=1), start(NEAR, PRODUCER, 200, beats=22)]
    steps += [wait("100 us"), read("w1.networklayer_1.udp_in_packets", "udp_in")]
    result = twinbed.play(steps, {"revision": revision}, platform=GENERATOR_TO_S2MM)
    assert result["udp_in"] == approx(UDP_FIFO[revision] / 22, abs=1.5)
    kept = 200 - result.dropped("rx-overflow")
    assert kept - result["udp_in"] == approx(512 / 23, abs=2)  # the CMAC's FIFO


def test_what_fits_in_the_rx_fifos_survives_a_late_s2mm(twinbed):
    size = 30 * 1408
    steps = [CONNECT, buffer("source", "w0", size, "random"), buffer("target", "w1", size)]
    steps += [write(MM2S, in_r="source", size=size, CTRL=START), wait("1 ms")]
    steps += [write(S2MM, out="target", size=size, CTRL=START), until_idle(S2MM)]
    assert twinbed.play([*steps, {"compare": {"buffer": "source", "with": "target"}}], BASIC)["data.match"] == 1


@pytest.mark.parametrize("excess", [0, 1])
def test_a_payload_must_fit_in_the_udp_tx_fifo(twinbed, revision, excess):
    steps = [CONNECT, start(NEAR, PRODUCER, 1, UDP_FIFO[revision] + excess), wait()]
    result = twinbed.play(steps + reads("w0.networklayer_1", "udp_out_packets"), {"revision": revision})
    assert result["udp_out_packets"] == 1 - excess
    assert ("payload-too-large" in result.codes) == bool(excess)


def test_backpressure_reaches_the_generator_when_the_tx_fifos_are_full(twinbed, revision):
    steps = [CONNECT, start(NEAR, PRODUCER, 1000, beats=22), wait("200 us")]
    result = twinbed.play(steps, {"revision": revision, "link.rate": "10Gb/s"})
    # Beside the two large FIFOs there are a few small ones, and the frame on the wire.
    assert result.frames["in_flight"] == approx(UDP_FIFO[revision] / 22 + 512 / 23 + 3, abs=3)
    assert result.frames["dropped"] == 0


def test_a_design_can_wire_the_stack_in_another_way(twinbed):
    echo = {"extends": "vnx-stack", "vars": {"interfaces": [1]}}
    echo["connect"] = ["networklayer_1.to_app -> networklayer_1.from_app"]
    steps = [CONNECT, start(NEAR, PRODUCER, 10), wait(), expect(f"{NEAR}.in_traffic_packets", 10)]
    twinbed.play(steps, platform={"extends": "alveo-pair", "components": {"w1": {"design": echo}}})


def test_the_two_cards_can_have_different_designs(twinbed):
    steps = [CONNECT, buffer("data", "w1", 640), write("w1.krnl_s2mm_1", out="data", size=640, CTRL=1)]
    steps += [start(NEAR, PRODUCER, packets=2, beats=5), until_idle("w1.krnl_s2mm_1"), {"save": "data"}]
    stored = twinbed.play(steps, {"w1.design": "vnx-basic"}).saved("data")
    assert [stored[beat * 64] for beat in range(10)] == [0] * 5 + [1] * 5  # each beat starts with its packet's id
