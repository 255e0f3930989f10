"""The switch, and the faults of a link."""

import math

import pytest
from helpers import (
    CONNECT,
    FAR,
    HEADERS,
    NEAR,
    PRODUCER,
    WIRE_OVERHEAD,
    between,
    expect,
    read,
    reads,
    star,
    start,
    wait,
    write,
)
from pytest import approx


def binomial(trials, chance):
    return approx(trials * chance, abs=4 * math.sqrt(trials * chance * (1 - chance)))


@pytest.mark.parametrize("beats", [1, 23])
def test_storing_delays_a_frame_by_its_own_length(twinbed, beats):
    def latency(mode):
        steps = [CONNECT, start(NEAR, PRODUCER, 200, beats, gap=100), wait("100 us")]
        result = twinbed.play(steps, {"switch.mode": mode}, platform="alveo-switch")
        return sum(hop["mean_s"] for hop in result.json["hops"])

    frame_time = 8 * (64 * beats + HEADERS + 4) / 100e9
    assert latency("store-and-forward") - latency("cut-through") == approx(frame_time, abs=1.5e-9)


@pytest.mark.parametrize(("ageing", "copies"), [("300 s", 0), ("10 us", 100)])
def test_a_switch_floods_only_what_it_has_not_learned(twinbed, ageing, copies):
    steps = [{CONNECT: between(0, 1)}, wait(), start(NEAR, PRODUCER, 100), wait(), *reads(FAR, "in_traffic_packets")]
    steps += reads("w2.networklayer_1", "udp_in_packets", "arp_in_packets")
    result = twinbed.play(steps, platform=star(3, ageing=ageing))
    assert result["in_traffic_packets"] == 100
    assert result["udp_in_packets"] == copies
    assert result["arp_in_packets"] >= 2 * 255  # the broadcasts of two scans


@pytest.mark.parametrize("kibibytes", [16, 256, 1024])
def test_two_senders_lose_what_neither_link_nor_queue_can_take(twinbed, kibibytes):
    result = twinbed.run("vnx/shared-switch", {"packets": 1000, "buffer": f"{kibibytes}KiB"})
    queued = kibibytes * 1024 / (1408 + HEADERS + 4)
    assert result.dropped("switch-overflow") == approx(1000 - queued, abs=20)


def test_two_senders_that_fit_lose_nothing(twinbed):
    assert not twinbed.run("vnx/shared-switch", {"packets": 1000, "gap": 60}).codes


def faulty_stream(twinbed, fault, fec="off", platform="alveo-pair", **settings):
    """Sends 4,000 frames of 1,408 payload bytes over a link that turns bad after the set-up."""
    steps = [{CONNECT: {"fec": fec}}, write("w1.cmac_1", stat_pm_tick=1), {"set": fault}]
    steps += [start(NEAR, PRODUCER, 4000, beats=22), wait("1 ms"), write("w1.cmac_1", stat_pm_tick=1)]
    steps += reads("w1.cmac_1", "stat_rx_total_packets", "stat_rx_total_bad_fcs") + reads(FAR, "in_traffic_packets")
    return twinbed.play(steps, settings, platform=platform)


def damaged(bit_error_rate):
    return binomial(4000, 1 - (1 - bit_error_rate) ** (8 * (1408 + HEADERS + 4)))


@pytest.mark.parametrize("loss", [0.01, 0.5, 1])
def test_frames_are_lost_at_the_given_rate(twinbed, loss):
    result = faulty_stream(twinbed, {"link.loss": loss})
    assert result.dropped("link-loss") == binomial(4000, loss)
    assert result["in_traffic_packets"] == 4000 - result.dropped("link-loss")


@pytest.mark.parametrize("rate", [1e-6, 1e-5, 1e-4])
def test_damaged_frames_are_counted_but_not_dropped(twinbed, rate):
    result = faulty_stream(twinbed, {"link.bit_error_rate": rate})
    assert result["stat_rx_total_packets"] == 4000
    assert result["stat_rx_total_bad_fcs"] == damaged(rate)
    # Only damage to the headers keeps a payload from the application.
    assert 4000 - result["in_traffic_packets"] < result["stat_rx_total_bad_fcs"] / 10


def test_fec_corrects_a_low_error_rate_but_not_a_high_one(twinbed):
    # RS(528, 514) corrects 7 symbols in 5,280 bits. These rates flip 0.05 and 26 of those bits.
    assert faulty_stream(twinbed, {"link.bit_error_rate": 1e-5}, fec="on")["stat_rx_total_bad_fcs"] == 0
    assert faulty_stream(twinbed, {"link.bit_error_rate": 5e-3}, fec="on")["stat_rx_total_bad_fcs"] > 3900


@pytest.mark.parametrize("mode", ["cut-through", "store-and-forward"])
def test_only_a_storing_switch_stops_damaged_frames(twinbed, mode):
    result = faulty_stream(twinbed, {"link.bit_error_rate": 1e-5}, platform="alveo-switch", **{"switch.mode": mode})
    stopped, passed = result.dropped("bad-frame"), result["stat_rx_total_bad_fcs"]
    assert (stopped, passed) == ((0, damaged(1e-5)) if mode == "cut-through" else (damaged(1e-5), 0))


def test_a_link_that_goes_down_loses_the_frames_of_that_time(twinbed):
    steps = [CONNECT, start(NEAR, PRODUCER, 3000, beats=22), wait("1 ms"), read(f"{FAR}.in_traffic_packets", "got")]
    result = twinbed.play(steps, faults=[{"at": "100 us", "for": "100 us", "target": "link", "up": "off"}])
    assert result.dropped("link-down") == approx(100e-6 * 100e9 / 8 / (1408 + WIRE_OVERHEAD), abs=3)
    assert result["got"] == 3000 - result.dropped("link-down")


@pytest.mark.parametrize("card", ["w0", "w1"])
def test_the_status_follows_the_cable_at_the_second_read(twinbed, card, revision):
    status = f"{card}.cmac_1.stat_rx_status"
    steps = []
    for up, value in (("on", 0x3), ("off", 0xC0), ("on", 0x3)):
        steps += [{"set": {"link.up": up}}, wait(), read(status, "stale"), expect(status, value)]
    twinbed.play(steps, {"revision": revision})


def test_overlapping_faults_end_with_the_last_of_them(twinbed):
    cuts = [{"at": at, "for": "20 us", "target": "link", "up": "off"} for at in ("10 us", "20 us")]
    link = "w0.cmac_1.stat_rx_block_lock"
    result = twinbed.play([wait("35 us"), read(link, "during"), wait("10 us"), read(link, "after")], faults=cuts)
    assert (result["during"], result["after"]) == (0, 2**20 - 1)


def test_a_loop_of_cables_is_named(twinbed):
    platform = star(2)
    platform["components"]["switch"]["ports"] = 4
    platform["links"]["loop"] = {"between": ["switch.port2", "switch.port3"]}
    result = twinbed.play([{"write": {"w0.networklayer_1.arp_discovery": 1}}, wait()], platform=platform)
    assert "loop" in result.finding("address-flapping")["message"]


def test_bit_errors_are_not_blamed_on_the_sockets(twinbed):
    fault = {"at": "60 us", "target": "link", "bit_error_rate": 1e-3}
    result = twinbed.play([{"vnx.rtt": {"packets": 1000}}], faults=[fault])
    assert result.dropped("damaged-header") > 100
    assert not result.codes & {"no-socket-match", "unsupported-protocol"}
