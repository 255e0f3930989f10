"""Random register traffic never crashes or hangs a model, and gives the same result with and without shortcuts.

TWINBED_SEEDS=N runs more seeds. The NIC has only doorbells, which tests/models/nic/bad_driver_test.cpp rings. The
OpenCL board takes commands in place of registers, and the GPU and the DMA card have neither.
"""

import json
import random
import re
import struct

import guests
import peers
import pytest
from declarations import components, reference
from guests import seeds
from helpers import CONNECT, buffer, read, wait

ON_ALVEO = {f"vnx.{name}" for name in ("cmac", "collector", "mm2s", "networklayer", "s2mm", "traffic_generator")}
MCU_BASES = {
    "mcu": guests.CLINT,
    "mcu.uart": 0x7800_0000,
    "mcu.vanilla": guests.VANILLA,
    "mcu.qvanilla": guests.QVANILLA,
    "mcu.qvanilla_timed": guests.TIMED,
}
DEVICES = {
    "ssd": "nvme.ssd",
    "other": "nvme.ssd",
    "serial": "serial.card",
    "far": "serial.card",
    "nic": "nic",
    "gpu": "gpu",
}
NEIGHBOURS = {
    "components": {"host": {"model": "host", "ports": 8}, **{name: {"model": DEVICES[name]} for name in DEVICES}},
    "links": {f"slot{n}": {"between": [f"host.port{n}", f"{name}.pcie"]} for n, name in enumerate(DEVICES)},
    "connect": ["serial.line -> far.line"],
}
IN_BARS = [0x2000_0000_0000 + offset for offset in range(0, 0x20000, 0x1000)]


def registers(model):
    return reference()[model].get("Registers", [])


def wild(chance, bits):
    """Mostly what a driver might write, and else anything."""
    top = 2**bits - 1
    anything = [
        top,
        top // 2,
        top // 2 + 1,
        chance.getrandbits(bits),
        chance.getrandbits(bits) >> chance.randrange(bits),
    ]
    return chance.choice([0, 1, 1, chance.randrange(4), chance.randrange(64), chance.choice(anything)]) & top


def access(chance, owner, register, buffers=()):
    name = re.sub(r"\[(\d+)]", lambda count: f"[{wild(chance, 16) % int(count[1])}]", register["name"])
    if chance.random() < 0.2:
        return read(f"{owner}.{name}", "last")
    is_address = buffers and register["bits"] == "64" and chance.random() < 0.6
    value = chance.choice(buffers) if is_address else wild(chance, 64 if int(register["bits"]) > 32 else 32)
    return {"write": {f"{owner}.{name}": value}}


def stray_access(chance, owner, window):
    """At any offset, aligned or not."""
    place = f"{owner}.{chance.randrange(chance.choice([min(0x80, window), window])) & chance.choice([~0, ~3, ~3]):#x}"
    return read(place, "last") if chance.random() < 0.3 else {"write": {place: wild(chance, 32)}}


def survive(twinbed, scenario, settings=None, code=0):
    fast, exact = (twinbed.run(scenario, settings, "--no-report", *mode, code=code) for mode in ([], ["--exact"]))
    assert not fast.codes & {"aborted", "frames-unaccounted"}
    assert fast.repeatable == exact.repeatable
    return fast


def test_every_model_with_registers_is_among_these():
    assert set(filter(registers, reference())) == {*ON_ALVEO, *MCU_BASES, "nvme.ssd", "serial.card"}


@pytest.mark.parametrize("seed", seeds(2))
def test_alveo_kernels(twinbed, seed):
    chance = random.Random(seed)
    revision, platform = chance.choice([2021, 2025]), chance.choice(["alveo-pair", "alveo-switch"])
    keys = {"platform": platform, "vars": {"design": "vnx-both", "revision": revision}}
    kernels = {path: model for path, model in components(twinbed.scenario([], **keys)).items() if model in ON_ALVEO}
    assert set(kernels.values()) == ON_ALVEO
    # Those behind the cable get most, or no packet would flow.
    weights = [8 if re.search(r"[a-z]_1(_[02])?$", path) else 1 for path in kernels]
    steps = [buffer(f"on_{card}", card, "64 KiB", "random") for card in ("w0", "w1")] + [CONNECT]
    for path in chance.choices(list(kernels), weights, k=800):
        present = [
            one
            for one in registers(kernels[path])
            if (one.get("in 2021") if revision == 2021 else one["offset"]) != "none"
        ]
        writable = [one for one in present if one["access"] != "R"]
        kind = chance.random()
        if kind < 0.05:
            steps.append(wait(f"{chance.choice([1, 30, 1000, 5000])} ns"))
        elif kind < 0.15:
            steps.append(stray_access(chance, path, 0x2000))
        elif kind < 0.3 and present[0]["name"] == "CTRL":
            steps.append({"write": {f"{path}.CTRL": 1}})
        else:
            steps.append(access(chance, path, chance.choice(writable if kind < 0.9 else present), [f"on_{path[:2]}"]))
    assert survive(twinbed, twinbed.scenario(steps, **keys)).frames["sent"] > 0


def nvme_command(opcode, identifier, nsid=0, prps=(0, 0), words=()):
    return struct.pack("<BBHI16xQQ6I", opcode, 0, identifier, nsid, *prps, *words, *[0] * (6 - len(words)))


def random_commands(chance, count, opcodes, addresses):
    def word():
        return chance.choice([wild(chance, 32), wild(chance, 4), wild(chance, 4) << 16 | wild(chance, 4)])

    for number in range(count):
        prps = [chance.choice([*addresses, wild(chance, 64)]) + chance.choice([0, 0, 0, 4, 8, 4088]) for _ in "12"]
        opcode = chance.choice([*opcodes, chance.randrange(256)])
        nsid = chance.choice([1, 1, 1, 1, 0, 2**32 - 1])
        words = [word(), chance.choice([0, word()]), word(), word()]
        yield nvme_command(opcode, chance.choice([number, number, 9]), nsid, [prp % 2**64 for prp in prps], words)


@pytest.mark.parametrize("seed", seeds(2))
def test_an_nvme_controller_with_random_commands_in_its_queues(twinbed, seed):
    chance, names = random.Random(seed), ["admin", "admin_done", "io", "io_done", "data", "lists"]
    keys = {"platform": NEIGHBOURS, "set": {"ssd.ready_time": "1 us"}}
    steps = [buffer(name, "host", "16 KiB") for name in names]
    located = [step for name in names for step in ({"write": {"ssd.bar0.ASQ": name}}, read("ssd.bar0.ASQ", name))]
    place = twinbed.play(steps + located, **keys)
    # The BARs of the other devices are among the addresses, so the drive writes to their registers too.
    addresses = [place[name] for name in [*names, "data", "data", "lists"]] + chance.sample(IN_BARS, 3)
    queues = [nvme_command(5, 0, 0, (place["io_done"], 0), [255 << 16 | 1, 3])]
    queues += [nvme_command(1, 1, 0, (place["io"], 0), [255 << 16 | 1, 1 << 16 | 1])]
    contents = {
        "admin": queues + list(random_commands(chance, 254, [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 0x80], addresses)),
        "io": random_commands(chance, 256, [0, 1, 1, 2, 2, 4, 5, 8, 9], addresses),
        "lists": (struct.pack("<Q", chance.choice(addresses)) for _ in range(2048)),
    }
    for name, parts in contents.items():
        (twinbed.folder / name).write_bytes(b"".join(parts))
        steps[names.index(name)]["buffer"]["file"] = name
    for _ in range(6):
        start = {"CC": 0, "AQA": 0xFF00FF, "ASQ": "admin", "ACQ": "admin_done", "CC.EN": 1, "CC.IOSQES": 6}
        steps += [{"write": {f"ssd.bar0.{name}": value for name, value in (start | {"CC.IOCQES": 4}).items()}}]
        steps += [wait("2 us"), {"write": {"ssd.bar0.SQ_TAIL.0": 2}}, wait("200 us")]
        tails = [2, 0]
        for _ in range(100):
            kind, queue = chance.random(), chance.randrange(2)
            tails[queue] = (tails[queue] + chance.randrange(8) * (kind < 0.5)) % 256
            if kind < 0.5:
                steps.append({"write": {f"ssd.bar0.SQ_TAIL.{queue}": tails[queue]}})
            elif kind < 0.65:
                steps.append(wait(f"{chance.choice([1, 10, 300])} us"))
            elif kind < 0.7:
                steps.append(stray_access(chance, "ssd.bar0", 0x4000))
            else:
                steps.append(access(chance, "ssd.bar0", chance.choice(registers("nvme.ssd")), names))
    assert survive(twinbed, twinbed.scenario(steps, **keys)).counters["ssd.commands"] > 12


def mcu_access(chance, model):
    register = chance.choice(registers(model))
    address = (
        MCU_BASES[model] + int(register["offset"], 16) + (chance.choice([0, 4]) if register["bits"] == "64" else 0)
    )
    kind = chance.choice("wwwwwwhb")
    if chance.random() < 0.3:
        return f"li t5, {address}; l{kind} t6, (t5)\n"
    return f"li t5, {address}; li t6, {wild(chance, 32)}; s{kind} t6, (t5)\n" if register["name"] != "CONTROL" else ""


def mcu_job(chance, base, is_sound):
    """A job that an accelerator refuses ends the program."""
    memory = [guests.LAYOUTS["2024"][1] + 0x10000 + chance.randrange(4096) for _ in range(4)]
    values = [*memory, *(chance.randint(1, 5) for _ in range(6)), wild(chance, 32), wild(chance, 32)]
    for _ in range(0 if is_sound else 2):
        values[chance.randrange(10)] = wild(chance, 32)
    return guests.job(base, *values) + f"sw s1, {0x24 if base == guests.VANILLA else guests.CONTROL}(s0)\n"


@pytest.mark.parametrize("seed", seeds(2))
def test_an_mcus_peripherals_and_the_serial_card_at_the_other_end(twinbed, seed):
    chance = random.Random(seed)
    # An access that nothing accepts traps, and is passed over.
    body = ".option norvc; la t0, skip; csrw mtvec, t0\n"
    skip = ".balign 4; skip: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret"
    for round in range(24):
        body += "".join(mcu_access(chance, chance.choice(list(MCU_BASES))) for _ in range(20))
        body += mcu_job(chance, chance.choice([guests.VANILLA, guests.QVANILLA, guests.TIMED]), round < 20)
    host = [
        chance.choice([access(chance, "serial.port", one), stray_access(chance, "serial.port", 16), wait("1 us")])
        for one in chance.choices(registers("serial.card"), k=200)
    ]
    steps = [{"parallel": [host, {"mcu.elf": {"file": str(guests.build(twinbed.folder, body, skip))}}]}]
    result = survive(twinbed, twinbed.scenario(steps, "testbed"), code=(0, 1))
    assert result.status == "passed" or "bad-job" in result.codes
    assert result["accelerator.jobs"] >= 10


def board_command(chance, buffers, enqueued):
    def count(least=0):
        return max(least, wild(chance, chance.choice([4, 20, 30, 50])))

    def stream():
        address, size = chance.choice(buffers)
        return {"address": address + chance.choice([0, 0, 0, 1]), "size": chance.choice([1, 63, size - 1, size])}

    def loop(number):
        timing = {key: min(count(1), 2**30) for key in ("unroll", "ii", "accumulating_ii", "latency")}
        trips, iterations = sorted([count(), count()])
        counts = {"iterations": iterations, "trips": trips, "parent": chance.randrange(-1, number)}
        return {"place": "a.cl:1", "cause": "", **timing, **counts}

    return {
        "do": "aocl.enqueue",
        "kind": chance.choice(["marker", "kernel", "kernel", "write", "read"]),
        "after": chance.sample(range(1, enqueued + 1), min(enqueued, chance.randrange(3))),
        **stream(),
        "kernel": chance.choice("abcdefg"),
        **{key: chance.random() < 0.5 for key in ("is_ndrange", "interleaved")},
        **{"items": count(1), "lanes": min(count(1), 2**20), "fmax": chance.choice([0, 0, wild(chance, 30)])},
        "loops": [loop(number) for number in range(chance.randrange(3))],
        "streams": [stream() | {"words": count()} for _ in range(chance.randrange(4))],
    }


@pytest.mark.parametrize("seed", seeds(2))
def test_an_opencl_board(twinbed, seed):
    chance, enqueued = random.Random(seed), 0
    with peers.serving(twinbed, "aocl-host", {}, "--no-report") as server:
        client = peers.Client(server)
        board = client.command("aocl.describe")["device"]
        buffers = [(client.call(peers.ALLOCATE, board, 0, size).value, size) for size in (64, 5000, 2**26)]
        for _ in range(100):
            command = board_command(chance, buffers, enqueued)
            client.socket.sendall(peers.request(peers.COMMAND, body=json.dumps(command).encode()))
            reply = client.reply()
            assert reply.status in (peers.OK, peers.REFUSED)
            enqueued += reply.status == peers.OK
            client.call(peers.WAIT, count=chance.choice([1, 100, 100_000]) * peers.US)
        assert not server.interrupt().codes & {"aborted", "frames-unaccounted"}
    assert enqueued > 30
