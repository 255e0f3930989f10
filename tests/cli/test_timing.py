"""Latency and throughput away from the published points, against first principles."""

import statistics

import pytest
from helpers import BEAT, CONNECT, PRODUCER, WIRE_OVERHEAD, payload_rate, read, start, wait
from pytest import approx


def rtt(twinbed, scenario="vnx/rtt", **settings):
    return twinbed.run(scenario, {"packets": 1000, "revision": 2025, **settings})


def throughput(twinbed, **settings):
    return twinbed.run("vnx/throughput", {"packets": 2000, **settings})["throughput.payload"]


@pytest.mark.parametrize(
    ("megahertz", "beats", "gap"),
    [(100, 22, 0), (200, 8, 0), (250, 1, 0), (400, 1, 0), (400, 22, 0), (300, 22, 100), (300, 4, 7), (300, 128, 0)],
)
def test_throughput_is_set_by_the_slowest_of_line_stack_and_generator(twinbed, megahertz, beats, gap):
    payload = beats * BEAT
    period = max(8 * (payload + WIRE_OVERHEAD) / 100e9, max(beats + 2, beats + gap) / (megahertz * 1e6))
    measured = throughput(twinbed, clock=f"{megahertz}MHz", payload=payload, gap=gap)
    assert measured == approx(8 * payload / period, rel=0.002)


@pytest.mark.parametrize("gigabits", [1, 10, 25, 40])
def test_a_slower_link_holds_the_sender_back_without_loss(twinbed, gigabits):
    measured = throughput(twinbed, **{"link.rate": f"{gigabits}Gb/s"})
    assert measured == approx(payload_rate(1408, gigabits * 1e9), rel=0.002)


def test_the_driver_reports_by_the_nominal_clock(twinbed):
    result = twinbed.run("vnx/throughput", {"packets": 2000, "clock": "280MHz", "nominal_clock": "300MHz"})
    assert result["throughput.reported"] == approx(payload_rate(1408) * 300 / 280, rel=0.002)


@pytest.mark.parametrize("generators", [2, 3, 4])
def test_generators_together_fill_the_link(twinbed, generators):
    assert throughput(twinbed, generators=generators) == approx(payload_rate(1408), rel=0.002)


def test_generators_take_turns_packet_by_packet(twinbed):
    generators = [f"w0.traffic_generator_1_{k}" for k in range(4)]
    steps = [CONNECT, *(start(name, PRODUCER, 10**6, beats=4 + 6 * k) for k, name in enumerate(generators)), wait()]
    for moment in ("before", "after"):
        steps += [*(read(f"{name}.out_traffic_packets", f"{moment}{k}") for k, name in enumerate(generators))]
        steps += [wait("100 us")]
    result = twinbed.play(steps)
    one_round = sum((4 + 6 * k) * BEAT + WIRE_OVERHEAD for k in range(4)) * 8 / 100e9
    for k in range(4):
        assert result[f"after{k}"] - result[f"before{k}"] == approx(104e-6 / one_round, abs=2)


@pytest.mark.parametrize("metres", [0, 30, 1000])
def test_a_metre_of_cable_adds_5_ns_each_way(twinbed, metres):
    added = rtt(twinbed, cable=f"{metres}m")["rtt.mean"] - rtt(twinbed, cable="2m")["rtt.mean"]
    assert added == approx(2 * 5e-9 * (metres - 2), abs=1.5e-9)


def test_the_round_trip_is_some_cycles_plus_some_time(twinbed):
    slow, middle, fast = (rtt(twinbed, clock=f"{megahertz}MHz") for megahertz in (100, 150, 300))
    # The three periods are evenly spaced.
    assert middle["rtt.mean"] == approx((slow["rtt.mean"] + fast["rtt.mean"]) / 2, rel=0.005)
    assert slow["rtt.mean"] > fast["rtt.mean"]
    assert slow["rtt.cycles.mean"] < fast["rtt.cycles.mean"]


@pytest.mark.parametrize("gap", [10, 1000])
def test_the_gap_does_not_change_an_unloaded_round_trip(twinbed, gap):
    assert rtt(twinbed, gap=gap)["rtt.cycles.mean"] == approx(321.3, abs=1)


def test_fec_adds_the_latency_of_its_engines(twinbed):
    added = rtt(twinbed, fec="on")["rtt.mean"] - rtt(twinbed)["rtt.mean"]
    assert added == approx(2 * (114.8e-9 + 21.7e-9), abs=1.5e-9)


def test_a_switch_adds_850_ns_each_way(twinbed):
    assert rtt(twinbed, "vnx/rtt-switch")["rtt.mean"] - rtt(twinbed)["rtt.mean"] == approx(1.7e-6, rel=0.01)


def test_the_hops_add_up_to_the_round_trip(twinbed):
    result = rtt(twinbed)
    assert sum(hop["mean_s"] for hop in result.json["hops"]) == approx(result["rtt.mean"], abs=2 / 300e6)


def test_the_detached_cluster_comes_from_the_collector(twinbed):
    def late(gap):
        samples = rtt(twinbed, packets=5000, gap=gap).samples()
        limit = statistics.median(samples) + 10
        return [index for index, cycles in enumerate(samples) if cycles > limit]

    assert [round(index / 1024, 1) for index in late(50)] == [1, 2, 3, 4]
    assert late(200) == []  # a flush now ends before the next reply


def test_the_upper_tail_comes_from_alignment_markers(twinbed):
    on, off = (
        rtt(twinbed, packets=30_000, gap=100, **{"*.cmac_1.alignment_markers": markers}) for markers in ("on", "off")
    )
    # A marker pauses each direction for 3.8 cycles.
    assert 0 < on["rtt.cycles.max"] - off["rtt.cycles.max"] <= 8
    assert on["rtt.cycles.mean"] == approx(off["rtt.cycles.mean"], abs=0.1)


def test_clock_crossings_alone_spread_the_round_trip_by_half_a_cycle(twinbed):
    smooth = {"*.cmac_1.alignment_markers": "off", "*.cmac_1.pcs_word": 1}
    assert rtt(twinbed, packets=5000, gap=100, **smooth)["rtt.cycles.std"] == approx(0.55, abs=0.15)


def test_both_directions_of_a_link_carry_the_full_rate_at_once(twinbed):
    flows = [
        {"vnx.throughput": {"as": near, "near": near, "far": far, "packets": 2000}}
        for near, far in (("w0", "w1"), ("w1", "w0"))
    ]
    result = twinbed.play([{"parallel": flows}])
    for card in ("w0", "w1"):
        assert result[f"{card}.throughput.payload"] == approx(payload_rate(1408), rel=1e-3)


def test_a_timeout_at_the_end_does_not_hide_the_bottleneck(twinbed):
    cut = {"at": "100 us", "target": "link", "up": "off"}
    result = twinbed.play([{"vnx.rtt": {"packets": 20000, "gap": 0}}], faults=[cut])
    assert "receive-timeout" in result.codes
    assert result.json["bottleneck"]["utilization"] > 0.99


def test_the_reported_throughput_follows_another_clock(twinbed):
    result = twinbed.run("vnx/throughput", {"packets": 100, "clock": "250 MHz"})
    assert result["throughput.reported"] == result["throughput.payload"]
