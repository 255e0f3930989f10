"""The matrix service on the wire: requests that are built here, and replies that are read from the recording."""

import random
import struct

import frames as f
import pytest

MS = 10**6  # ns
SERVERS = ["repaired", "original"]

# [[1, 2], [3, 4]] x [[5, 6], [7, 8]]: the payloads of A, B and C.
FLOATS = ["0000803f 00000040 00004040 00008040", "0000a040 0000c040 0000e040 00000041"]
FLOATS += ["00009841 00002c42 0000b041 00004842"]
HEADERS = {
    "v2": [
        "0000 00000000 00000000 00000001 00000004",
        "0000 00000001 00000000 00000001 00000004",
        "0000 02000000 00000000 01000000 04000000",
    ],
    "v1": [f"0{matrix}000000 00000000 01000000 04000000" for matrix in range(3)],
}


def pair(seed, n=30):
    rng = random.Random(seed)
    return f.matrix(rng, n), f.matrix(rng, n)


@pytest.mark.parametrize("send", ["gpu", "cpu"])
@pytest.mark.parametrize("version", SERVERS)
@pytest.mark.parametrize("dialect", HEADERS)
def test_a_worked_example_byte_by_byte(twinbed, dialect, version, send):
    a, b, c = (bytes.fromhex(header + floats) for header, floats in zip(HEADERS[dialect], FLOATS, strict=True))
    mac, client, server = bytes.fromhex("020000000077"), "198.51.100.7", "203.0.113.9"
    frames = [f.ethernet(f.ipv4(f.udp(one, 50123), source=client, to=server), source=mac) for one in (a, b)]
    result = f.serve(twinbed, f.spaced(frames), version=version, dialect=dialect, send=send, jobs=1)

    datagram = f.udp(c, 1234, 5678)
    pseudo_header = f.address(server) + f.address(client) + struct.pack(">HH", f.UDP, len(datagram))
    datagram = f.with_checksum(pseudo_header + datagram, 12 + 6)[12:]
    expected = f.ethernet(f.ipv4(datagram, source=server, to=client), to=mac, source=f.NIC_MAC)  # TTL 64, id 0, no DF
    assert [record.data for record in f.recorded(result, f.NIC_MAC)] == [expected]


@pytest.mark.parametrize(
    ("version", "n", "dialect", "send"),
    [
        ("repaired", 1, "v2", "gpu"),
        ("repaired", 19, "v1", "gpu"),
        ("repaired", 64, "v2", "cpu"),
        ("original", 18, "v2", "cpu"),
        ("original", 60, "v2", "gpu"),
    ],
)
def test_the_product_is_that_of_plain_sums(twinbed, version, n, dialect, send):
    a, b = pair(n, n)
    result = f.serve(twinbed, f.job(f.requests(a, b, dialect)), version=version, dialect=dialect, send=send, jobs=1)
    assert f.products(result, dialect) == [f.product(a, b)]


@pytest.mark.parametrize(
    ("version", "send", "claimed"), [("original", "gpu", 360), ("original", "cpu", 136), ("repaired", "gpu", 136)]
)
def test_the_chunk_size_of_a_short_last_reply(twinbed, version, send, claimed):
    last = max(f.replies(f.serve(twinbed, f.job(f.requests(*pair(1, 64))), version=version, send=send, jobs=1)))
    assert (last.chunk, last.size, len(last.values)) == (11, claimed, 136)


def test_the_original_multiplies_what_it_misplaced(twinbed):
    a, b = pair(1, 64)
    stored = [m[:1496] + m[3960:] + m[1496 + 136 : 3960] + [0] * 136 for m in (a, b)]
    assert f.products(f.serve(twinbed, f.job(f.requests(a, b)), version="original", jobs=1)) == [f.product(*stored)]


def test_the_original_stores_any_other_matrix_id_in_b(twinbed):
    a, b = pair(1, 4)
    result = f.serve(twinbed, f.job([f.request(0, 0, 1, a), f.request(7, 0, 1, b)]), version="original", jobs=1)
    assert f.products(result) == [f.product(a, b)]
    assert "d9-unchecked-header" in result.codes


def test_a_duplicate_starts_the_original_early(twinbed):
    a, b = pair(1, 60)
    *most, last = f.requests(a, b)
    result = f.serve(twinbed, f.job([*most, most[-1]]) + f.job([last], 10 * MS), version="original", jobs=1)
    assert f.products(result) == [f.product(a, b[:-360] + [0] * 360)]
    assert "early" in result.finding("d4-miscount")["message"]


def test_jobs_of_different_sizes_in_any_order_of_chunks(twinbed):
    rng, pairs = random.Random(1), [pair(n, n) for n in (40, 3, 19, 20, 40)]
    records = []
    for k, (a, b) in enumerate(pairs):
        payloads = f.requests(a, b) * 2
        rng.shuffle(payloads)
        records += f.spaced((f.udp_frame(one, rng.randrange(1024, 65536)) for one in payloads), 0, 5 * k * MS)
    result = f.serve(twinbed, records, queues=4, jobs=5)
    assert f.products(result) == [f.product(a, b) for a, b in pairs]


def test_two_clients_at_once(twinbed):
    pairs = {"192.0.2.10": pair(1), "192.0.2.11": pair(2)}
    streams = [[f.ethernet(f.ipv4(f.udp(one), source=ip)) for one in f.requests(*pairs[ip])] for ip in pairs]
    result = f.serve(twinbed, f.spaced(frame for turn in zip(*streams, strict=True) for frame in turn), jobs=2)
    assert f.products(result) == [f.product(a, b) for a, b in pairs.values()]
    assert [one.data[30:34] for one in f.recorded(result, f.NIC_MAC)] == [f.address(ip) for ip in pairs for _ in "abc"]


def test_jobs_on_different_queues_are_not_mixed(twinbed):
    """Each job has a port and so a queue of its own. Both fall into one window, and take several rounds."""
    pairs = [pair(1, 60), pair(2, 60)]
    first, second = (f.requests(*one) for one in pairs)
    frames = [f.udp_frame(one, 40000) for one in first] + [f.udp_frame(one, 40001) for one in reversed(second)]
    result = f.serve(twinbed, f.spaced(frames), queues=4, threads=4)
    assert sorted(f.products(result)) == sorted(f.product(*one) for one in pairs)


def test_the_same_matrices_twice_are_two_jobs(twinbed):
    payloads = f.requests(*pair(1))
    result = f.serve(twinbed, f.job(payloads) + f.job(payloads, 5 * MS))
    assert f.products(result) == [f.product(*pair(1))] * 2


@pytest.mark.parametrize("start", [MS // 10, 5 * MS], ids=["before-the-reply", "after-the-reply"])
def test_a_second_job_with_the_same_a(twinbed, start):
    (a, b), (_, other) = pair(1), pair(2)
    result = f.serve(twinbed, f.job(f.requests(a, b)) + f.job(f.requests(a, other), start))
    assert f.products(result) == [f.product(a, b), f.product(a, other)]


@pytest.mark.parametrize("late", [MS // 2, 3 * MS], ids=["before-the-reply", "after-the-reply"])
@pytest.mark.parametrize("packet", [1, 5])
def test_a_late_duplicate_does_not_spoil_the_next_job(twinbed, packet, late):
    first, second = f.requests(*pair(1)), f.requests(*pair(2))
    result = f.serve(twinbed, f.job(first) + f.job([first[packet]], late) + f.job(second, 5 * MS))
    assert f.products(result) == [f.product(*pair(1)), f.product(*pair(2))]


@pytest.mark.parametrize("start", [10 * MS, 150 * MS], ids=["before-the-timeout", "after-the-timeout"])
def test_a_loss_is_named_and_the_next_job_is_served(twinbed, start):
    lost = {2, 4, 5, 6, 10 + 9}
    kept = [one for k, one in enumerate(f.requests(*pair(1, 60))) if k not in lost]
    result = f.serve(twinbed, f.job(kept) + f.job(f.requests(*pair(2, 60)), start), then="150 ms")
    assert f.products(result) == [f.product(*pair(2, 60))]
    assert "chunks 2, 4..6 of A, and chunk 9 of B" in result.finding("job-timeout")["message"]


FULL = [1] * f.CHUNK
MALFORMED = {
    "empty": f.udp_frame(b""),
    "half-a-header": f.udp_frame(bytes(9)),
    "a-reply": f.udp_frame(f.request(2, 0, 3, FULL)),
    "chunk-beyond-total": f.udp_frame(f.request(0, 3, 3, FULL)),
    "chunk-far-outside": f.udp_frame(f.request(0, 2**32 - 2, 2**32 - 1, FULL)),
    "no-floats": f.udp_frame(f.request(0, 0, 3, [])),
    "huge-size": f.udp_frame(f.request(0, 0, 3, FULL, size=2**32 - 1)),
    "less-than-its-size": f.udp_frame(f.request(0, 0, 3, FULL[:100], size=360)),
    "short-before-the-last": f.udp_frame(f.request(0, 0, 3, FULL[:100])),
    "cut-short": f.udp_frame(f.request(0, 0, 3, FULL))[:200],
    "ip-options": f.ethernet(f.ipv4(f.udp(f.request(0, 0, 3, FULL)), options=b"\1" * 4)),
    "vlan": f.udp_frame(f.request(0, 0, 3, FULL), vlan=5),
}


def test_the_repaired_server_ignores_malformed_requests(twinbed):
    result = f.serve(twinbed, f.spaced(MALFORMED.values()) + f.job(f.requests(*pair(1))), jobs=1)
    assert result.finding("malformed-request")["count"] == len(MALFORMED)
    assert f.products(result) == [f.product(*pair(1))]


def test_the_original_reports_each_malformed_request(twinbed):
    result = f.serve(twinbed, f.spaced(MALFORMED.values()), version="original")
    assert result.finding("d9-unchecked-header")["count"] == len(MALFORMED)


def test_matrices_of_different_sizes_are_not_multiplied(twinbed):
    result = f.serve(twinbed, f.job([f.request(0, 0, 1, [1] * 9), f.request(1, 0, 1, [1] * 4)]))
    assert "differ in size" in result.finding("malformed-request")["message"]
    assert not f.replies(result)


def test_a_flood_of_jobs_fills_the_server_only_until_they_time_out(twinbed):
    flood = [f.request(0, 0, total, FULL) for total in range(1000, 1300)]
    result = f.serve(twinbed, f.job(flood) + f.job(f.requests(*pair(1)), 150 * MS))
    assert result.finding("server-full")["count"] + result.finding("job-timeout")["count"] == len(flood)
    assert f.products(result) == [f.product(*pair(1))]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("version", SERVERS)
def test_garbage_gives_findings(twinbed, version, seed):
    rng = random.Random(seed)

    def garbage():
        if rng.random() < 0.2:
            return rng.randbytes(rng.randrange(1473))
        matrix, chunk, total, size = (rng.choice([0, 0, 1, 1, 1, 2, 360, 745_655, 2**31, 2**32 - 1]) for _ in range(4))
        return f.request(matrix, chunk, total, FULL[: rng.choice([0, 1, 360])], size=size)

    records = f.spaced((f.udp_frame(garbage(), 40000 + k % 4) for k in range(200)), rng.choice([0, MS // 2, MS]))
    result = f.serve(twinbed, records, version=version, queues=1 + seed, then="200 ms")
    assert ("malformed-request" if version == "repaired" else "d9-unchecked-header") in result.codes
    assert not result.codes & {"dma-fault", "illegal-address"}
    assert result.counters["nic.rx_packets"] == 200
