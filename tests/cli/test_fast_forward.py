"""Jumps over steady traffic change no result. TWINBED_SEEDS sets how many random scenarios are tried."""

import os
import random

import pytest
from helpers import CONNECT, CONSUMER, PRODUCER, SANITIZED, between, read, star, start, until_idle, wait, write

RARE_SEEDS = [370]  # an address ages out, and the flood saturates a port that has not yet had a marker
SEEDS = [*range(int(os.environ.get("TWINBED_SEEDS", 1 if SANITIZED else 12))), *RARE_SEEDS]
OFF = {"sim.fast_forward": "off"}


def report(result):
    return result.json["host"]["fast_forward"]


def outcome(result):
    return {key: value for key, value in result.repeatable.items() if key != "config"}


class RandomStreams:
    """Long streams between cards with any clocks, which hosts look at and faults disturb now and then."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.settings = {}
        self.has_switch = self.random.random() < 0.5
        self.cards = self.pick(2, 2, 3, 4) if self.has_switch else 2
        self.links = [f"link{card}" for card in range(self.cards)] if self.has_switch else ["link"]
        self.rate = self.pick(100, 100, 100, 40, 25)
        self.beats, self.gap = self.pick(1, 2, 3, 22, self.random.randint(1, 140)), self.pick(0, 0, 0, 1, 2, 9, 300)
        self.packets = self.random.randint(150_000, 400_000)
        self.lasts_ns = self.packets * max((self.beats * 64 + 66) * 8 / self.rate, (self.beats + self.gap) * 3)
        self.platform = self.make_platform()
        pairs = [(0, 1), *(self.random.sample(range(self.cards), 2) for _ in range(self.pick(0, 0, 1, 2)))]
        self.steps = [{CONNECT: between(*pair, near_socket=k, far_socket=k)} for k, pair in enumerate(pairs)]
        self.steps += [{"parallel": [*(self.flow(k, *pair) for k, pair in enumerate(pairs)), self.meddler()]}]
        self.steps += [wait("1 ms"), *(self.readings(f"end{card}", card) for card in range(self.cards))]
        self.faults = [self.fault() for _ in range(self.pick(0, 0, 1, 2))]

    def save(self, twinbed):
        return twinbed.scenario(self.steps, self.platform, set=self.settings, faults=self.faults)

    def pick(self, *choices):
        return self.random.choice(choices)

    def some_of_the_run(self, parts=1):
        return f"{self.random.randint(1, int(self.lasts_ns / parts))} ns"

    def clock(self):
        """Also clocks at which a kernel is just as fast as the wire, or all but."""
        tied = (self.beats + self.pick(2, 3, self.gap or 2)) * self.rate * 1e3 / 8 / (self.beats * 64 + 66)
        near = tied * (1 + self.pick(0, 1, -1) * 10 ** self.random.uniform(-7, -2))
        return f"{self.pick(300, 300, 250, 299.297, self.random.uniform(100, 450), min(max(near, 20), 900)):.6f} MHz"

    def make_platform(self):
        mode, pause = self.pick("cut-through", "store-and-forward"), self.pick("off", "off", "on")
        ageing = self.pick("300 s", "300 s", self.some_of_the_run())
        platform = star(self.cards, mode=mode, pause=pause, ageing=ageing, buffer=self.pick("24 KiB", "1 MiB"))
        if not self.has_switch:
            del platform["components"]["switch"]
            cards_only = {name: link for name, link in platform["links"].items() if not name.startswith("link")}
            platform["links"] = {**cards_only, "link": {"between": ["w0.qsfp1", "w1.qsfp1"]}}
        for link in self.links:
            rate = self.pick(self.rate, self.rate, self.rate, 100)
            platform["links"][link] |= {"rate": f"{rate} Gb/s", "length": self.pick("0 m", "2 m", "2 m", "3000 m")}
        shared = self.clock()
        for card in range(self.cards):
            clock = self.pick(shared, shared, self.clock())
            platform["components"][f"w{card}"] |= {"revision": self.pick(2021, 2025), "clock": clock}
            self.settings |= {
                f"w{card}.cmac_1.rx_fifo": self.pick(512, 512, 512, 2 * self.beats + 40),
                f"w{card}.cmac_1.tx_fifo": self.pick(544, 544, 544, self.beats + 8),
                f"w{card}.cmac_1.alignment_markers": self.pick("on", "on", "on", "off"),
                f"w{card}.networklayer_1.udp_tx_fifo": self.pick(256, 256, self.beats + 1),
                f"w{card}.networklayer_1.udp_rx_fifo": self.pick(256, 256, self.beats + 1),
            }
        return platform

    def flow(self, k, near, far):
        producer = f"w{near}.traffic_generator_1_{k}"
        beats, gap = self.pick(*[(self.beats, self.gap)] * 3, (self.random.randint(1, self.beats), self.gap))
        steps = [start(f"w{far}.traffic_generator_1_{k}", CONSUMER, socket=k), wait(self.some_of_the_run(20))]
        return [*steps, start(producer, PRODUCER, self.packets, beats, gap, k), until_idle(producer)]

    def meddler(self):
        steps = []
        for number in range(self.random.randint(0, 3)):
            card = self.random.randrange(self.cards)
            change = self.pick([], [], write(f"w{card}.networklayer_1", debug_reset_counters=1))
            steps += [wait(self.some_of_the_run(2)), self.readings(f"r{number}", card), change]
        return steps

    def readings(self, name, card):
        counts = [f"{way}_traffic_{part}" for way in ("in", "out") for part in ("cycles", "packets")]
        registers = [f"traffic_generator_1_0.{register}" for register in (*counts, "debug_fsms")]
        registers += [f"networklayer_1.udp_{way}_cycles" for way in ("in", "out")]
        registers += [f"cmac_1.stat_{way}_total_good_bytes" for way in ("rx", "tx")]
        tick = write(f"w{card}.cmac_1", stat_pm_tick=1)
        return [tick, *(read(f"w{card}.{register}", f"{name}_{n}") for n, register in enumerate(registers))]

    def fault(self):
        change = self.pick({"up": "off"}, {"up": "off"}, {"loss": 1e-5}, {"bit_error_rate": 1e-9}, {"reorder": 1e-4})
        return {
            "target": self.pick(*self.links),
            "at": self.some_of_the_run(),
            "for": self.some_of_the_run(3),
            **change,
        }


def test_random_streams_end_as_they_do_without_any_shortcut(twinbed):
    differing, jumped = [], 0
    for seed in SEEDS:
        scenario = RandomStreams(seed).save(twinbed)
        fast = twinbed.run(scenario, {}, "--seed", seed)
        jumped += report(fast)["jumps"] > 0
        if (
            report(fast)["jumps"] > 0
            and twinbed.run(scenario, {}, "--seed", seed, "--exact").repeatable != fast.repeatable
        ):
            differing.append(f"{scenario} --seed {seed}")
    assert not differing
    assert jumped >= len(SEEDS) / 4


@pytest.mark.parametrize("scenario", ["vnx/throughput", "vnx/throughput-switch"])
@pytest.mark.parametrize(
    "settings",
    [{"payload": 1408}, {"payload": 64, "revision": 2021}, {"payload": 256, "generators": 2}, {"gap": 100}],
    ids=["wire", "stalls", "merged", "gap"],
)
def test_each_kind_of_pace_is_skipped_to_the_same_end(twinbed, scenario, settings):
    fast, slow = (twinbed.run(scenario, {"packets": 300_000, **settings, **more}) for more in ({}, OFF))
    assert report(fast)["jumps"] > 0
    assert report(slow) == {"jumps": 0, "skipped_s": 0, "why_not": "it is turned off"}
    assert outcome(fast) == outcome(slow)


@pytest.mark.skipif(SANITIZED, reason="it adds nothing there but time")
@pytest.mark.parametrize("payload", [64, 1408])
def test_a_billion_packets_take_the_time_of_the_wire(twinbed, payload):
    result = twinbed.run("vnx/throughput", {"packets": 10**9, "payload": payload})
    assert result["packets.received"] == 10**9
    assert result.json["counters"]["w1.cmac_1.rx_bytes"] // 10**9 == payload + 46
    assert result["throughput.payload"] == pytest.approx(100e9 * payload / (payload + 66), rel=1e-8)
    assert report(result)["skipped_s"] > 0.99 * result.json["simulated_time_s"]
    assert report(result)["why_not"] == ""


def test_a_slow_stream_is_skipped_between_the_consumers_looks_at_its_timeout(twinbed):
    fast, slow = (twinbed.run("vnx/throughput", {"packets": 400_000, "gap": 20_000, **more}) for more in ({}, OFF))
    assert report(fast)["skipped_s"] > fast.json["simulated_time_s"] / 2
    assert outcome(fast) == outcome(slow)


def test_a_window_is_recorded_as_if_nothing_before_it_had_been_skipped(twinbed):
    options = ["--wave", "--pcap", "--window", "30ms..30.02ms"]
    fast, slow = (twinbed.run("vnx/throughput", {"packets": 300_000, **more}, *options) for more in ({}, OFF))
    assert report(fast)["jumps"] > 0
    for name in "wave.vcd", "link.pcap":
        assert (fast.folder / name).read_bytes() == (slow.folder / name).read_bytes()


@pytest.mark.parametrize(
    ("scenario", "settings", "words"),
    [
        ("vnx/rtt", {}, "w0.collector_1_2 is at work"),
        ("vnx/throughput", {"link.bit_error_rate": 1e-15}, "link loses, damages or delays frames at random"),
        # The receiver needs 3 cycles for each frame, as does the sender.
        ("vnx/throughput", {"payload": 64, "clock": "250 MHz"}, "w1.networklayer_1 is all but saturated"),
    ],
)
def test_the_result_says_why_nothing_was_skipped(twinbed, scenario, settings, words):
    result = twinbed.run(scenario, {"packets": 150_000, **settings})
    assert report(result)["jumps"] == 0
    assert words in report(result)["why_not"]
