"""The NIC's steering, counters and answers, against published hashes and frames that are built here."""

import collections
import random

import frames as f
import pytest
from helpers import payload_rate, tool
from pytest import approx

# From Microsoft's "Verifying the RSS Hash Calculation": the hash of the addresses alone, and with the ports.
# The last column is with the ports and mlx5's key.
VECTORS = [
    ("66.9.149.187", 2794, "161.142.100.80", 1766, 0x323E8FC2, 0x51CCC178, 0x85D36FEB),
    ("199.92.111.2", 14230, "65.69.140.83", 4739, 0xD718262A, 0xC626B0EA, 0xAAEF97AC),
    ("24.19.198.95", 12898, "12.22.207.184", 38024, 0xD2D0A5DE, 0x5C2B394A, 0x8B7DDCF5),
    ("38.27.205.30", 48228, "209.142.163.6", 2217, 0x82989176, 0xAFC7327F, 0x45141288),
    ("153.39.163.191", 44251, "202.188.127.2", 1303, 0x5D1809C5, 0x10E828A2, 0x1DEAABE7),
]
ADDRESSES, PORTS, MLX5 = 4, 5, 6
MICROSOFT_KEY = bytes.fromhex("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa")


def toeplitz(key, data):
    result, bits = 0, "".join(f"{byte:08b}" for byte in data)
    for place in (place for place, bit in enumerate(bits) if bit == "1"):
        result ^= int.from_bytes(key, "big") >> (8 * len(key) - 32 - place) & 0xFFFFFFFF
    return result


def receive(twinbed, frames, settings=None, **receiver):
    steps = [{"nic.receive": {"ring": 64, **receiver}}, f.play(twinbed, f.spaced(frames, 500)), {"wait": "50 us"}]
    return twinbed.play(steps, settings, "--pcap", platform="gpu-server")


def by_queue(result, queues=64):
    return +collections.Counter({queue: result.counters[f"nic.rx{queue}_packets"] for queue in range(queues)})


def spread(twinbed, key, frames):
    """Frame k is sent k + 1 times, so that each queue's count tells which it got."""
    repeated = [frame for k, frame in enumerate(frames) for _ in range(k + 1)]
    return by_queue(receive(twinbed, repeated, {"nic.rss_key": key}, queues=64))


def expected_spread(hashes):
    return collections.Counter(value % 64 for k, value in enumerate(hashes) for _ in range(k + 1))


@pytest.mark.parametrize(
    ("key", "column", "packet", "vlan"),
    [
        ("microsoft", PORTS, {}, None),
        ("mlx5", MLX5, {}, None),
        ("microsoft", PORTS, {"protocol": f.TCP}, None),
        ("microsoft", PORTS, {"options": b"\1" * 8}, None),
        ("microsoft", PORTS, {}, 100),
        ("microsoft", ADDRESSES, {"protocol": f.ICMP}, None),
        ("microsoft", ADDRESSES, {"fragment": 0x2000}, None),  # the first, which has the ports
        ("microsoft", ADDRESSES, {"fragment": 185}, None),  # the last
        ("microsoft", PORTS, {"fragment": 0x4000}, None),  # DF makes no fragment
    ],
)
def test_rss_follows_the_published_hashes(twinbed, key, column, packet, vlan):
    packets = [f.ipv4(f.udp(bytes(18), row[1], row[3]), source=row[0], to=row[2], **packet) for row in VECTORS]
    frames = [f.ethernet(one, vlan=vlan) for one in packets]
    assert spread(twinbed, key, frames) == expected_spread(row[column] for row in VECTORS)


@pytest.mark.parametrize("shift", [6, 12, 18, 24, 26])
def test_the_upper_bits_of_the_published_hashes(twinbed, shift):
    """A queue shows six bits of the hash, and a key that is shifted right brings the others there."""
    key = f"{int.from_bytes(MICROSOFT_KEY, 'big') >> shift:080x}"
    frames = [f.ethernet(f.ipv4(f.udp(bytes(18), row[1], row[3]), source=row[0], to=row[2])) for row in VECTORS]
    assert spread(twinbed, key, frames) == expected_spread(row[PORTS] >> shift for row in VECTORS)


def test_rss_hashes_ipv6_with_a_key_of_the_user(twinbed):
    rng = random.Random(1)
    key, flows = rng.randbytes(40), [(rng.randbytes(16), rng.randbytes(16), rng.randbytes(4)) for _ in range(8)]
    frames = [f.ethernet(f.ipv6(ports + bytes(12), source, to), f.IPV6) for source, to, ports in flows]
    assert spread(twinbed, key.hex(), frames) == expected_spread(toeplitz(key, b"".join(flow)) for flow in flows)


def test_four_neighbouring_ports_reach_four_queues(twinbed):
    frames = [f.udp_frame(from_port=40000 + k) for k in range(4) for _ in range(k + 1)]
    assert by_queue(receive(twinbed, frames, queues=4), 4) == {2: 1, 3: 2, 0: 3, 1: 4}


def test_a_rule_takes_only_udp_over_ipv4_for_its_port(twinbed):
    misses = [
        f.udp_frame(to_port=2575),
        f.udp_frame(from_port=2574, to_port=9),
        f.ethernet(f.ipv4(f.udp(), f.TCP)),
        f.ethernet(f.ipv4(f.udp(), fragment=185)),
        f.ethernet(f.ipv6(f.udp(), "2001:db8::1", "2001:db8::2"), f.IPV6),
        f.udp_frame(to=bytes.fromhex("020000000099")),
    ]
    hits = [f.udp_frame(), f.ethernet(f.ipv4(f.udp(), to="198.51.100.7"))]  # no rule looks at the IP address
    result = receive(twinbed, misses + hits, port=2574)
    assert result["delivered.packets"] == len(hits)
    assert result.counters["nic.rx_steer_missed_packets"] == result["drops.other"] == len(misses)
    assert "2575" in result.finding("steering-miss")["message"]


def test_a_rule_for_a_port_goes_before_one_for_all(twinbed):
    receivers = [{"nic.receive": {"as": name, "port": port}} for name, port in (("a", 7), ("rest", 0), ("b", 8))]
    capture = f.play(twinbed, f.spaced(f.udp_frame(to_port=port) for port in (7, 8, 8, 9, 9, 9)))
    result = twinbed.play([*receivers, capture], platform="gpu-server")
    assert [result[f"{name}.delivered.packets"] for name in ("a", "b", "rest")] == [1, 2, 3]


def test_the_counters_of_ethtool(twinbed):
    kinds = {"unicast": f.NIC_MAC, "multicast": bytes.fromhex("01005e000001"), "broadcast": f.BROADCAST}
    frames = [f.udp_frame(bytes(101 * k), to=mac) for k, mac in enumerate(kinds.values(), 1) for _ in range(k)]
    ping = f.ethernet(f.ipv4(f.echo(bytes(56)), f.ICMP))
    counters = receive(twinbed, [*frames, ping]).counters
    assert [counters[f"nic.rx_vport_{kind}_packets"] for kind in kinds] == [1, 2, 3]
    assert counters["nic.rx_packets_phy"] == 7
    assert counters["nic.rx_bytes_phy"] == sum(len(frame) + 4 for frame in [*frames, ping])
    assert counters["nic.rx0_bytes"] == sum(map(len, frames))
    assert (counters["nic.tx_packets_phy"], counters["nic.tx_bytes_phy"]) == (1, len(ping) + 4)


def answers(twinbed, *frames):
    return [record.data for record in f.recorded(receive(twinbed, frames, port=2574), f.NIC_MAC)]


def who_has(ip):
    return f.ethernet(f.arp(1, f.TESTER_MAC, f.TESTER_IP, bytes(6), ip), f.ARP, f.BROADCAST)


def ping(data=bytes(56), **packet):
    return f.ethernet(f.ipv4(f.echo(data), f.ICMP, **packet))


def test_arp_is_answered_for_its_own_address_only(twinbed):
    reply = f.ethernet(f.arp(2, f.NIC_MAC, f.NIC_IP, f.TESTER_MAC, f.TESTER_IP), f.ARP, f.TESTER_MAC, f.NIC_MAC)
    assert answers(twinbed, who_has("192.0.2.3"), who_has(f.NIC_IP)) == [f.padded(reply)]


def test_pings_of_any_length_are_echoed(twinbed):
    data = [random.Random(size).randbytes(size) for size in (0, 1, 17, 18, 19, 56, 57, 1471, 1472)]
    packets = [f.ipv4(f.echo(one, kind=0), f.ICMP, f.NIC_IP, f.TESTER_IP) for one in data]
    expected = [f.padded(f.ethernet(packet, to=f.TESTER_MAC, source=f.NIC_MAC)) for packet in packets]
    assert answers(twinbed, *map(ping, data)) == expected


def test_wireshark_accepts_the_answers(twinbed):
    path = receive(twinbed, [who_has(f.NIC_IP), ping(b"odd")], port=2574).folder / "link.pcap"
    fields = ["arp.src.proto_ipv4", "ip.checksum.status", "icmp.checksum.status"]
    options = ["-o", "ip.check_checksum:TRUE", "-Y", "arp.opcode == 2 || icmp.type == 0", "-T", "fields"]
    assert tool("tshark", "-r", path, *options, *(f"-e{name}" for name in fields)).split() == [f.NIC_IP, "1", "1"]


UNANSWERED = {
    "other-ip": ping(to="192.0.2.3"),
    "other-mac": bytes.fromhex("020000000099") + ping()[6:],
    "bad-checksum": ping()[:-1] + b"\1",
    "fragment": ping(fragment=0x2000),
    "cut-short": ping(bytes(500))[:100],
}


@pytest.mark.parametrize("name", UNANSWERED)
def test_a_ping_that_is_damaged_or_for_another_is_not_answered(twinbed, name):
    assert len(answers(twinbed, UNANSWERED[name], ping())) == 1


def test_random_frames_are_all_accounted_for(twinbed):
    rng = random.Random(2)
    starts = [b"\x08\x00\x45", b"\x08\x00\x4f", b"\x08\x00\x40", b"\x08\x06", b"\x86\xdd", b"\x81\x00\0\0" * 3, b""]
    frames = [f.NIC_MAC + f.TESTER_MAC + rng.choice(starts) + rng.randbytes(rng.randrange(90)) for _ in range(1000)]
    result = receive(twinbed, frames, queues=3)
    assert result["delivered.packets"] == sum(by_queue(result, 3).values()) == 1000


@pytest.mark.parametrize("beats", [8, 22])
def test_a_vnx_card_finds_the_nic_and_fills_the_line(twinbed, beats):
    result = twinbed.run("nic/from-vnx", {"packets": 2000, "beats": beats})
    assert not result.codes
    assert result.counters["nic.rx0_bytes"] == 2000 * (42 + 64 * beats)
    assert result["delivered.packet_rate"] * 8 * 64 * beats == approx(payload_rate(64 * beats), rel=0.002)
