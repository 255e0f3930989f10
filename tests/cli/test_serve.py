"""`twinbed serve`: the control protocol, its time policies, and peers that misbehave."""

import random
import socket
import struct
import time
from pathlib import Path

import peers as p
import pytest
from helpers import FAR, IDLE, LATENCY, LOOPBACK, NEAR, PRODUCER, START, tool
from peers import MS, US, Client, serving

VERSION = "w0.cmac_1.version"


def test_registers_are_where_the_sheet_has_them(twinbed, revision):
    with serving(twinbed, settings={"revision": revision}) as server:
        client = Client(server)
        card = client.description["devices"][client.device("w1")]
        assert (card["model"], card["revision"], card["host"], card["clock_hz"]) == (
            "alveo",
            str(revision),
            "w1_host",
            3e8,
        )
        base = next(kernel["base"] for kernel in card["kernels"] if kernel["name"] == "networklayer_1")
        reply = client.call(p.READ, client.device("w1"), base + (0x80 if revision == 2021 else 0x10), 12)
        assert struct.unpack("<QI", reply.body) == (0x000A35029DE5, 0xC0A80005)
        client.command("stop")
        assert server.result().status == "passed"


def test_in_lockstep_time_moves_only_when_the_client_lets_it(twinbed):
    with serving(twinbed) as server:
        client = Client(server)
        client.write(NEAR, mode=PRODUCER, number_beats=1, CTRL=START)  # 2^40 packets
        start = client.call(p.WAIT).now
        time.sleep(0.2)
        assert client.call(p.PEEK, *client.find(VERSION)).now == start
        assert client.call(p.WAIT, count=5 * US)[1:3] == (start + 5 * US, 5 * US)
        read = client.call(p.READ, *client.find(VERSION), not_before=start + MS)
        assert read.now - read.took == start + MS
        assert 600_000 < read.took < 3 * US
        client.command("stop")
        result = server.result()
    assert result.json["bridges"] == [{"where": "control", "kind": "control", "time": "lockstep"}]
    assert result.json["simulated_time_s"] == read.now / 1e12


def round_trips(client, packets=200, pause=lambda: None):
    client.connect_cards()
    buffer = client.call(p.ALLOCATE, 0, count=4 * packets + 4096).value
    client.write(FAR, mode=LOOPBACK, CTRL=START)
    pause()
    client.write("w0.collector_1_0", out=buffer, CTRL=START)
    client.write(NEAR, mode=LATENCY, number_packets=packets, time_between_packets=50, CTRL=START)
    pause()
    return struct.unpack(f"<{packets}I", client.call(p.READ_BUFFER, 0, buffer, 4 * packets).body)


def test_lockstep_gives_one_result_however_the_client_dawdles(twinbed):
    outcomes = []
    for pause, options in (0, []), (0.05, []), (0, ["--exact"]):
        with serving(twinbed, "alveo-pair", None, "--settle", "10ms", *options) as server:
            client = Client(server)
            samples = round_trips(client, pause=lambda pause=pause: time.sleep(pause))
            client.command("stop")
            outcomes.append((samples, server.result().repeatable))
    assert outcomes[0] == outcomes[1] == outcomes[2]
    assert all(318 <= cycles <= 342 for cycles in outcomes[0][0])


@pytest.mark.parametrize("options", [["--pcap"], ["--exact"]])
def test_a_paced_run_settles_before_a_buffer_is_read_and_replays_bit_for_bit(twinbed, options):
    with serving(twinbed, "alveo-pair", None, "--time", "paced", "--settle", "250ms", "--record") as server:
        client = Client(server)
        assert min(round_trips(client, 5000)) >= 318
        client.command("start_trace", pcap=True)
        client.command("stop_trace")
        client.socket.close()
        recorded = server.interrupt()
    assert p.replay(twinbed, recorded, *options).repeatable == recorded.repeatable


@pytest.mark.parametrize("hurry", ["on", "off"])
def test_a_client_that_keeps_reading_one_register_is_taken_to_the_end_of_a_steady_stream(twinbed, hurry):
    packets = 10**8  # 12 s on the wire
    with serving(twinbed, "alveo-pair", {"sim.hurry": hurry}, "--time", "paced") as server:
        client = Client(server)
        client.connect_cards()
        began = time.monotonic()
        client.write(NEAR, mode=PRODUCER, number_packets=packets, number_beats=22, CTRL=START)
        counts = []
        for _ in range(3):
            time.sleep(0.05)
            counts.append((client.read(f"{NEAR}.out_traffic_packets"), time.monotonic() - began))
        server.interrupt()
    keeps_time = [count <= seconds * 100e9 / 8 / 1474 for count, seconds in counts]
    assert keeps_time[:2] == [True, True]
    assert counts[2][0] == packets if hurry == "on" else keeps_time[2]


def test_paced_time_follows_the_wall_clock_and_is_never_ahead(twinbed):
    began = time.monotonic()
    with serving(twinbed, "alveo-pair", None, "--time", "paced") as server:
        client = Client(server)
        start = client.call(p.WAIT).now
        time.sleep(0.2)
        assert client.call(p.WAIT).now >= start + 200 * MS
        end = client.call(p.WAIT, count=600 * MS).now
        assert end / 1e12 < time.monotonic() - began
        assert client.signs_of_life > 0
        result = server.interrupt()
    assert result.json["bridges"][0]["time"] == "paced"
    assert result.json["host"]["bridges"][0]["lag_s"] > 0
    assert "lagged by up to" in result.stdout


@pytest.mark.parametrize("policy", ["lockstep", "paced"])
def test_an_idle_twin_sleeps(twinbed, policy):
    with serving(twinbed, "alveo-host", {"listen": "127.0.0.1:0"}, "--time", policy) as server:
        client = Client(server)
        client.read("w0.cmac_0.version")
        before = server.cpu_seconds()
        time.sleep(0.6)
        assert server.cpu_seconds() - before < 0.1  # one that spins would have used all of it


@pytest.mark.parametrize("device", ["w0", "w0_host"])
def test_buffers_keep_their_bytes_until_they_are_freed(twinbed, device):
    rng = random.Random(1)
    with serving(twinbed) as server:
        client = Client(server)
        number, size = client.device(device), 300_000
        buffer, mirror = client.call(p.ALLOCATE, number, count=size).value, bytearray(size)
        for _ in range(20):
            start, end = sorted(rng.randrange(size) for _ in range(2))
            mirror[start:end] = rng.randbytes(end - start)
            client.call(p.WRITE_BUFFER, number, buffer + start, body=bytes(mirror[start:end]))
        assert client.call(p.READ_BUFFER, number, buffer, size).body == mirror
        client.call(p.READ_BUFFER, number, buffer + 1, size, status=p.REFUSED)
        client.call(p.FREE, number, buffer)
        client.call(p.FREE, number, buffer, status=p.REFUSED)
        assert client.call(p.ALLOCATE, number, count=size).value == buffer
        assert client.call(p.READ_BUFFER, number, buffer, size).body == bytes(size)


def test_a_client_that_leaves_gives_its_buffers_back(twinbed):
    with serving(twinbed) as server:
        first, second = Client(server), Client(server)
        first.call(p.ALLOCATE, count=6 << 30)
        assert b"no room" in second.call(p.ALLOCATE, count=6 << 30, status=p.REFUSED).body
        first.socket.shutdown(socket.SHUT_WR)
        assert first.socket.recv(1) == b""
        second.call(p.ALLOCATE, count=6 << 30)


@pytest.mark.parametrize("policy", ["lockstep", "paced"])
def test_a_poll_that_cannot_end_says_who_waits_for_what(twinbed, policy):
    with serving(twinbed, "alveo-pair", {"design": "vnx-basic"}, "--time", policy) as server:
        client = Client(server)
        client.write("w1.krnl_s2mm_1", out=client.call(p.ALLOCATE, 1, count=4096).value, size=4096, CTRL=START)
        assert client.poll("w1.krnl_s2mm_1.CTRL", IDLE, IDLE, timeout=MS).status == p.TIMED_OUT
        for _ in range(2):
            stalled = client.poll("w1.krnl_s2mm_1.CTRL", IDLE, IDLE)
            assert (stalled.status, stalled.value) == (p.STALLED, START)
            assert b"w1.krnl_s2mm_1" in stalled.body
        assert client.command("status")["still"]


def test_a_long_poll_holds_up_no_other_client_and_can_be_cancelled(twinbed):
    with serving(twinbed) as server:
        waiting, other = Client(server), Client(server)
        waiting.write(NEAR, mode=PRODUCER, number_beats=1, time_between_packets=60_000, CTRL=START)
        waiting.socket.sendall(waiting.poll_request(f"{NEAR}.CTRL", IDLE, IDLE))
        assert not other.command("status")["still"]
        waiting.socket.sendall(p.request(p.CANCEL))
        assert waiting.reply().status == p.TIMED_OUT
        waiting.socket.sendall(waiting.poll_request(f"{NEAR}.CTRL", IDLE, IDLE))
        other.write(NEAR, reset_fsm=1)
        assert waiting.reply().status == p.OK


def test_a_client_pulls_a_cable_and_traces_a_part_of_the_run(twinbed):
    def send(packets):
        client.write(NEAR, mode=PRODUCER, number_packets=packets, number_beats=2, CTRL=START)
        client.call(p.WAIT, count=10 * US)

    with serving(twinbed) as server:
        client = Client(server)
        client.connect_cards()
        send(3)
        client.command("start_trace", wave=True, pcap=True)
        assert "stop it first" in client.command("start_trace", pcap=True, status=p.REFUSED)
        send(5)
        client.command("set", parameter="link.up", value="off")
        send(7)
        files = {Path(file).name: Path(file) for file in client.command("stop_trace")["files"]}
        send(11)
        assert [(one["code"], one["count"]) for one in client.command("findings")["findings"]] == [("link-down", 18)]
        assert client.command("counters")["counters"][f"{FAR}.received"] == 8
        assert "link.up" in client.command("set", parameter="link.upp", value="on", status=p.REFUSED)
    assert len(tool("tshark", "-r", files["link.pcap"]).splitlines()) == 5
    wave = files["wave.vcd"].read_text().splitlines()
    code = next(line.split()[3] for line in wave if line.startswith("$var") and line.split()[4] == "up")
    assert [line[0] for line in wave if line[1:] == code] == ["1", "0"]


def test_requests_that_make_no_sense_are_refused_and_the_connection_lives(twinbed):
    rng = random.Random(2)
    with serving(twinbed) as server:
        client = Client(server)
        device, address, _ = client.find(VERSION)
        wrong = [(p.READ, 9, address, 4), (p.READ, device, address + 2, 4), (p.READ, device, address, 1 << 20)]
        wrong += [(p.READ, device, 0, 4), (p.READ, device, 2**64 - 4, 8), (p.POLL, device, address, 4), (99,), (0,)]
        wrong += [(p.WAIT, 0, 0, 2**64 - 1), (p.ALLOCATE, 0, 0, 2**63), (p.ALLOCATE, 0, 2**40, 64), (p.FREE, 0, 64)]
        for fields in wrong:
            assert client.call(*fields, status=p.REFUSED).body
        for body in b"", b"\xff", b"[" * 60_000, b'{"do": 1}', b'{"do": "set"}', b'{"do": "\\u0000"}':
            client.call(p.COMMAND, body=body, status=p.REFUSED)
        for _ in range(1500):
            operation = rng.choice([p.READ, p.WRITE, p.PEEK, p.ALLOCATE, p.FREE, p.READ_BUFFER, p.WRITE_BUFFER])
            place = rng.choice([0, 4096, address + 4 * rng.randrange(1 << 18), rng.getrandbits(64)])
            count = rng.choice([0, 4, 8, 4096, rng.getrandbits(rng.choice([12, 64]))])
            client.socket.sendall(p.request(operation, rng.randrange(5), place, count, rng.randbytes(count % 4097)))
            assert client.reply().status in (p.OK, p.REFUSED)
        client.command("stop")
        server.result()


HELLO = p.GREETING + p.request(p.HELLO)
MISDEEDS = {
    "does not speak twinbed's control protocol": b"GET / HTTP/1.1\r\n\r\n",
    "speaks version 2": b"TWINBED\0" + struct.pack("<I", 2),
    "did not begin with hello": p.GREETING + p.request(p.READ),
    "where the limit is 4096": p.GREETING + struct.pack("<IH26x", 2**32 - 1, p.HELLO),
    "did not say hello in time": b"",
}
LATER_MISDEEDS = {
    "where the limit is 16777216": struct.pack("<IH26x", 2**24 + 1, p.WRITE_BUFFER),
    "left a request unfinished": p.request(p.WRITE, body=bytes(8))[:-1],
}


def test_a_bad_peer_ends_its_own_connection_and_is_named(twinbed):
    scenario = twinbed.scenario([{"serve": {"listen": "127.0.0.1:0", "timeout": "1 s"}}])
    with p.running(twinbed, "run", scenario, "--record") as server:
        good = Client(server)
        bad = {words: Client(server, greet=words in LATER_MISDEEDS) for words in MISDEEDS | LATER_MISDEEDS}
        for words, client in bad.items():
            client.socket.sendall((MISDEEDS | LATER_MISDEEDS)[words])

        dying = bad["went away in the middle"] = Client(server)
        dying.socket.sendall(p.request(p.READ)[:5])
        dying.socket.shutdown(socket.SHUT_WR)
        for words, client in bad.items():
            reply = client.reply()
            assert reply.status == p.CLOSING and words in reply.body.decode()

        deaf = bad["did not read its reply"] = Client(server)
        deaf.socket.sendall(p.request(p.READ_BUFFER, 0, deaf.call(p.ALLOCATE, count=1 << 24).value, 1 << 24))
        while len(good.command("findings")["findings"]) < len(bad):
            time.sleep(0.1)
        assert good.read(VERSION) == 0x0301
        good.command("stop")
        result = server.result()
    for words, client in bad.items():
        assert any(client.name in line and words in line for line in result.stderr.splitlines())
    assert result.codes == {"peer-failed"}
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_a_server_outlives_the_reader_of_its_messages_and_keeps_its_files_at_a_hang_up(twinbed):
    with serving(twinbed, "alveo-pair", None, "--record") as server:
        server.process.stderr.close()
        stray = Client(server, greet=False)
        stray.socket.sendall(b"GET / HTTP/1.1\r\n")
        assert stray.reply().status == p.CLOSING
        assert Client(server).read(VERSION) == 0x0301
        server.process.send_signal(p.signal.SIGHUP)
        assert server.process.wait(p.PATIENCE) == 130
    assert (server.out / "bridges.rec").exists()


def test_a_token_keeps_strangers_out_and_stays_out_of_the_files(twinbed):
    token = twinbed.folder / "token"
    token.write_text("\ufeffopen sesame\r\n")
    with serving(twinbed, "alveo-pair", None, "--token-file", token, "--record") as server:
        for wrong in b"", b"open sesam", b"open sesameopen sesame":
            stranger = Client(server, greet=False)
            stranger.socket.sendall(p.GREETING)
            assert b"token" in stranger.call(p.HELLO, body=wrong, status=p.CLOSING).body
        Client(server, b"open sesame").command("stop")
        result = server.result()
    assert not any(b"sesame" in file.read_bytes() for file in result.folder.iterdir())


def test_what_cannot_be_listened_on_is_refused_before_the_run(twinbed, monkeypatch):
    monkeypatch.delenv("TWINBED_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        cases = {f"127.0.0.1:{port}": "in use", "0.0.0.0:0": "token", "127.0.0.1:70000": "HOST:PORT", "here:1": "IP"}
        for address, words in cases.items():
            error = twinbed.call("serve", "alveo-pair", "--listen", address, code=2).stderr
            assert address in error and words in error
    assert "one clock" in twinbed.call("serve", "live/echo", "--time", "lockstep", code=2).stderr
    assert not list(twinbed.folder.iterdir())
