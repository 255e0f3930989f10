"""Peer-to-peer paths, and links that transfers share. TWINBED_SEEDS sets how many random trees are tried."""

import os
import random
from collections import Counter

import pytest
from helpers import buffer, wait
from pytest import approx
from test_pcie import READ, TLP_RATE, WRITE, bottleneck, dma, refusal, tree

SEEDS = range(max(12, int(os.environ.get("TWINBED_SEEDS", "12"))))
LONG = 2**24  # bytes, beside which latencies vanish

UNDER_SWITCH = {"switch": "host.port0", "card": "switch.port0", "gpu": "switch.port1"}
NESTED = {"switch": "host.port0", "switch1": "switch.port0", "card": "switch1.port0", "gpu": "switch.port1"}
# The slots, settings, whose limits hold, the nanoseconds one way, and the links that the traffic crosses.
PEER_PATHS = {
    "switch": (UNDER_SWITCH, {}, "switch.peer", 105, {"card", "gpu"}),
    "nested": (NESTED, {}, "switch.peer", 2 * 105, {"card", "switch1", "gpu"}),
    "acs": (UNDER_SWITCH, {"switch.acs": "on"}, "host.peer", 2 * 105 + 2 * 190, {"card", "switch", "gpu"}),
    "root": ({"card": "host.port0", "gpu": "host.port1"}, {}, "host.peer", 2 * 190, {"card", "gpu"}),
    "far-root": ({"card": "host.port4", "gpu": "host.port5"}, {}, "host.peer", 2 * 190, {"card", "gpu"}),
    "sockets": ({"card": "host.port4", "gpu": "host.port0"}, {}, "host.remote_peer", 2 * 190 + 50, {"card", "gpu"}),
}


@pytest.mark.parametrize("path", PEER_PATHS)
def test_a_peer_path_has_its_own_links_and_latency(twinbed, path):
    slots, settings, _, nanoseconds, crossed = PEER_PATHS[path]
    steps = [dma(op, 4, op, memory="gpu") for op in ("write", "read")]
    result = twinbed.play(steps, settings, platform=tree(**slots))
    assert {name for name in slots if result.counters.get(f"{name}_link.up.tlps")} == crossed
    assert result["write.dma.latency"] == approx((120 + nanoseconds) * 1e-9, abs=5e-9)
    assert result["read.dma.latency"] == approx((120 + 2 * nanoseconds + 1230) * 1e-9, abs=5e-9)


@pytest.mark.parametrize("path", PEER_PATHS)
@pytest.mark.parametrize(("op", "other", "unlimited"), [("read", "write", WRITE), ("write", "read", READ)])
def test_a_peer_path_has_its_own_limit_for_each_direction(twinbed, path, op, other, unlimited):
    slots, settings, limit, *_ = PEER_PATHS[path]
    steps = [dma(one, LONG, one, memory="gpu", transfers=3) for one in (op, other)]
    result = twinbed.play(steps, {**settings, f"{limit}_{op}": "0.8 GB/s"}, platform=tree(**slots))
    assert result[f"{op}.dma.bandwidth"] == approx(8 * 0.8e9, rel=1e-3)
    assert result[f"{other}.dma.bandwidth"] == approx(TLP_RATE[4, 16] * unlimited, rel=1e-3)
    assert bottleneck(result) == f"{limit}_{op}s"

    closed = {**settings, f"{limit}_{op}": "0 B/s"}
    assert f"{limit}_{op} is 0" in refusal(twinbed, steps, tree(**slots), set=closed)
    assert not twinbed.play([steps[1], dma(op)], closed, platform=tree(**slots)).codes


def test_cards_share_a_peer_limit(twinbed):
    steps = [{"parallel": [dma("write", LONG, name, card=name, memory="gpu") for name in ("card0", "card1")]}]
    platform = tree(card0="host.port0", card1="host.port1", gpu="host.port2")
    result = twinbed.play(steps, {"host.peer_write": "7 GB/s"}, platform=platform)
    assert [result[f"card{n}.dma.bandwidth"] for n in (0, 1)] == approx([8 * 3.5e9] * 2, rel=1e-3)


def test_a_gpu_on_another_host_is_out_of_reach(twinbed):
    assert "another host" in refusal(twinbed, [dma("write", memory="gpu")], tree(card="host0.port0", gpu="host1.port0"))


def fair_rates(twinbed, slots, links, flows):
    """The run, and each card's bit/s during its first transfer, when all the others are busy too."""
    settings = {"host.memory_bandwidth": "10000 GB/s"}
    for name, (gen, lanes) in links.items():
        settings |= {f"{name}_link.gen": gen, f"{name}_link.lanes": lanes}
    steps = [dma(op, LONG, card, card=card, memory=memory, transfers=100) for card, (op, memory) in flows.items()]
    result = twinbed.play([{"parallel": steps}], settings, platform=tree(**slots))
    return result, {card: 8 * LONG / result[f"{card}.dma.latency"] for card in flows}


@pytest.mark.parametrize(("op", "useful", "direction"), [("write", WRITE, "up"), ("read", READ, "down")])
@pytest.mark.parametrize(("first_link", "first_share"), [((4, 16), TLP_RATE[4, 16] / 3), ((3, 8), TLP_RATE[3, 8])])
def test_cards_share_an_uplink_and_take_what_a_slow_one_leaves(twinbed, op, useful, direction, first_link, first_share):
    cards = {f"card{n}": f"switch.port{n}" for n in range(3)}
    links = {"switch": (4, 16), "card0": first_link}
    result, rates = fair_rates(twinbed, {"switch": "host.port0", **cards}, links, dict.fromkeys(cards, (op, "pinned")))
    rest = (TLP_RATE[4, 16] - first_share) / 2
    assert list(rates.values()) == approx([useful * share for share in (first_share, rest, rest)], rel=0.003)
    if first_link == (4, 16):
        assert bottleneck(result) == f"switch_link.{direction}"


class RandomTree:
    """Switches, cards and a GPU on random links."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.switches = [f"switch{n}" for n in range(self.random.randint(1, 3))]
        self.cards = [f"card{n}" for n in range(self.random.randint(2, 5))]
        self.slots, free = {}, ["host.port0", "host.port1", "host.port4"]
        for name in [*self.switches, "gpu"]:
            self.slots[name] = free.pop(self.random.randrange(len(free)))
            free += [f"{name}.port{n}" for n in range(4) if name != "gpu"]
        self.slots |= dict(zip(self.cards, self.random.sample(free, len(self.cards)), strict=True))
        self.links = {name: self.pick(*TLP_RATE) for name in self.slots}
        self.links["gpu"] = self.pick((3, 8), (3, 16), (4, 16))
        self.flows = {card: (self.pick("read", "write"), self.pick("pinned", "gpu")) for card in self.cards}

    def pick(self, *choices):
        return self.random.choice(choices)

    def above(self, name):
        """The links from a device to the root."""
        return [name, *self.above(self.slots[name].split(".")[0])] if name in self.slots else []

    def load(self, device, op, memory):
        """The bytes that one byte of data puts on each direction of each link."""
        own, other = set(self.above(device)), set(self.above(memory))
        there, back = (1 / WRITE, 0) if op == "write" else (24 / 512, 1 / READ)
        load = {(link, way): cost for link in own - other for way, cost in (("up", there), ("down", back))}
        return load | {(link, way): cost for link in other - own for way, cost in (("down", there), ("up", back))}

    def max_min_rates(self):
        """Raises all rates together. Those on a link that is full stay behind."""
        loads = {card: self.load(card, *flow) for card, flow in self.flows.items()}
        spare = {(link, way): TLP_RATE[kind] for link, kind in self.links.items() for way in ("up", "down")}
        rates = dict.fromkeys(loads, 0)
        while loads:
            demand = sum(map(Counter, loads.values()), Counter())
            step, full = min((spare[key] / cost, key) for key, cost in demand.items())
            spare = {key: left - step * demand[key] for key, left in spare.items()}
            rates |= {card: rates[card] + step for card in loads}
            loads = {card: load for card, load in loads.items() if not load.get(full)}
        return rates

    def most(self, device, op, memory):
        """The bit/s of data that the narrowest link on the way carries."""
        return min(
            TLP_RATE[self.links[link]] / cost for (link, _), cost in self.load(device, op, memory).items() if cost
        )

    def busy_scenario(self, twinbed):
        """Transfers, copies and kernels side by side, while links narrow and the clock drops."""
        branches = [
            dma(op, self.pick(64, 1500, 4096, 100_000), card, card=card, memory=memory, transfers=100)
            for card, (op, memory) in self.flows.items()
        ]
        for direction in ("h2d", "d2h"):
            copy = {"size": self.pick(1000, 300_000, 2_500_000), "memory": self.pick("pinned", "pageable"), "copies": 3}
            branches += [{"gpu.memcpy": {"as": direction, "direction": direction, **copy}}]
            kernel = {"kernel": "saxpy", "n": self.random.randint(1, 2**20), "times": 5, "stream": self.pick("a", "b")}
            branches += [{"gpu.launch": {"as": f"beside_{direction}", **kernel}}]
        branches += [{"gpu.sgemm": {"m": 512, "n": self.random.randint(1, 999), "k": 256, "stream": "a"}}]
        branches = [[wait(f"{self.pick(0, self.random.randint(1, 30_000))} ns"), branch] for branch in branches]
        settings = {"host.cores": self.pick(1, 8), "gpu.copy_engines": self.pick(1, 3)}
        settings |= {f"{name}.acs": self.pick("on", "off", "off") for name in self.switches}
        for name, (gen, lanes) in self.links.items():
            settings |= {f"{name}_link.gen": gen, f"{name}_link.lanes": lanes}
        changes = [{"target": f"{self.pick(*self.slots)}_link", "lanes": 2}, {"target": "gpu", "clock": "500 MHz"}]
        faults = [{"at": f"{self.random.randint(1, 100)} us", "for": "40 us", **change} for change in changes]
        steps = [buffer("x", "gpu", 2**22), buffer("y", "gpu", 2**22), {"parallel": branches}]
        return twinbed.scenario(steps, tree(**self.slots), set=settings, faults=faults)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_trees_are_shared_max_min_fairly(twinbed, seed):
    made = RandomTree(seed)
    _, rates = fair_rates(twinbed, made.slots, made.links, made.flows)
    assert rates == approx(made.max_min_rates(), rel=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_agree_on_random_trees_and_no_link_is_exceeded(twinbed, seed):
    made = RandomTree(seed)
    scenario = made.busy_scenario(twinbed)
    default, exact = (twinbed.run(scenario, {}, "--seed", seed, *mode) for mode in ([], ["--exact"]))
    assert default.repeatable == exact.repeatable
    assert default.codes == {"rough-estimate"}
    for card, flow in made.flows.items():
        assert 0 < default[f"{card}.dma.bandwidth"] <= 1.001 * made.most(card, *flow)
    for direction, op in (("h2d", "read"), ("d2h", "write")):
        assert 0 < 8 * default[f"{direction}.copy.bandwidth"] <= 1.001 * made.most("gpu", op, "pinned")
        assert default[f"{direction}.data.match"] == 1
