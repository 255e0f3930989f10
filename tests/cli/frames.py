"""Builders and readers of Ethernet frames, capture files and the matrix service's packets."""

import ipaddress
import itertools
import struct
from typing import NamedTuple

TESTER_IP, NIC_IP = "192.0.2.1", "192.0.2.2"
TESTER_MAC, NIC_MAC = bytes.fromhex("0200c0000201"), bytes.fromhex("0200c0000202")
BROADCAST = b"\xff" * 6
IPV4, ARP, VLAN, IPV6, MAC_CONTROL = 0x0800, 0x0806, 0x8100, 0x86DD, 0x8808
ICMP, TCP, UDP = 1, 6, 17
REQUEST_PORT, CHUNK = 2574, 360


def address(text):
    return ipaddress.ip_address(text).packed


def checksum(data):
    """RFC 1071. It is 0 over bytes that hold their own checksum."""
    total = sum(word for (word,) in struct.iter_unpack(">H", data + bytes(len(data) % 2)))
    while total > 0xFFFF:
        total = (total & 0xFFFF) + (total >> 16)
    return total ^ 0xFFFF


def with_checksum(data, offset):
    return data[:offset] + struct.pack(">H", checksum(data)) + data[offset + 2 :]


def ethernet(packet, kind=IPV4, to=NIC_MAC, source=TESTER_MAC, vlan=None):
    tag = b"" if vlan is None else struct.pack(">HH", VLAN, vlan)
    return to + source + tag + struct.pack(">H", kind) + packet


def ipv4(body, protocol=UDP, source=TESTER_IP, to=NIC_IP, fragment=0, options=b""):
    size = 20 + len(options)
    fields = struct.pack(">BBHHHBBH", 0x40 | size // 4, 0, size + len(body), 0, fragment, 64, protocol, 0)
    return with_checksum(fields + address(source) + address(to) + options, 10) + body


def ipv6(body, source, to, protocol=UDP):
    return struct.pack(">IHBB", 6 << 28, len(body), protocol, 64) + address(source) + address(to) + body


def udp(payload=bytes(18), from_port=40000, to_port=REQUEST_PORT):
    return struct.pack(">4H", from_port, to_port, 8 + len(payload), 0) + payload


def udp_frame(payload=bytes(18), from_port=40000, to_port=REQUEST_PORT, **framing):
    return ethernet(ipv4(udp(payload, from_port, to_port)), **framing)


def arp(operation, sender_mac, sender_ip, target_mac, target_ip):
    formats = struct.pack(">HHBBH", 1, IPV4, 6, 4, operation)
    return formats + sender_mac + address(sender_ip) + target_mac + address(target_ip)


def echo(data, kind=8):
    return with_checksum(struct.pack(">BBHHH", kind, 0, 0, 0x1234, len(data)) + data, 2)


def padded(frame):
    return frame.ljust(60, b"\0")


class Record(NamedTuple):
    """A packet of a capture. `length` is what it had on the wire, if that was more than was kept."""

    ns: int
    data: bytes
    length: int = 0


def spaced(frames, gap=0, start=0):
    return [Record(start + k * gap, frame) for k, frame in enumerate(frames)]


def pcap(records, order="<", nanoseconds=True, link=1):
    parts = [struct.pack(order + "IHHiIII", 0xA1B23C4D if nanoseconds else 0xA1B2C3D4, 2, 4, 0, 0, 262144, link)]
    for ns, data, length in records:
        fraction = ns % 10**9 // (1 if nanoseconds else 1000)
        parts += [struct.pack(order + "4I", ns // 10**9, fraction, len(data), length or len(data)), data]
    return b"".join(parts)


def pcapng(records, order="<", nanoseconds=True, link=1):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + size + body + size

    resolution = struct.pack(order + "HHB3xI", 9, 1, 9, 0) if nanoseconds else b""
    parts = [block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))]
    parts += [block(1, struct.pack(order + "HHI", link, 0, 262144) + resolution)]
    for ns, data, length in records:
        stamp = divmod(ns if nanoseconds else ns // 1000, 2**32)
        parts += [block(6, struct.pack(order + "5I", 0, *stamp, len(data), length or len(data)) + data)]
    return b"".join(parts)


def play(twinbed, content, **settings):
    """The step that plays a file's bytes, or a list of records."""
    path = twinbed.folder / f"capture{next(twinbed.numbers)}.pcap"
    path.write_bytes(content if isinstance(content, bytes) else pcap(content))
    return {"traffic.send": {"file": str(path), **settings}}


def recorded(result, source=None, link="link"):
    """What --pcap recorded on a link, from one MAC address or from all."""
    data = (result.folder / f"{link}.pcap").read_bytes()
    assert data[:4] == struct.pack("<I", 0xA1B23C4D)
    records, at = [], 24
    while at < len(data):
        seconds, ns, kept = struct.unpack_from("<3I", data, at)
        records.append(Record(seconds * 10**9 + ns, data[at + 16 : at + 16 + kept]))
        at += 16 + kept
    return [record for record in records if source in (None, record.data[6:12])]


def gaps(records):
    return [later.ns - earlier.ns for earlier, later in itertools.pairwise(records)]


def request(matrix, chunk, total, values, dialect="v2", size=None):
    """The UDP payload of a request to the matrix service."""
    fields = (matrix, chunk, total, len(values) if size is None else size)
    return struct.pack(">2x4I" if dialect == "v2" else "<4I", *fields) + struct.pack(f"<{len(values)}f", *values)


def requests(a, b, dialect="v2"):
    """All requests of a job, for two flat matrices in row-major order."""
    total = -(-len(a) // CHUNK)
    return [
        request(matrix, chunk, total, values[chunk * CHUNK : (chunk + 1) * CHUNK], dialect)
        for matrix, values in enumerate((a, b))
        for chunk in range(total)
    ]


class Reply(NamedTuple):
    matrix: int
    chunk: int
    total: int
    size: int
    values: tuple


def replies(result, dialect="v2"):
    header = struct.Struct("<2x4I" if dialect == "v2" else "<4I")
    found = []
    for record in recorded(result, NIC_MAC):
        data = record.data[42 + header.size : 34 + int.from_bytes(record.data[38:40], "big")]
        found.append(Reply(*header.unpack_from(record.data, 42), struct.unpack(f"<{len(data) // 4}f", data)))
    return found


def products(result, dialect="v2"):
    """Each C that the server sent, flat and in column-major order."""
    left, found = replies(result, dialect), []
    while left:
        job, left = sorted(left[: left[0].total]), left[left[0].total :]
        assert [reply[:3] for reply in job] == [(2, chunk, job[0].total) for chunk in range(job[0].total)]
        found.append([value for reply in job for value in reply.values])
    return found


def matrix(random, n):
    """Small whole numbers, whose products are exact in any order."""
    return random.choices(range(-9, 10), k=n * n)


def product(a, b):
    """A x B in column-major order, by plain sums."""
    n = round(len(a) ** 0.5)
    rows, columns = [a[k * n : (k + 1) * n] for k in range(n)], [b[k::n] for k in range(n)]
    return [sum(x * y for x, y in zip(row, column, strict=True)) for column in columns for row in rows]


def serve(twinbed, records, code=0, then="5 ms", **server):
    """Plays records to the matrix service, and records the link."""
    steps = [{"matmul.server": server}, play(twinbed, records), {"wait": then}]
    return twinbed.play(steps, {}, "--pcap", platform="gpu-server", code=code)


def job(payloads, start=0, gap=0):
    return spaced(map(udp_frame, payloads), gap, start)
