"""One PCIe path at a time, against the formulas and worked values of pcie-bench's model."""

import json
import os
import statistics
import subprocess
from math import ceil

import pytest
from helpers import buffer, read, write
from pytest import approx

# gen, lanes, MPS; then in Gb/s: the rate for TLPs, writes of 64, 1,500 and 4,096 B, and reads of 4,096 B in
# completions of MPS and of 64 B.
WORKED = [
    (1, 16, 128, 21.25, 15.5, 17.8, 17.9, 18.4, 16.2),
    (2, 16, 256, 55.51, 40.4, 50.6, 50.8, 51.5, 42.3),
    (3, 8, 256, 57.88, 42.1, 52.8, 52.9, 53.7, 44.1),
    (3, 16, 256, 113.70, 82.7, 103.7, 104.0, 105.5, 86.6),
    (4, 8, 256, 115.77, 84.2, 105.6, 105.8, 107.4, 88.2),
    (4, 16, 256, 227.40, 165.4, 207.5, 207.9, 210.9, 173.3),
    (4, 16, 512, 229.25, 166.7, 218.7, 219.0, 220.6, 174.7),
    (5, 16, 256, 454.80, 330.8, 415.0, 415.8, 421.8, 346.5),
    (5, 16, 512, 458.49, 333.4, 437.5, 438.0, 441.3, 349.3),
]
TLP_RATE = {(gen, lanes): rate * 1e9 for gen, lanes, mps, rate, *_ in WORKED if mps == 256}
WRITE, READ = 256 / 280, 256 / 276  # the payload's part of a full TLP

CARD = {"model": "pcie.dma_card", "tags": 768, "write_rate": "10 G/s"}  # only its path limits it
MODELS = {"host": {"model": "host", "sockets": 2}, "switch": {"model": "pcie.switch"}, "card": CARD}
MODELS |= {"gpu": {"model": "gpu", "compute": "off"}, "w": {"model": "alveo", "design": "vnx-basic"}}


def tree(**slots):
    """A platform in which each device sits in the given slot, on the link NAME_link. Names tell the models."""
    names = dict.fromkeys([*(slot.split(".")[0] for slot in slots.values()), *slots])
    links = {
        f"{name}_link": {"between": [slot, f"{name}.{'upstream' if name.startswith('switch') else 'pcie'}"]}
        for name, slot in slots.items()
    }
    return {"components": {name: MODELS[name.rstrip("0123456789")] for name in names}, "links": links}


def dma(op, size=4096, name="", **settings):
    return {"pcie.dma": {"op": op, "size": size, "transfers": 200, **({"as": name} if name else {}), **settings}}


def bottleneck(result):
    return "{where}.{resource}".format(**result.json["bottleneck"])


def refusal(twinbed, steps, platform, **keys):
    return twinbed.call("run", twinbed.scenario(steps, platform, **keys), code=2).stderr


def peak_memory(twinbed, scenario):
    """The most bytes that a run which passes holds."""
    with subprocess.Popen([twinbed.binary, "run", scenario], cwd=twinbed.folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


DIRECT = tree(card="host.port0")


@pytest.mark.parametrize("row", WORKED, ids=lambda row: "gen{}x{}-{}".format(*row))
def test_the_worked_rates(twinbed, row):
    gen, lanes, mps, _, *expected = row
    settings = {"card_link.gen": gen, "card_link.lanes": lanes, "host.mps": mps}
    steps = [dma("write", 64, "a"), dma("write", 1500, "b"), dma("write", 4096, "c"), dma("read", 4096, "d")]
    whole = twinbed.play(steps, settings, platform=DIRECT)
    split = twinbed.play([dma("read")], {**settings, "host.completion": 64}, platform=DIRECT)
    measured = [*(whole[f"{name}.dma.bandwidth"] for name in "abcd"), split["dma.bandwidth"]]
    # The table has one decimal, and the twin rounds a transfer, which may take only 1.5 ns, to picoseconds.
    assert [rate / 1e9 for rate in measured] == approx(expected, abs=0.051, rel=1 / 1500)
    assert bottleneck(split) == "card_link.down"


@pytest.mark.parametrize(
    ("size", "mps", "mrrs", "completion"),
    [(1, 256, 512, 4096), (257, 256, 512, 4096), (1500, 128, 4096, 64), (3000, 512, 256, 4096), (9000, 256, 1024, 128)],
)
def test_links_count_tlps_and_their_bytes(twinbed, size, mps, mrrs, completion):
    settings = {"host.mps": mps, "card.mrrs": mrrs, "host.completion": completion}
    steps = [dma("write", size, "w", transfers=9), dma("read", size, "r", transfers=9)]  # and one alone, each
    counters = twinbed.play(steps, settings, platform=tree(switch="host.port0", card="switch.port0")).counters
    up, down = ceil(size / mps) + ceil(size / mrrs), ceil(size / min(mps, mrrs, completion))
    expected = {"up.tlps": up, "up.bytes": size + 24 * up, "down.tlps": down, "down.bytes": size + 20 * down}
    for link in ("card_link", "switch_link"):
        assert {name: counters[f"{link}.{name}"] / 10 for name in expected} == expected


@pytest.mark.parametrize(("tags", "mrrs", "size"), [(32, 512, 64), (8, 128, 4096), (8, 1024, 4096), (1, 4096, 2048)])
def test_tags_limit_reads(twinbed, tags, mrrs, size):
    settings = {"card.tags": tags, "card.mrrs": mrrs, "host.latency": "400 ns"}
    result = twinbed.play([dma("read", size, transfers=5000)], settings, platform=DIRECT)
    round_trip = (120 + 2 * 400 + 80) * 1e-9  # the card's engine, the way there and back, the memory
    assert result["dma.bandwidth"] == approx(8 * tags * min(size, mrrs) / round_trip, rel=1e-3)
    assert bottleneck(result) == "card.tags"


def test_the_hosts_memory_can_be_the_limit(twinbed):
    result = twinbed.play([dma("both")], {"host.memory_bandwidth": "4 GB/s"}, platform=DIRECT)
    assert result["dma.bandwidth"] == approx(8 * 2e9, rel=0.005)
    assert bottleneck(result) == "host.memory"


@pytest.mark.parametrize(
    ("settings", "trained"),
    [
        ({"card.pcie_gen": 3, "card_link.lanes": 8}, (3, 8)),
        ({"card.pcie_lanes": 8, "card_link.gen": 4}, (4, 8)),
        ({"switch.gen": 3, "card.pcie_gen": 4}, (3, 16)),
        ({"switch_link.gen": 2}, (2, 16)),
    ],
)
def test_a_link_trains_to_its_lesser_end(twinbed, settings, trained):
    result = twinbed.play([dma("write")], settings, platform=tree(switch="host.port0", card="switch.port0"))
    assert result["dma.bandwidth"] == approx(TLP_RATE[trained] * WRITE, rel=1e-3)


@pytest.mark.parametrize(
    ("slots", "added"),
    [
        ({"switch": "host.port0", "card": "switch.port0"}, 105e-9),
        ({"switch0": "host.port0", "switch1": "switch0.port3", "card": "switch1.port0"}, 210e-9),
        ({"card": "host.port3"}, 0),
        ({"card": "host.port4"}, 50e-9),
        ({"switch": "host.port7", "card": "switch.port0"}, 155e-9),
    ],
)
def test_switches_and_sockets_add_latency_once_to_a_write_and_twice_to_a_read(twinbed, slots, added):
    steps = [dma("write", 64, "w"), dma("read", 64, "r")]
    near, far = (twinbed.play(steps, platform=platform) for platform in (DIRECT, tree(**slots)))
    assert far["w.dma.latency"] - near["w.dma.latency"] == approx(added, abs=1e-11)
    assert far["r.dma.latency"] - near["r.dma.latency"] == approx(2 * added, abs=1e-11)


@pytest.mark.parametrize("mrrs", [128, 512, 4096])
def test_read_requests_share_a_direction_with_writes(twinbed, mrrs):
    result = twinbed.run("pcie/dma", {"op": "both", "size": 4096, "transfers": 2000, "mrrs": mrrs, "tags": 768})
    up, down = 4096 / WRITE + 24 * 4096 / mrrs, 4096 + 20 * 4096 / min(mrrs, 256)
    assert result["dma.bandwidth"] == approx(TLP_RATE[3, 8] * 4096 / max(up, down), rel=1e-3)
    assert bottleneck(result) == "slot.up"


@pytest.mark.parametrize("op", ["read", "write"])
def test_dma_to_pageable_memory_faults(twinbed, op):
    result = twinbed.play([dma(op, memory="pageable", transfers=9)], platform=DIRECT)
    assert (result.finding("dma-fault")["where"], result.finding("dma-fault")["count"]) == ("card", 1)
    assert result.json["metrics"] == {}, "the step ends at the first fault, with nothing measured"


@pytest.mark.parametrize(("before", "after"), [(16, 8), (8, 16)])
def test_a_link_changes_its_width_in_mid_transfer(twinbed, before, after):
    first, then = (TLP_RATE[4, lanes] * WRITE for lanes in (before, after))
    fault = {"at": "30 ms", "target": "card_link", "lanes": after}
    settings = {"card_link.gen": 4, "card_link.lanes": before}
    result = twinbed.play([dma("write", 10**9, transfers=2)], settings, platform=DIRECT, faults=[fault])
    assert result["dma.latency"] == approx(0.03 + (8e9 - 0.03 * first) / then, rel=1e-3)
    assert result["dma.bandwidth"] == approx(then, rel=1e-3)
    assert bottleneck(result) == "card_link.up"
    assert result.json["bottleneck"]["utilization"] == approx(1, abs=0.01), "the link was never idle"


@pytest.mark.parametrize(
    "step",
    [
        dma("both", "60 GiB", transfers=2),
        dma("write", "60 GiB", transfers=2, memory="gpu"),
        dma("read", "512 MiB", transfers=2, memory="pageable"),
        {"gpu.memcpy": {"size": "30 GiB", "copies": 2}},
    ],
    ids=["host", "peer", "faulting", "copy"],
)
def test_a_huge_transfer_takes_little_memory(twinbed, step):
    platform, settings = tree(card="host.port0", gpu="host.port1"), {"gpu.memory": "80 GiB"}
    idle, busy = (peak_memory(twinbed, twinbed.scenario([one], platform, set=settings)) for one in (dma("read"), step))
    assert busy - idle < 64 * 2**20


def test_an_unplugged_device_gets_a_host_of_its_own(twinbed):
    steps = [{"parallel": [dma("write", name=name, card=name) for name in ("card0", "card1")]}]
    settings = {"card0_slot.gen": 3, "card0_slot.lanes": 8, "card1_host.mps": 512}
    result = twinbed.play(steps, settings, platform={"components": {"card0": CARD, "card1": CARD}})
    assert [result[f"card{n}.dma.bandwidth"] for n in (0, 1)] == approx([52.9e9, 438.0e9], rel=1e-3)


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        (["switch0.port0 switch1.upstream", "switch1.port0 switch0.upstream"], "no host"),
        (["switch0.port0 switch0.upstream"], "no host"),
        (["host.port0 switch0.port0"], "face the same way"),
        (["card.pcie switch0.upstream"], "face the same way"),
        (["host.port0 w.qsfp0"], "does not fit"),
        (["host.port0 card.pcie", "host.port0 w.pcie"], "host.port0 is already connected"),
        (["host.port0 card.pcie", "host.port1 card.pcie"], "card.pcie is already connected"),
        (["host.port8 card.pcie"], "no port 'host.port8'"),
    ],
)
def test_what_is_no_tree_is_refused(twinbed, pairs, words):
    components = {name: MODELS[name.rstrip("01")] for name in ("host", "switch0", "switch1", "card", "w")}
    links = {f"link{n}": {"between": pair.split()} for n, pair in enumerate(pairs)}
    message = refusal(twinbed, [dma("read")], {"components": components, "links": links})
    assert words in message
    assert "links.link" in message


def test_an_alveo_cards_registers_are_further_away_behind_a_switch(twinbed):
    steps = [
        write("w.networklayer_1", ip_address=77),
        *(read("w.networklayer_1.ip_address", f"r{n}") for n in range(9)),
    ]
    near, far = (
        twinbed.play(steps, platform=tree(**slots))
        for slots in ({"w": "host.port0"}, {"switch": "host.port0", "w": "switch.port0"})
    )
    assert far["r8"] == 77
    assert far.json["simulated_time_s"] - near.json["simulated_time_s"] == approx((1 + 9 * 2) * 105e-9, rel=0.02)
    assert (far.counters["switch_link.down.tlps"], far.counters["switch_link.up.tlps"]) == (10, 9)


@pytest.mark.parametrize(("cards", "lanes"), [(1, 8), (2, 8), (2, 16)])
def test_alveo_cards_share_an_uplink_for_their_buffers(twinbed, cards, lanes):
    size, names = 2**21, [f"w{n}" for n in range(cards)]
    steps = [{"parallel": [buffer(f"in_{name}", name, size, "random") for name in names]}]
    platform = tree(switch="host.port0", **{name: f"switch.port{name[1]}" for name in names})
    result = twinbed.play(steps, {"switch_link.gen": 3, "switch_link.lanes": lanes}, platform=platform)
    assert result.json["simulated_time_s"] == approx(8 * cards * size / (TLP_RATE[3, lanes] * READ), abs=6e-6)
    assert bottleneck(result) == "switch_link.down"


def test_a_slow_slot_delays_an_alveo_transfer_and_leaves_it_right(twinbed):
    size = 2**20
    wide, narrow = (twinbed.run("vnx/transfer", {"size": size, "w1_slot.lanes": lanes}) for lanes in (16, 8))
    added = 8 * size / (TLP_RATE[3, 8] * WRITE) - size / 12e9  # at x16 the card's engine is the limit
    assert narrow.json["simulated_time_s"] - wide.json["simulated_time_s"] == approx(added, rel=0.02)
    assert narrow["data.match"] == 1


@pytest.mark.parametrize(("scenario", "smallest", "count"), [("pcie/dma", 512, 12), ("gpu/memcpy", 16_000, 12)])
def test_published_rates_in_one_direction_are_met(twinbed, scenario, smallest, count):
    errors = [
        abs(figure["twin"] / figure["published"] - 1)
        for figure in json.loads(twinbed.call("validate", scenario, "--json").stdout)
        if figure["metric"].endswith("bandwidth") and figure["when"].get("op") != "both"
        if figure["when"]["size"].isdigit() and int(figure["when"]["size"]) >= smallest
    ]
    assert len(errors) == count
    assert statistics.median(errors) < 0.05
    assert max(errors) < 0.15
