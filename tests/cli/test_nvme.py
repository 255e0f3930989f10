"""A drive's data, errnos and faults. TWINBED_SEEDS sets how many random sequences of calls are tried."""

import errno
import os
import random

import pytest
from helpers import buffer
from pytest import approx

SEEDS = range(max(10, int(os.environ.get("TWINBED_SEEDS", "10"))))
PRESETS = ["p4500", "p3700", "p3600", "p4800x", "970-pro"]
KIB, MIB, GIB = 2**10, 2**20, 2**30
PAGE = buffer("page", "host", 4 * KIB)


def play(twinbed, steps, settings=None, *options, **keys):
    return twinbed.play(steps, settings, *options, platform="ssd-host", **keys)


def io(label, op, memory=None, **settings):
    return {"nvme.io": {"as": label, "op": op, **({"buffer": memory} if memory else {}), **settings}}


def outcome(result, label):
    return result[f"{label}.io.bytes"], result[f"{label}.io.errno"]


def message(result, code):
    return result.finding(code)["message"]


def filled(twinbed, name, card, data):
    """The step that makes a buffer with these bytes."""
    path = twinbed.folder / f"{name}.in"
    path.write_bytes(data)
    return {"buffer": {"name": name, "card": card, "file": str(path)}}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_calls_agree_with_a_byte_array(twinbed, seed):
    """Copies share pages, which later calls change on either side. With --exact they share none."""
    rng = random.Random(seed)
    block, size = rng.choice([512, 512, 4096]), 3 * MIB  # more than one page of PRPs can name
    settings = {"ssd": PRESETS[seed % len(PRESETS)], "ssd.block_size": block, "ssd.mdts": [0, 1, 5, 9][seed % 4]}
    base = rng.choice([0, 4 * GIB - MIB, 300 * GIB])
    drive = bytearray(size)
    memory = {card: bytearray(rng.randbytes(size)) for card in ("host", "gpu")}
    steps = [filled(twinbed, f"on_{card}", card, data) for card, data in memory.items()]
    for number in range(60):
        op, card = rng.choice(["read", "read", "write", "write", "write", "trim", "zero"]), rng.choice(list(memory))
        length = block * rng.randint(1, rng.choice([2, 20, 300, size // block]))
        offset, skip = (block * rng.randint(0, (size - length) // block) for _ in range(2))
        if rng.random() < 0.5:
            offset, skip = offset // (4 * KIB) * 4 * KIB, skip // (4 * KIB) * 4 * KIB
        call = {"offset": base + offset, "size": length, "completion": rng.choice(["interrupt", "poll"])}
        if op == "read":
            memory[card][skip : skip + length] = drive[offset : offset + length]
        else:
            drive[offset : offset + length] = memory[card][skip : skip + length] if op == "write" else bytes(length)
        if op in ("read", "write"):
            call |= {"buffer": f"on_{card}", "skip": skip}
        steps.append(io(f"call{number}", op, **call))
    steps += [{"save": "on_host"}, {"save": "on_gpu"}, {"nvme.save": {"offset": base, "size": size}}]
    scenario = twinbed.scenario(steps, "ssd-host")
    result, exact = (twinbed.run(scenario, settings, *mode) for mode in ([], ["--exact"]))
    assert not result.codes
    assert result.repeatable == exact.repeatable
    expected = {"drive": drive, "on_host": memory["host"], "on_gpu": memory["gpu"]}
    assert [name for name, data in expected.items() if not result.saved(name) == exact.saved(name) == data] == []


def test_a_loaded_file_can_be_read_and_saved(twinbed):
    data = random.Random(1).randbytes(10_001)
    (twinbed.folder / "input.bin").write_bytes(data)
    steps = [
        {"nvme.load": {"file": "input.bin", "name": "data"}},
        buffer("gpu", "gpu", 16 * KIB),
        io("all", "read", "gpu", name="data"),
        {"save": "gpu"},
        {"nvme.save": {"name": "data", "to": "back.bin"}},
    ]
    result = play(twinbed, steps)
    assert outcome(result, "all") == (len(data), 0)
    assert result.saved("gpu")[: len(data)] == result.saved("back") == data


def test_bytes_can_be_loaded_at_any_offset_but_not_beyond_the_end(twinbed):
    (twinbed.folder / "input.bin").write_bytes(b"twin")
    steps = [{"nvme.load": {"file": "input.bin", "offset": MIB - 5}}, {"nvme.save": {"offset": MIB - 7, "size": 7}}]
    assert play(twinbed, steps, {"ssd.capacity": MIB}).saved("drive") == b"\0\0twin\0"
    steps[0]["nvme.load"]["offset"] = MIB - 3
    twinbed.call("run", twinbed.scenario(steps, "ssd-host", set={"ssd.capacity": MIB}), code=2)


def test_a_file_that_grows_keeps_its_data_and_spares_its_neighbour(twinbed):
    first, second = (random.Random(seed).randbytes(MIB) for seed in (1, 2))
    steps = [filled(twinbed, "first", "host", first), filled(twinbed, "second", "host", second)]
    steps += [io("a", "write", "first", name="a"), io("b", "write", "first", name="b")]
    steps += [io("more", "write", "second", name="a", offset=MIB)]
    steps += [{"nvme.save": {"name": name, "to": f"{name}.bin"}} for name in "ab"]
    result = play(twinbed, steps)
    assert (result.saved("a") == first + second, result.saved("b") == first) == (True, True)


@pytest.mark.parametrize(("block", "error"), [(512, 4), (4096, 512)])
@pytest.mark.parametrize(("key", "word"), [("skip", "address"), ("size", "length"), ("offset", "offset")])
def test_a_misaligned_call_says_what_is_wrong(twinbed, key, word, block, error):
    call = {"skip": block, "size": block, "offset": block}
    steps = [buffer("data", "gpu", 64 * KIB), io("bad", "read", "data", **{**call, key: block + error})]
    result = play(twinbed, [*steps, io("good", "read", "data", **call)], {"ssd.block_size": block})
    assert (outcome(result, "bad"), outcome(result, "good")) == ((0, errno.EINVAL), (block, 0))
    assert [one for one in ("address", "length", "offset") if one in message(result, "io-error")] == [word]
    assert result.counters["ssd.reads"] == 1


def test_calls_at_the_end_of_the_drive_behave_as_on_linux(twinbed):
    steps = [io(f"{op}_across", op, "page", offset=MIB - 512) for op in ("read", "write")]
    steps += [io(f"{op}_beyond", op, "page", offset=MIB) for op in ("read", "write")]
    result = play(twinbed, [PAGE, *steps, io("trim", "trim", offset=MIB - 512, size=1024)], {"ssd.capacity": MIB})
    assert outcome(result, "read_across") == outcome(result, "write_across") == (512, 0)
    assert outcome(result, "read_beyond") == (0, 0)
    assert outcome(result, "write_beyond") == (0, errno.ENOSPC)
    assert outcome(result, "trim") == (0, errno.EINVAL)


def test_a_buffer_that_cannot_be_pinned_gives_efault(twinbed):
    result = play(twinbed, [buffer("data", "gpu", 4 * KIB), io("bar", "read", "data", pinnable="off")])
    assert outcome(result, "bar") == (0, errno.EFAULT)


@pytest.mark.parametrize(
    ("mdts", "stripes", "offset", "size", "commands"),
    [
        (5, "off", 4 * KIB, 128 * KIB, 1),
        (5, "on", 4 * KIB, 128 * KIB, 2),
        (5, "on", 0, MIB, 8),
        (1, "off", 0, 20 * KIB, 3),
        (0, "off", 0, 1280 * KIB, 1),
        (0, "off", 0, 1284 * KIB, 2),
    ],
)
def test_a_call_is_split_as_linux_would(twinbed, mdts, stripes, offset, size, commands):
    steps = [buffer("data", "host", size), io("one", "read", "data", offset=offset)]
    assert play(twinbed, steps, {"ssd.mdts": mdts, "ssd.stripes": stripes}).counters["ssd.reads"] == commands


def test_polling_saves_the_wake_up(twinbed):
    steps = [io(how, "read", "page", completion=how, offset=n * GIB) for n, how in enumerate(["interrupt", "poll"])]
    result = play(twinbed, [PAGE, *steps], {"ssd": "p4800x", "host.wake_latency": "50 us"})
    assert result["interrupt.io.time"] - result["poll.io.time"] == approx(50e-6, abs=1e-6)


@pytest.mark.parametrize(("cache", "waits"), [("on", True), ("off", False)])
def test_only_a_volatile_cache_makes_sync_and_fua_wait_for_the_flash(twinbed, cache, waits):
    steps = [PAGE, io("plain", "write", "page"), io("sync", "sync"), io("fua", "write", "page", durable="on")]
    result = play(twinbed, steps, {"ssd.volatile_cache": cache, "ssd.program_time": "10 ms"})
    assert [result[f"{call}.io.time"] > 9e-3 for call in ("plain", "sync", "fua")] == [False, waits, waits]


@pytest.mark.parametrize(("op", "setting"), [("read", "host.peer_write"), ("write", "host.peer_read")])
def test_a_platform_without_a_peer_route_says_so(twinbed, op, setting):
    result = play(twinbed, [buffer("data", "gpu", 4 * KIB), io("peer", op, "data")], {setting: "0 B/s"})
    assert outcome(result, "peer") == (0, errno.EIO)
    assert setting.removeprefix("host.") in message(result, "no-peer-route")


def test_only_reads_that_touch_a_bad_byte_fail(twinbed):
    steps = [io(f"page{n}", "read", "page", offset=n * 4 * KIB) for n in range(4)]
    result = play(twinbed, [PAGE, *steps], {"ssd.bad_offset": 4 * KIB, "ssd.bad_size": 4 * KIB + 1})
    assert [result[f"page{n}.io.errno"] for n in range(4)] == [0, errno.EIO, errno.EIO, 0]
    assert result.counters["ssd.media_errors"] == 2
    assert "media-error" in result.codes


def test_a_slow_die_delays_only_its_own_pages(twinbed):
    order = [5, 2, 7, 0, 3, 6, 1, 4]  # which is no stream
    steps = [PAGE, *(io(f"page{n}", "read", "page", offset=n * 16 * KIB) for n in order)]
    drive = {"ssd.channels": 2, "ssd.dies": 2, "ssd.page_size": "16 KiB", "ssd.read_time": "100 us", "ssd.slow_die": 1}
    sound, slow = (play(twinbed, steps, {**drive, "ssd.slowdown": factor}) for factor in (1, 11))
    delays = [slow[f"page{n}.io.time"] - sound[f"page{n}.io.time"] for n in range(8)]
    assert delays == approx([0, 1e-3, 0, 0] * 2, abs=1e-7)


def test_a_write_survives_a_short_failure_of_the_controller(twinbed):
    data = random.Random(1).randbytes(2 * MIB)
    steps = [filled(twinbed, "data", "gpu", data), io("long", "write", "data"), {"nvme.save": {"size": len(data)}}]
    result = play(twinbed, steps, faults=[{"at": "400 us", "for": "1 ms", "target": "ssd", "failed": "on"}])
    assert outcome(result, "long") == (len(data), 0)
    assert result["long.io.time"] == approx(30, abs=0.1)  # Linux's timeout
    assert {"controller-failed", "command-timeout"} <= result.codes
    assert result.saved("drive") == data


@pytest.mark.parametrize("at", ["0 us", "20 us", "400 us"])
def test_a_controller_that_stays_failed_gives_eio(twinbed, at):
    steps = [buffer("data", "host", 2 * MIB), io("first", "read", "data"), io("later", "read", "data")]
    result = play(twinbed, steps, faults=[{"at": at, "target": "ssd", "failed": "on"}])
    assert outcome(result, "first") == outcome(result, "later") == (0, errno.EIO)
    assert result["later.io.time"] < 1e-3
    assert "drive-removed" in result.codes
