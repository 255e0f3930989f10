"""Single commands and their statuses. Opcodes, offsets and codes are those of NVMe 1.3."""

import random
import struct

import pytest
from helpers import buffer
from pytest import approx
from test_nvme import KIB, MIB, PAGE, filled, io, outcome, play

FLUSH, WRITE, READ, WRITE_ZEROES, TRIM = 0, 1, 2, 8, 9
DELETE_SQ, CREATE_SQ, GET_LOG, DELETE_CQ, CREATE_CQ, IDENTIFY, SET_FEATURE, GET_FEATURE = 0, 1, 2, 4, 5, 6, 9, 10
BLOCKS = 2048


def command(label, opcode, **words):
    return {"nvme.command": {"as": label, "opcode": opcode, **words}}


def admin(label, opcode, **words):
    return command(label, opcode, queue="admin", **words)


def halves(low, high):
    return high << 16 | low


def new_queue(label, opcode, queue=9, entries=16, link=0, flags=1, **words):
    """`link` is a submission queue's completion queue, or a completion queue's vector."""
    return admin(label, opcode, buffer="data", cdw10=halves(queue, entries - 1), cdw11=halves(flags, link), **words)


STATUSES = [
    (0x000, command("last_block", READ, buffer="data", cdw10=BLOCKS - 1)),
    (0x000, command("all_of_mdts", READ, buffer="data", cdw12=255)),
    (0x000, command("flush", FLUSH)),
    (0x001, command("io_opcode", 0x7F)),
    (0x001, admin("admin_opcode", 0x7F)),
    (0x002, command("over_mdts", READ, buffer="data", cdw12=256)),
    (0x002, command("sgl", READ, buffer="data", flags=0x40)),
    (0x002, command("fused", READ, buffer="data", flags=1)),
    (0x002, admin("cns", IDENTIFY, buffer="data", cdw10=0x7F)),
    (0x002, admin("feature", GET_FEATURE, cdw10=0x7F)),
    (0x002, new_queue("scattered", CREATE_CQ, flags=0)),
    (0x004, command("nowhere", WRITE, prp1=2**50)),
    (0x00B, command("namespace", READ, buffer="data", nsid=2)),
    (0x00B, admin("identify_namespace", IDENTIFY, buffer="data", nsid=0)),
    (0x00C, admin("late_queue_count", SET_FEATURE, cdw10=7)),
    (0x013, command("prp1", READ, buffer="data", skip=2)),
    (0x013, new_queue("queue_offset", CREATE_CQ, skip=64)),
    (0x080, command("beyond", READ, buffer="data", cdw10=BLOCKS)),
    (0x080, command("across", WRITE, buffer="data", cdw10=BLOCKS - 1, cdw12=1)),
    (0x080, command("wraps", READ, buffer="data", cdw10=2**32 - 1, cdw11=2**32 - 1, cdw12=1)),
    (0x080, command("zeroes", WRITE_ZEROES, cdw10=BLOCKS - 1, cdw12=1)),
    (0x100, new_queue("no_cq", CREATE_SQ, link=9)),
    (0x101, new_queue("queue_0", CREATE_CQ, queue=0)),
    (0x101, new_queue("taken", CREATE_CQ, queue=1)),
    (0x101, admin("no_sq", DELETE_SQ, cdw10=9)),
    (0x102, new_queue("one_entry", CREATE_CQ, entries=1)),
    (0x102, new_queue("over_mqes", CREATE_CQ, entries=65536)),
    (0x108, new_queue("vector", CREATE_CQ, flags=3, link=2047)),
    (0x109, admin("log", GET_LOG, buffer="data", cdw10=0x7F)),
    (0x000, new_queue("cq", CREATE_CQ)),
    (0x000, new_queue("sq", CREATE_SQ, link=9)),
    (0x10C, admin("cq_in_use", DELETE_CQ, cdw10=9)),
    (0x000, admin("sq_gone", DELETE_SQ, cdw10=9)),
    (0x000, admin("cq_gone", DELETE_CQ, cdw10=9)),
    (0x280, command("write_fault", WRITE, buffer="data")),
    (0x281, command("unreadable", READ, buffer="data", cdw10=1024)),
]


@pytest.mark.parametrize("completion", ["interrupt", "poll"])
def test_each_command_gets_its_status_and_the_queue_goes_on(twinbed, completion):
    steps, expected = [buffer("data", "host", 256 * KIB)], {}
    for status, step in STATUSES:
        words = {**step["nvme.command"], "completion": completion}
        label = words["as"]
        steps += [{"nvme.command": words}, command(f"after_{label}", READ, buffer="data", completion=completion)]
        expected |= {label: status, f"after_{label}": 0}
    drive = {"ssd.capacity": BLOCKS * 512, "ssd.write_errors": 1, "ssd.bad_offset": 1024 * 512, "ssd.bad_size": 1}
    result = play(twinbed, steps, drive)
    assert {label: result[f"{label}.command.status"] for label in expected} == expected
    assert result.counters["ssd.errors"] == sum(status != 0 for status, _ in STATUSES)
    assert "bad-command" in result.codes
    assert "command-timeout" not in result.codes


@pytest.mark.parametrize(
    ("preset", "name", "gigabytes", "mdts", "cache", "block"),
    [("p4500", b"P4500", 2000, 5, 0, 512), ("970-pro", b"970 PRO", 512, 6, 1, 4096)],
)
def test_identify_data_is_where_the_specification_puts_it(twinbed, preset, name, gigabytes, mdts, cache, block):
    steps = []
    for cns, (page, nsid) in enumerate({"namespace": 1, "controller": 0, "active": 0}.items()):
        steps += [buffer(page, "host", 4 * KIB, "random"), admin(page, IDENTIFY, buffer=page, cdw10=cns, nsid=nsid)]
        steps.append({"save": page})
    result = play(twinbed, steps, {"ssd": preset, "ssd.block_size": block})
    controller, namespace = result.saved("controller"), result.saved("namespace")
    assert name in controller[24:64]
    assert all(32 <= letter < 127 for letter in controller[4:72])  # SN, MN and FR are padded with spaces
    assert (controller[77], controller[512], controller[513], controller[525]) == (mdts, 0x66, 0x44, cache)
    assert struct.unpack_from("<I", controller, 80) == (0x10300,)
    assert struct.unpack_from("<IH", controller, 516) == (1, 0b1100)  # NN; ONCS has trim and write zeroes
    size, capacity, used = struct.unpack_from("<3Q", namespace)
    assert size * block == approx(gigabytes * 1e9, rel=1e-3)
    assert used <= capacity <= size
    assert 2 ** namespace[128 + 4 * (namespace[26] & 15) + 2] == block
    assert result.saved("active") == struct.pack("<I", 1).ljust(4 * KIB, b"\0")


def test_the_health_log_counts_commands_and_thousands_of_sectors(twinbed):
    steps = [PAGE, buffer("data", "host", MIB), io("write", "write", "data"), io("read", "read", "page")]
    steps += [admin("log", GET_LOG, buffer="page", nsid=2**32 - 1, cdw10=halves(2, 127)), {"save": "page"}]
    log = play(twinbed, steps).saved("page")
    assert [int.from_bytes(log[at : at + 16], "little") for at in (32, 48, 64, 80)] == [1, 3, 1, MIB // (128 * KIB)]


def test_a_command_follows_a_long_list_from_inside_a_page(twinbed):
    data = random.Random(1).randbytes(2 * MIB)
    blocks = len(data) // 512 - 1
    steps = [filled(twinbed, "data", "gpu", data), command("long", WRITE, buffer="data", skip=4, cdw12=blocks - 1)]
    result = play(twinbed, [*steps, {"nvme.save": {"size": 2 * MIB}}], {"ssd.mdts": 0})
    assert result.saved("drive") == data[4 : 4 + blocks * 512] + bytes(512)


@pytest.mark.parametrize(("attributes", "trims"), [(4, True), (0, False)])
def test_dataset_management_trims_its_ranges_if_told_to_deallocate(twinbed, attributes, trims):
    ranges = struct.pack("<IIQIIQ", 0, 2, 1, 0, 1, 6)
    steps = [filled(twinbed, "data", "host", b"x" * 4096), filled(twinbed, "ranges", "host", ranges)]
    steps += [io("write", "write", "data"), command("trim", TRIM, buffer="ranges", cdw10=1, cdw11=attributes)]
    saved = play(twinbed, [*steps, {"nvme.save": {"size": 4096}}]).saved("drive")
    assert saved == b"".join((b"\0" if trims and block in (1, 2, 6) else b"x") * 512 for block in range(8))


def test_coalescing_holds_a_lone_interrupt_back_for_its_time(twinbed):
    setting = 5 << 8 | 7  # 500 us, or 8 entries
    steps = [PAGE, io("before", "read", "page"), admin("set", SET_FEATURE, cdw10=8, cdw11=setting)]
    steps += [admin("get", GET_FEATURE, cdw10=8), io("after", "read", "page", offset=MIB)]
    result = play(twinbed, steps, {"ssd": "p4800x"})
    assert result["get.command.result"] == setting
    assert result["after.io.time"] - result["before.io.time"] == approx(500e-6, abs=1e-6)


def test_coalescing_sends_one_interrupt_for_its_number_of_entries(twinbed):
    interrupts = []
    for setting in (0, 255 << 8 | 7):
        steps = [buffer("data", "host", 8 * MIB), admin("set", SET_FEATURE, cdw10=8, cdw11=setting)]
        result = play(twinbed, [*steps, io("long", "read", "data")])
        assert outcome(result, "long") == (8 * MIB, 0)
        interrupts.append(result.counters["ssd.interrupts"])
    assert interrupts[0] - interrupts[1] == 64 - 64 // 8
