"""The register maps of both revisions by raw offset, the CMAC, and the network layer.

The offsets and values are those of VNx's sources. A read with `expect` fails the run if the value is another.
"""

import pytest
from helpers import (
    CONNECT,
    FAR,
    HEADERS,
    IDLE,
    NEAR,
    PRODUCER,
    expect,
    read,
    reads,
    start,
    wait,
    write,
)
from pytest import approx

CMAC_BASE = {2025: 0, 2021: 0x1000}
PROBE_BASE = {2025: 0x400, 2021: 0x1000}

# kernel, name, offset in 2025, offset in 2021, value at reset
WRITABLE = [
    ("cmac_{}", "gt_loopback", 0x90, 0x1090, 0),
    ("cmac_{}", "gt_reset_reg", 0x0, 0x1000, 0),
    ("cmac_{}", "reset_reg", 0x4, 0x1004, 0),
    ("cmac_{}", "user_reg0", 0xCC, None, 0),
    ("cmac_{}", "rsfec_config_ind_corr", 0x1000, None, 0),
    ("networklayer_{}", "ip_address", 0x18, 0x88, 0xC0A80005),
    ("networklayer_{}", "gateway", 0x1C, 0x8C, 0xC0A80001),
    ("networklayer_{}", "ip_mask", 0x20, 0x90, 0xFFFFFF00),
    ("networklayer_{}", "udp_theirIP_offset[15]", 0x820 + 8 * 15, 0x2010 + 8 * 15, 0),
    ("networklayer_{}", "udp_theirPort_offset[1]", 0x8A0 + 8, 0x2090 + 8, 0),
    ("networklayer_{}", "udp_myPort_offset[2]", 0x920 + 16, 0x2110 + 16, 0),
    ("networklayer_{}", "udp_valid_offset[3]", 0x9A0 + 24, 0x2190 + 24, 0),
    ("networklayer_{}", "arp_valid_offset[63]", 0x1100 + 252, 0x5400 + 252, 0),
    ("networklayer_{}", "arp_ip_addr_offset[255]", 0x1400 + 4 * 255, 0x5000 + 4 * 255, 0),
    ("networklayer_{}", "arp_mac_addr_offset[255]", 0x1800 + 8 * 255, 0x4800 + 8 * 255, 0),
    ("networklayer_{}", "arp_discovery", 0x1010, 0x5500, 0),
    ("traffic_generator_{}_3", "mode", 0x10, 0x10, 0),
    ("traffic_generator_{}_3", "dest_id", 0x14, 0x14, 0),
    ("traffic_generator_{}_3", "number_packets", 0x18, 0x18, 0),
    ("traffic_generator_{}_3", "number_beats", 0x20, 0x20, 0),
    ("traffic_generator_{}_3", "time_between_packets", 0x24, 0x24, 0),
    ("traffic_generator_{}_3", "reset_fsm", 0x28, 0x28, 0),
    ("collector_{}_3", "out", 0x10, 0x10, 0),
    ("collector_{}_3", "received_packets", 0x1C, 0x1C, 0),
]

# kernel, offset in 2025, offset in 2021, value
AT_RESET = [
    ("cmac_1", 0x0C, 0x100C, 1),
    ("cmac_1", 0x14, 0x1014, 1),
    ("cmac_1", 0x20, 0x1020, 1),
    ("cmac_1", 0x24, 0x1024, 0x0301),
    ("cmac_1", 0x204, 0x1204, 0x3),
    ("cmac_0", 0x204, 0x1204, 0xC0),  # it has no cable
    ("cmac_1", None, 0x80 + 0x1000, 0x111),
    ("networklayer_1", 0x10, 0x80, 0x35029DE5),
    ("networklayer_1", 0x14, 0x84, 0x000A),
    ("networklayer_1", None, 0xFC, 0x5E771465),
    ("networklayer_1", 0x5F4, 0x11F4, 250_000_000),
    ("networklayer_1", 0x5F8, 0x11F8, 12),
    ("networklayer_1", 0x5FC, 0x11FC, 0xADACED),
    ("networklayer_1", 0x810, 0x2210, 16),
    ("traffic_generator_1_0", 0x0, 0x0, IDLE),
    ("traffic_generator_1_0", 0x80, 0x80, IDLE),  # only 7 address bits are decoded
    ("traffic_generator_1_0", 0x2C, 0x2C, 0),
    ("collector_1_0", 0x0, 0x0, IDLE),
]


@pytest.mark.parametrize("interface", [0, 1])
def test_names_and_offsets_reach_the_same_registers(twinbed, revision, interface):
    steps = []
    for kernel, name, new, old, reset in WRITABLE:
        if (offset := new if revision == 2025 else old) is not None:
            path = f"w0.{kernel.format(interface)}"
            steps += [expect(f"{path}.{offset:#x}", reset), write(path, **{hex(offset): 1})]
            steps += [expect(f"{path}.{name}", 1)]
    assert "unmapped-register" not in twinbed.play(steps, {"revision": revision}).codes


def test_constants_and_status_after_reset(twinbed, revision):
    steps = []
    for kernel, new, old, value in AT_RESET:
        if (offset := new if revision == 2025 else old) is not None:
            steps += [read(f"w0.{kernel}.{offset:#x}", "stale"), expect(f"w0.{kernel}.{offset:#x}", value)]
    assert not twinbed.play(steps, {"revision": revision}).codes


def test_a_read_only_register_keeps_its_value(twinbed):
    result = twinbed.play([write("w0.cmac_1", **{"0x24": 5}), expect("w0.cmac_1.version", 0x0301)])
    assert result.codes == {"read-only-register"}


@pytest.mark.parametrize(("beats", "size_class"), [(1, 5), (2, 6), (4, 7), (8, 8), (23, 9), (24, 12), (128, 15)])
def test_cmac_statistics_count_between_snapshots(twinbed, revision, beats, size_class):
    base = CMAC_BASE[revision]
    tick = {"write": {f"{card}.cmac_1.{base + 0x2B0:#x}": 1 for card in ("w0", "w1")}}
    size = 64 * beats + HEADERS + 4
    wanted = {0: 10, 1: 10, 2: 10 * size, 3: 10 * size, size_class: 10}

    def statistics(values):
        lists = (("w0", base + 0x500), ("w1", base + 0x608))
        return [expect(f"{card}.cmac_1.{at + 8 * j:#x}", values.get(j, 0)) for card, at in lists for j in range(18)]

    steps = [CONNECT, tick, tick, start(NEAR, PRODUCER, 10, beats), wait(), *statistics({})]
    steps += [tick, *statistics(wanted), tick, *statistics({})]
    twinbed.play(steps, {"revision": revision})


def test_the_cmac_counts_its_own_clock(twinbed):
    tick = write("w0.cmac_1", stat_pm_tick=1)
    result = twinbed.play([tick, wait("10 ms"), tick, read("w0.cmac_1.0x2b8", "cycles")])
    assert result["cycles"] == approx(10e-3 * 322.265625e6, rel=1e-4)


def test_loopback_returns_frames_without_a_cable(twinbed, revision):
    socket = {"theirIP": "192.168.0.5", "theirPort": 7, "myPort": 7, "valid": 1}
    steps = [write("w0.cmac_0", gt_loopback=1)]
    steps += [write("w0.networklayer_0", **{f"udp_{name}_offset[0]": value for name, value in socket.items()})]
    steps += [write("w0.networklayer_0", arp_discovery=1), wait("50 us")]
    steps += [start("w0.traffic_generator_0_0", PRODUCER, 10), wait()]
    steps += [expect("w0.traffic_generator_0_0.in_traffic_packets", 10)]
    assert not twinbed.play(steps, {"revision": revision}).codes


def test_the_twelve_probes_count_their_own_headers(twinbed, revision):
    base = PROBE_BASE[revision]
    app_out, udp_out = (9, 10) if revision == 2025 else (10, 9)
    payload, packet, frame = 320, 320 + 28, 320 + HEADERS
    sizes = {
        "w0": {app_out: payload, udp_out: packet, 6: frame, 7: frame},
        "w1": {0: frame, 1: packet, 8: packet, 11: payload},
    }
    steps = [CONNECT, *(write(f"{card}.networklayer_1", **{hex(base + 0x1F0): 1}) for card in sizes)]
    steps += [start(NEAR, PRODUCER, 10, beats=5, gap=95), wait()]
    places = [(card, slot) for card in sizes for slot in range(12)]
    for card, slot in places:
        for n, part in enumerate(("cycles", "bytes", "packets")):
            steps += [read(f"{card}.networklayer_1.{base + 24 * slot + 8 * n:#x}", f"{card}.{slot}.{part}")]
    result = twinbed.play(steps, {"revision": revision})
    for card, slot in places:
        size = sizes[card].get(slot)
        wanted = [approx(9 * 100 + size / 64, abs=4), 10 * size, 10] if size else [0, 0, 0]
        assert [result[f"{card}.{slot}.{part}"] for part in ("cycles", "bytes", "packets")] == wanted, (card, slot)


def test_a_scan_fills_the_arp_table_in_wire_order_and_teaches_the_peer_nothing(twinbed, revision):
    near, far = "w0.networklayer_1", "w1.networklayer_1"
    steps = [{CONNECT: {"arp": "off"}}, write(near, arp_discovery=1), wait("50 us")]
    steps += [
        expect(f"{near}.arp_out_packets", 256),
        expect(f"{near}.arp_out_bytes", 256 * 60),
        expect(f"{far}.arp_in_packets", 256),
        expect(f"{near}.arp_valid_offset[2]", 1 << 16),
        expect(f"{near}.arp_ip_addr_offset[10]", 0x0A00A8C0),
        expect(f"{near}.arp_mac_addr_offset[10]", 0x0A9D02350A00),
        expect(f"{far}.arp_valid_offset[1]", 0),
    ]
    twinbed.play(steps, {"revision": revision})


@pytest.mark.parametrize(
    ("card", "register", "value", "drop"),
    [
        ("w0", "udp_valid_offset[0]", 0, "socket-not-valid"),
        ("w0", "udp_theirIP_offset[0]", "10.0.0.10", "arp-miss"),  # the next hop is now the gateway
        ("w1", "udp_theirIP_offset[0]", "192.168.0.6", "no-socket-match"),
        ("w1", "udp_theirPort_offset[0]", 1, "no-socket-match"),
        ("w1", "ip_address", "192.168.0.11", "no-socket-match"),
        ("w1", "udp_valid_offset[0]", 0, None),  # receiving ignores the valid bit
        ("w1", "mac_address", "02:00:00:00:00:01", None),  # and the destination MAC
    ],
)
def test_what_the_network_layer_checks(twinbed, card, register, value, drop):
    steps = [CONNECT, write(f"{card}.networklayer_1", **{register: value}), start(NEAR, PRODUCER, 10), wait()]
    result = twinbed.play(steps + reads(FAR, "in_traffic_packets"))
    assert result["in_traffic_packets"] == (0 if drop else 10)
    assert result.codes == ({drop} if drop else set())


def test_the_lowest_matching_socket_wins(twinbed):
    twin = {"theirIP": "192.168.0.5", "theirPort": 62175, "myPort": 60512 + 3}
    steps = [{CONNECT: {"far_socket": 3}}]
    steps += [write("w1.networklayer_1", **{f"udp_{name}_offset[2]": value for name, value in twin.items()})]
    twinbed.play([*steps, start(NEAR, PRODUCER, 10), wait(), expect("w1.traffic_generator_1_2.in_traffic_packets", 10)])


@pytest.mark.parametrize("interface", [0, 1])
def test_each_interface_works_alone(twinbed, interface):
    result = twinbed.run("vnx/rtt", {"packets": 100, "interface": interface})
    assert result["rtt.cycles.mean"] == approx(307.75, abs=1)
    assert result.counters[f"w1.cmac_{interface}.rx_packets"] >= 100
    assert result.counters[f"w1.cmac_{1 - interface}.rx_packets"] == 0
