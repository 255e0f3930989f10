"""--exact and the default mode agree on random platforms. TWINBED_SEEDS sets how many are tried."""

import os
import random

from helpers import CONNECT, CONSUMER, LATENCY, LOOPBACK, PRODUCER, between, buffer, read, star, start, wait, write

RARE_SEEDS = [380]  # an RX FIFO at the edge of overflow, on a card whose clock is faster than the CMAC's
SEEDS = [*range(max(25, int(os.environ.get("TWINBED_SEEDS", "25")))), *RARE_SEEDS]
PROBES = [f"{probe}_{part}" for probe in ("arp_in", "udp_in", "udp_out", "ethhi_out") for part in ("cycles", "bytes")]
GENERATOR_REGISTERS = ["CTRL", "debug_fsms", "in_traffic_cycles", "in_traffic_packets", "out_traffic_bytes"]


class RandomScenario:
    """Every card sends to others through a switch, while hosts meddle and links fail."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.cards = self.random.randint(2, 4)
        self.basic = {card for card in range(1, self.cards) if self.random.random() < 0.25}
        self.settings = {}
        self.platform = self.make_platform()
        pairs = [self.random.sample(range(self.cards), 2) for _ in range(self.random.randint(2, 4))]
        self.steps = [{CONNECT: between(*pair, near_socket=k, far_socket=k)} for k, pair in enumerate(pairs)]
        hosts = [self.flow(k, *pair) for k, pair in enumerate(pairs)] + [self.meddler(name) for name in "ab"]
        self.steps += [{"parallel": hosts}, wait("300 us")]
        self.faults = [self.fault() for _ in range(self.random.randint(0, 3))]

    def save(self, twinbed):
        return twinbed.scenario(self.steps, self.platform, set=self.settings, faults=self.faults)

    def pick(self, *choices):
        return self.random.choice(choices)

    def pause(self):
        return wait(f"{self.random.randint(1, 8000)} ns")

    def make_platform(self):
        platform = star(
            self.cards,
            mode=self.pick("cut-through", "store-and-forward"),
            buffer=self.pick("24 KiB", "64 KiB", "1 MiB"),
            latency=self.pick("0 ns", "300 ns", "840 ns"),
        )
        for card in range(self.cards):
            platform["components"][f"w{card}"] |= {
                "design": "vnx-basic" if card in self.basic else "vnx-benchmark",
                "revision": self.pick(2021, 2025),
                "clock": self.pick("300 MHz", "250 MHz", f"{self.random.uniform(100, 450):.3f} MHz"),
            }
            self.settings |= {
                f"w{card}.cmac_1.rx_fifo": self.pick(512, 512, 40),
                f"w{card}.cmac_1.tx_fifo": self.pick(544, 544, 30),
                f"w{card}.networklayer_1.udp_tx_fifo": self.pick(256, 24),
                f"w{card}.networklayer_1.udp_rx_fifo": self.pick(256, 24),
                f"w{card}.interrupt_latency": self.pick("1 us", "20 ns"),
                f"w{card}.hbm_bandwidth": self.pick("14.4 GB/s", "2 GB/s"),
            }
            platform["links"][f"link{card}"] |= {
                "rate": self.pick("100 Gb/s", "100 Gb/s", "40 Gb/s", "25 Gb/s"),
                "length": self.pick("0 m", "2 m", "150 m"),
            }
        return platform

    def flow(self, k, near, far):
        steps = [self.pause()]
        size = 64 * self.random.randint(1, 4000)
        if far in self.basic:
            steps += [buffer(f"target{k}", f"w{far}", size), self.pause()]
            steps += [write(f"w{far}.krnl_s2mm_1", out=f"target{k}", size=size, CTRL=self.pick(0, 1))]
        else:
            steps += [start(f"w{far}.traffic_generator_1_{k}", self.pick(LOOPBACK, CONSUMER), socket=k)]
        if near in self.basic:
            steps += [buffer(f"source{k}", f"w{near}", size, "random")]
            return [*steps, write(f"w{near}.krnl_mm2s_1", in_r=f"source{k}", size=size, dest=k, CTRL=1)]
        steps += [buffer(f"samples{k}", f"w{near}", "64 KiB")]
        steps += [write(f"w{near}.collector_1_{k}", out=f"samples{k}", CTRL=self.pick(0, 1, 1, 1))]
        job = (self.random.randint(50, 1200), self.random.randint(1, 23), self.pick(0, 0, 3, 50))
        return [*steps, start(f"w{near}.traffic_generator_1_{k}", self.pick(PRODUCER, PRODUCER, LATENCY), *job, k)]

    def meddler(self, name):
        return [step for n in range(12) for step in (self.pause(), self.access(f"{name}{n}"))]

    def access(self, name):
        card, k = self.random.randrange(self.cards), self.random.randrange(4)
        network, cmac = f"w{card}.networklayer_1", f"w{card}.cmac_1"
        generator = f"w{card}.traffic_generator_1_{k}"
        choices = [
            read(f"{network}.{self.pick(*PROBES)}", name),
            [write(network, debug_reset_counters=1), read(f"{network}.udp_in_packets", name)],
            [write(cmac, stat_pm_tick=1), read(f"{cmac}.stat_{self.pick('rx', 'tx')}_total_bytes", name)],
            [write(network, **{f"udp_valid_offset[{k}]": valid}) for valid in (0, 1)],
            [write(network, arp_discovery=level) for level in (1, 0)],
        ]
        if card not in self.basic:
            choices += [
                read(f"{generator}.{self.pick(*GENERATOR_REGISTERS)}", name),
                read(f"{generator}.{self.pick(*GENERATOR_REGISTERS)}", name),
                write(generator, dest_id=self.random.randrange(4)),
                self.pick(write(generator, CTRL=1), [write(generator, reset_fsm=level) for level in (1, 0)]),
            ]
        return self.pick(*choices)

    def fault(self):
        return {
            "target": f"link{self.random.randrange(self.cards)}",
            "at": f"{self.random.randint(100_000, 300_000)} ns",
            "for": f"{self.random.randint(1, 60)} us",
            **self.pick({"up": "off"}, {"loss": 0.1}, {"bit_error_rate": 1e-4}, {"reorder": 0.2}),
        }


def test_both_modes_give_the_same_result(twinbed):
    findings, differing, contended = set(), [], False
    for seed in SEEDS:
        scenario = RandomScenario(seed).save(twinbed)
        default, exact = (twinbed.run(scenario, {}, "--seed", seed, *mode) for mode in ([], ["--exact"]))
        if default.repeatable != exact.repeatable:
            differing.append(f"{scenario} --seed {seed}")
        findings |= default.codes
        contended |= any(hop["where"].startswith("switch") and hop["waiting_s"] > 1e-6 for hop in default.json["hops"])
    assert not differing
    assert findings >= {"switch-overflow", "rx-overflow", "link-loss", "link-down", "bit-errors", "socket-not-valid"}
    assert contended and "reordered" in findings


def test_both_modes_give_the_same_traces(twinbed):
    for seed in range(3):
        made = RandomScenario(seed)
        scenario = made.save(twinbed)
        default, exact = (twinbed.run(scenario, {}, "--wave", "--pcap", *mode) for mode in ([], ["--exact"]))
        for name in ["wave.vcd", *(f"link{card}.pcap" for card in range(made.cards))]:
            same = (default.folder / name).read_bytes() == (exact.folder / name).read_bytes()
            assert same, f"{name} differs for {scenario}"
        assert default.repeatable == twinbed.run(scenario).repeatable, "tracing changed the result"


def test_both_modes_agree_on_many_cards(twinbed):
    """Two switches, cables with and without a delay, and flows that meet, so that every kind of lane occurs."""
    cards = 12
    platform = star(cards, ports=cards + 1, buffer="32 KiB")
    platform["components"]["second"] = {"model": "ethernet.switch", "ports": cards + 1, "latency": "300 ns"}
    platform["links"]["trunk"] = {"between": [f"switch.port{cards}", f"second.port{cards}"]}
    for card in range(cards):
        switch = "switch" if card < 7 else "second"
        length = "0 m" if card % 5 == 0 else f"{card} m"
        platform["links"][f"link{card}"] = {"between": [f"w{card}.qsfp1", f"{switch}.port{card}"], "length": length}
    flows = []
    for near in range(cards // 2):
        settings = between(near, cards - 1 - near, packets=400) | {"as": f"w{near}"}
        flows.append({"vnx.rtt" if near % 3 else "vnx.throughput": settings})
    scenario = twinbed.scenario([{"parallel": flows}], platform)
    default, exact = (twinbed.run(scenario, {}, *mode) for mode in ([], ["--exact"]))
    assert default.repeatable == exact.repeatable
    assert default.dropped("switch-overflow") > 0
    assert all(default[f"w{near}.packets.received"] > 0 for near in range(cards // 2))


def test_both_modes_give_the_same_samples(twinbed, revision):
    default, exact = (
        twinbed.run("vnx/rtt", {"packets": 3000, "revision": revision}, *mode) for mode in ([], ["--exact"])
    )
    assert default.samples() == exact.samples()
    assert default.repeatable == exact.repeatable
