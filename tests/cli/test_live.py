"""The data bridges, with Linux's own sockets, ARP and ping as their peers."""

import os
import random
import shutil
import struct
import subprocess
import sys
import time

import frames as f
import peers as p
import pytest
from helpers import CONSUMER, IDLE, START, tool
from peers import live, udp_socket


@pytest.mark.parametrize("policy", ["paced", "lockstep"])
def test_each_of_many_clients_gets_its_own_echoes(twinbed, policy):
    rng = random.Random(1)
    with live(twinbed, "live/echo", {"time": policy}, "--record", "--pcap") as server:
        clients = [udp_socket() for _ in range(7)]  # more than the card has generators
        for _ in range(10):
            sent = [[rng.randbytes(rng.choice([18, 64, 1408, 1472, 8000])) for _ in range(3)] for _ in clients]
            for turn in range(3):
                for client, payloads in zip(clients, sent, strict=True):
                    client.sendto(payloads[turn], server.place)
            for client, payloads in zip(clients, sent, strict=True):
                assert [client.recvfrom(9000) for _ in payloads] == [(one, server.place) for one in payloads]
        result = server.interrupt()
    assert sum(result.counters[f"w0.traffic_generator_0_{k}.reflected"] for k in range(4)) == 210
    assert result.json["bridges"] == [{"where": "bridge", "kind": "udp", "time": policy}]
    assert not result.codes
    offline = p.replay(twinbed, result, "--pcap", "--exact")
    assert offline.repeatable == result.repeatable
    assert (offline.folder / "link.pcap").read_bytes() == (result.folder / "link.pcap").read_bytes()


def test_in_lockstep_an_echo_run_does_not_depend_on_the_clock(twinbed):
    results = []
    for pause in 0, 0.02:
        with live(twinbed, "live/echo", {"time": "lockstep"}, "--pcap") as server, udp_socket() as client:
            for size in 20, 300, 1400:
                client.sendto(bytes(size), server.place)
                time.sleep(pause)
            assert [len(client.recv(9000)) for _ in range(3)] == [20, 300, 1400]
            result = server.interrupt()
        results.append((result.counters, (result.folder / "link.pcap").read_bytes()))
    assert results[0] == results[1]


def test_the_card_pads_short_datagrams_and_long_ones_are_reported(twinbed):
    with live(twinbed, "live/echo") as server, udp_socket() as client:
        for payload in bytes(20_000), b"", b"hello":
            client.sendto(payload, server.place)
        assert [client.recv(9000), client.recv(9000)] == [bytes(18), b"hello" + bytes(13)]
        assert "bridge.mtu" in server.interrupt().finding("bridge-oversize")["message"]


def test_a_port_in_use_is_refused(twinbed):
    with udp_socket() as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        error = twinbed.call("run", "live/echo", "--set", f"listen={address}", code=2).stderr
    assert address in error and "in use" in error


def ask_for_product(client, place, a, b, dialect):
    for payload in f.requests(a, b, dialect):
        client.sendto(payload, place)


def take_product(own, size, dialect):
    start, chunks = (2 if dialect == "v2" else 0), {}
    while sum(map(len, chunks.values())) < size:
        reply = own.recv(2000)
        matrix, chunk = struct.unpack_from("<II", reply, start)
        assert matrix == 2
        chunks[chunk] = struct.unpack_from(f"<{(len(reply) - start - 16) // 4}f", reply, start + 16)
    return [value for chunk in sorted(chunks) for value in chunks[chunk]]


@pytest.mark.parametrize(("dialect", "policy"), [("v1", "paced"), ("v2", "paced"), ("v2", "lockstep")])
def test_real_clients_get_their_products(twinbed, dialect, policy):
    rng = random.Random(2)
    with udp_socket() as replies:
        settings = {"dialect": dialect, "jobs": 2, "reply_port": replies.getsockname()[1], "time": policy}
        with live(twinbed, "live/matmul", settings, "--record") as server:
            for n in 64, 19:
                a, b = f.matrix(rng, n), f.matrix(rng, n)
                with udp_socket() as client:
                    ask_for_product(client, server.place, a, b, dialect)
                assert take_product(replies, n * n, dialect) == f.product(a, b)
            result = server.result()
    assert result.codes <= {"rough-estimate"}
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_in_lockstep_no_timeout_overtakes_a_slow_client(twinbed):
    rng = random.Random(3)
    a, b = f.matrix(rng, 4), f.matrix(rng, 4)
    settings = {"jobs": 1, "reply_port": 0, "time": "lockstep", "timeout": "10 ms", "bridge.settle": "5 ms"}
    with live(twinbed, "live/matmul", settings) as server, udp_socket() as client:
        for payload in f.requests(a, b, "v2"):
            client.sendto(payload, server.place)
            time.sleep(0.2)
        assert take_product(client, 16, "v2") == f.product(a, b)


def test_a_paced_timeout_waits_for_real_time_even_after_the_twin_has_lagged(twinbed):
    """The generator gives up after 1.5 s. The twin is held for longer, with the packet in its socket."""
    with p.serving(
        twinbed, "alveo-host", {"listen": "127.0.0.1:0", "design": "vnx-benchmark", "clock": "100 MHz"}
    ) as server:
        client, sender = p.Client(server), udp_socket()
        table = {"udp_theirIP_offset": 0x7F000001, "udp_theirPort_offset": sender.getsockname()[1]}
        client.write("w0.networklayer_0", ip_address=0x7F000001, **table, udp_valid_offset=1)
        client.write("w0.traffic_generator_0_0", mode=CONSUMER, CTRL=START)
        server.process.send_signal(p.signal.SIGSTOP)
        sender.sendto(struct.pack("<10xQ", 1), ("127.0.0.1", int(server.lines[0].rpartition(":")[2])))  # 0 of 1
        time.sleep(1.7)
        server.process.send_signal(p.signal.SIGCONT)
        assert client.poll("w0.traffic_generator_0_0.CTRL", IDLE, IDLE).status == p.OK
        assert client.read("w0.traffic_generator_0_0.in_traffic_packets") == 1
        assert not server.interrupt().codes


def test_a_twin_that_was_held_up_does_not_race_past_a_steady_client(twinbed):
    rng = random.Random(4)
    a, b = f.matrix(rng, 50), f.matrix(rng, 50)
    with live(twinbed, "live/matmul", {"jobs": 1, "reply_port": 0, "timeout": "1 s"}) as server, udp_socket() as client:
        for number, payload in enumerate(f.requests(a, b, "v2")):
            client.sendto(payload, server.place)
            time.sleep(0.2)
            if number in (0, 11):
                server.process.send_signal(p.signal.SIGCONT if number else p.signal.SIGSTOP)
        assert not server.result().codes - {"rough-estimate"}


def test_each_client_gets_its_own_product(twinbed):
    rng = random.Random(5)
    jobs = [(udp_socket(), f.matrix(rng, n), f.matrix(rng, n)) for n in (64, 30)]
    with live(twinbed, "live/matmul", {"reply_port": 0}) as server:
        for client, a, b in jobs:
            ask_for_product(client, server.place, a, b, "v2")
        for client, a, b in jobs:
            assert take_product(client, len(a), "v2") == f.product(a, b)


def test_an_address_in_a_frame_never_becomes_a_target(twinbed):
    with udp_socket("127.0.0.1") as bystander, p.serving(twinbed, "alveo-host", {"listen": "127.0.0.12:0"}) as server:
        client = p.Client(server)
        table = {"udp_theirIP_offset": 0x7F000001, "udp_theirPort_offset": bystander.getsockname()[1]}
        client.write("w0.networklayer_0", ip_address=0x7F00000C, gateway=0x7F000001, **table, udp_valid_offset=1)
        client.write("w0.networklayer_0", arp_discovery=1)
        client.call(p.WAIT, count=p.MS)
        client.write("w0.krnl_mm2s_0", in_r=client.call(p.ALLOCATE, count=64).value, size=64, CTRL=START)
        client.call(p.WAIT, count=p.MS)
        assert server.interrupt().dropped("no-peer") == 1
        with pytest.raises(BlockingIOError):
            bystander.setblocking(False)
            bystander.recv(100)


@pytest.fixture
def inside():
    """What starts a command in a network namespace of this test's own."""
    if not all(map(shutil.which, ["unshare", "nsenter", "ip", "ping"])):
        pytest.skip("needs unshare, nsenter, ip and ping")
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        pytest.skip("needs the right to open /dev/net/tun")
    command = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo made && read -r _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        if holder.stdout.readline() != "made\n":
            pytest.skip("needs CAP_SYS_ADMIN and CAP_NET_ADMIN, to make a network namespace")
        yield ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]


UDP_CLIENT = """
import socket
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("192.168.0.10", 50001))
own.settimeout(60)
own.sendto(b"through a simulated card", ("192.168.0.5", 7))
print(own.recvfrom(100))
"""


@pytest.mark.parametrize("mode", ["tap", "raw"])
def test_linux_pings_a_simulated_card_and_gets_its_datagrams_back(twinbed, inside, mode):
    def ip(line):
        return tool(*inside, "ip", *line.split())

    if mode == "raw":
        ip("link add own type veth peer name cable")
        ip("link set cable up")
    platform = {"extends": "alveo-tap", "components": {"bridge": {"mode": mode}}}
    table = {"theirIP": "192.168.0.10", "theirPort": 50001, "myPort": 7, "valid": 1}
    reflect = {f"w0.networklayer_0.udp_{name}_offset[0]": value for name, value in table.items()}
    reflect |= {"w0.traffic_generator_0_0.mode": 2, "w0.traffic_generator_0_0.CTRL": 1}
    variables = {"design": "vnx-benchmark", "tap": "own" if mode == "tap" else "cable"}
    scenario = twinbed.scenario([{"write": reflect}, "listen"], platform, vars=variables)
    with p.running(twinbed, "run", scenario, "--record", before=inside) as server:
        ip("address add 192.168.0.10/24 dev own")
        ip("link set own up")
        ping = [*inside, "ping", "-n", "-i", "0.1", "-c", "3", "-w", "60", "192.168.0.5"]
        replies = [line for line in tool(*ping).splitlines() if "bytes from 192.168.0.5" in line]
        assert "00:0a:35:02:9d:e5" in ip("neighbour show 192.168.0.5")
        assert tool(*inside, sys.executable, "-c", UDP_CLIENT) == "(b'through a simulated card', ('192.168.0.5', 7))\n"
        result = server.interrupt()
    # As the card does, it answers with a TTL of 128, and loses the first reply while it asks for our address.
    assert len(replies) >= 3 and all("ttl=128" in line and "icmp_seq=1 " not in line for line in replies)
    assert result.dropped("arp-miss") >= 1
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_a_simulated_card_exchanges_a_buffer_with_a_remote_one_over_a_real_cable(twinbed, inside):
    for line in "link add near type veth peer name far", "link set near up", "link set far up":
        tool(*inside, "ip", *line.split())
    card = p.sets({"tap": "far", "bridge.mode": "raw", "interface": 1})
    with p.running(twinbed, "serve", "alveo-tap", "--listen", "127.0.0.1:0", *card, before=inside) as server:
        out = twinbed.folder / "mixed"
        mixed = p.sets({"w1.remote": server.address, "w1.interface": "near"})
        tool(*inside, twinbed.binary, "run", "vnx/transfer", *mixed, "--record", "--out", out)
    result = p.Result(out, subprocess.CompletedProcess([], 0, ""))
    assert result["data.match"] == 1
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_an_interface_that_cannot_be_opened_is_refused(twinbed, inside):
    for settings, words in ({"tap": "a name"}, "15 letters"), ({"tap": "absent", "bridge.mode": "raw"}, "ip link"):
        command = [*inside, twinbed.binary, "serve", "alveo-tap", "--listen", "127.0.0.1:0", *p.sets(settings)]
        process = subprocess.run(command, capture_output=True, text=True, timeout=p.PATIENCE, cwd=twinbed.folder)
        assert process.returncode == 2 and words in process.stderr
