"""The agent, with a twin behind the real pynq in the card's place."""

import contextlib
import dataclasses
import random
import signal
import socket
import struct
import subprocess
import sys
from typing import NamedTuple

import pytest
from pytest import approx
from python_helpers import (
    CANCEL,
    CLOSING,
    DEADLINE,
    GREETING,
    HELLO,
    OK,
    PACKAGE,
    POLL,
    PYNQ_PYTHON,
    READ,
    READ_BUFFER,
    REFUSED,
    TIMED_OUT,
    WAIT,
    WORKING,
    WRITE,
    eventually,
    needs_pynq,
    next_line,
    receive,
    request,
    taken_port,
    variables,
)
from twinbed import ConnectionLost, Refused, connect, serve
from twinbed.agent import maps
from twinbed.protocol import SECOND, Address
from twinbed.xclbin import type_of, write_stand_in

TOKEN = "open sesame"
SHIFT = 0x400_0000  # from the twin's addresses to the xclbin's
MODE = "traffic_generator_0_0.mode"


class Reply(NamedTuple):
    status: int
    now: int
    took: int
    value: int
    body: bytes


class Agent:
    def __init__(self, twin, xclbin, index):
        options = ["--device", str(index), "--listen", "127.0.0.1:0", "--timeout", "1"]
        changed = variables(PYTHONPATH=PACKAGE / "twinbed/startup", TWINBED_SERVER=twin.address, TWINBED_TOKEN=TOKEN)
        command = [PYNQ_PYTHON, "-m", "twinbed.agent", xclbin, *options]
        self.process = subprocess.Popen(command, env=changed, stderr=subprocess.PIPE, bufsize=0)

    def line_with(self, text):
        return next(line for line in iter(lambda: next_line(self.process.stderr), None) if text in line)

    def wait_until_ready(self):
        self.address = self.line_with("listening on").split()[-1]

    def stop(self):
        with self.process:
            self.process.send_signal(signal.SIGINT)
            assert self.process.wait(DEADLINE) == 130

    def dial(self):
        connected = socket.create_connection(Address.parse(self.address), DEADLINE)
        assert receive(connected, len(GREETING)) == GREETING
        return connected


def answer(connected, skipping=WORKING):
    while True:
        size, *numbers = struct.unpack("<IIQQQ", receive(connected, 32))
        if (reply := Reply(*numbers, receive(connected, size))).status != skipping:
            return reply


def ask(connected, *arguments, **keys):
    connected.sendall(request(*arguments, **keys))
    return answer(connected)


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    token = tmp_path_factory.mktemp("token") / "token"
    token.write_text(TOKEN)
    with serve("alveo-pair", time="paced", revision=2021, clock="292MHz", token_file=token) as twin:
        yield twin


@pytest.fixture(scope="module")
def agents(twin, tmp_path_factory):
    card = twin["w0"].description
    moved = tuple(dataclasses.replace(kernel, base=kernel.base + SHIFT) for kernel in card.kernels)
    xclbin = tmp_path_factory.mktemp("agent") / "design.xclbin"
    write_stand_in(dataclasses.replace(card, kernels=moved), xclbin)
    with contextlib.ExitStack() as stack:
        both = [Agent(twin, xclbin, index) for index in range(2)]
        for agent in both:
            stack.callback(agent.stop)
        for agent in both:
            agent.wait_until_ready()
        yield both


@pytest.fixture
def card(agents):
    with connect(agents[1].address, TOKEN) as server:
        yield server["card"]


@pytest.fixture
def raw(agents):
    with agents[1].dial() as connected:
        connected.sendall(GREETING)
        assert ask(connected, HELLO, body=TOKEN.encode()).status == OK
        yield connected


@needs_pynq
class TestServing:
    def test_describes_the_card_as_the_twin_does(self, card, twin):
        ours, theirs = card.description, twin["w1"].description
        assert (card.twin.time_policy, ours.revision, ours.clock_hz) == ("paced", "2021", 292e6)
        assert len(ours.kernels) == 20
        for kernel in ours.kernels:
            original = theirs.kernel(kernel.name)
            assert (kernel.model, kernel.base) == (original.model, original.base + SHIFT)
            assert kernel.registers == tuple(dataclasses.replace(register, doc="") for register in original.registers)

    def test_a_scenario_runs_through_two_agents(self, agents, twinbed, monkeypatch):
        monkeypatch.setenv("TWINBED_TOKEN", TOKEN)
        settings = {"packets": 1000, "revision": 2021, "clock": "292MHz"}
        local = twinbed.run("vnx/rtt", settings)
        remote = twinbed.run("vnx/rtt", {**settings, "w0.remote": agents[0].address, "w1.remote": agents[1].address})
        assert remote["packets.received"] == 1000
        # The wall clock decides at which phases of the cards' clocks the packets leave.
        assert remote["rtt.cycles.mean"] == approx(local["rtt.cycles.mean"], abs=1)

    def test_registers_reach_the_chosen_card(self, card, twin):
        card.write("traffic_generator_0_1.number_packets", 0x12_3456_789A)
        assert [twin[name].read("traffic_generator_0_1.number_packets") for name in ("w0", "w1")] == [0, 0x12_3456_789A]
        assert card.wait_until("traffic_generator_0_1.number_packets", 0x12_0000_0000, at_least=True)
        assert not card.wait_until("traffic_generator_0_1.number_packets", 1, timeout=0.01)

    def test_buffers_reach_the_card_and_end_with_their_connection(self, card, twin, agents):
        data = random.Random(1).randbytes(100_000)
        address = card.allocate(len(data) + 8, bank=1)
        card.write_buffer(address + 8, data)
        twin["w1"].write_buffer(address, b"card")
        card.read_buffer(address, copy := bytearray(len(data) + 8))
        assert copy == b"card" + bytes(4) + data
        with connect(agents[1].address, TOKEN) as other:
            with pytest.raises(Refused, match="has allocated no buffer"):
                other["card"].free(address)
            card.twin.close()

            def is_gone():
                with contextlib.suppress(Refused):
                    other["card"].read_buffer(address, bytearray(4))
                    return False
                return True

            assert eventually(is_gone)

    def test_refusals_leave_the_connection_open(self, card, raw):
        base = card.description.kernels[0].base
        for action, message in [
            (lambda: card.read_registers(base + 2, 4), "aligned words"),
            (lambda: card.read_registers(base, 8192), "at most 4096 bytes"),
            (lambda: card.write_registers(0, bytes(4)), "not inside one kernel"),
            (lambda: card.allocate(1 << 40), "has 1 to 268435456 bytes"),
            (lambda: card.allocate(4, bank=32), "no memory bank 32"),
            (lambda: card.write_buffer(card.allocate(4), bytes(5)), "not inside one buffer"),
            (card.twin.findings, "only a twin has commands"),
        ]:
            with pytest.raises(Refused, match=message):
                action()
        assert ask(raw, READ, base, 4, device=1).status == REFUSED
        assert ask(raw, READ_BUFFER, 0, 1 << 30).status == REFUSED
        assert ask(raw, POLL, base, 4, body=bytes(8)).status == REFUSED
        assert ask(raw, READ, base, 4).status == OK

    def test_time(self, card, raw):
        start = ask(raw, WAIT).now + SECOND // 20
        waited = ask(raw, WAIT, count=SECOND // 50, not_before=start)
        assert waited.took >= SECOND // 50
        assert waited.now - waited.took >= start

        never = struct.pack("<5Q", 0, 1, 0, 2**64 - 1, SECOND // 100)
        polled = ask(raw, POLL, card.find("cmac_0.version").address, 4, body=never)
        assert (polled.status, polled.value) == (TIMED_OUT, 0x301)

        raw.sendall(request(WAIT, count=DEADLINE * SECOND))
        assert answer(raw, skipping=None).status == WORKING
        raw.sendall(request(CANCEL) * 2)
        assert answer(raw).status == TIMED_OUT
        assert ask(raw, WAIT).status == OK

    @pytest.mark.parametrize(
        ("sent", "message"),
        [
            (b"GET / HTTP/1.1\r\n\r\n", "does not speak"),
            (b"TWINBED\0\2\0\0\0", "speaks version 2"),
            (GREETING + request(READ, 0, 4), "sent read out of turn"),
            (GREETING + request(HELLO, size=1 << 20), "takes at most 4096"),
            (GREETING + request(HELLO, body=TOKEN.encode()) + request(99), "no operation 99"),
            (GREETING + request(HELLO, body=TOKEN.encode()) + request(WRITE, size=4097), "takes at most 4096"),
            (GREETING + request(HELLO)[:10], "sent nothing for 1 s"),
        ],
    )
    def test_a_bad_client_ends_only_its_own_connection(self, agents, card, sent, message):
        with agents[1].dial() as bad:
            bad.sendall(sent)
            assert message in agents[1].line_with(f"the client at 127.0.0.1:{bad.getsockname()[1]} ")
            if sent.startswith(GREETING):
                closing = answer(bad, skipping=OK)
                assert closing.status == CLOSING and message in closing.body.decode()
            assert bad.recv(1) == b""
        assert card.read(MODE) == 0

    def test_the_number_of_clients_is_bounded(self, agents):
        with contextlib.ExitStack() as clients, pytest.raises(ConnectionLost, match="32 others are connected"):
            for _ in range(33):
                clients.enter_context(connect(agents[0].address, TOKEN))

    def test_a_wrong_token(self, agents):
        with pytest.raises(ConnectionLost, match="gave the wrong token"):
            connect(agents[1].address, "open barley")


def test_an_address_that_it_cannot_use():
    listener, port = taken_port()
    with listener:
        for address, message in ((f"127.0.0.1:{port}", "Address already in use"), (f"0.0.0.0:{port}", "needs a token")):
            command = [sys.executable, "-m", "twinbed.agent", "design.xclbin", "--listen", address]
            done = subprocess.run(command, env=variables(), capture_output=True, text=True, timeout=DEADLINE)
            assert done.returncode == 2
            assert address in done.stderr and message in done.stderr


def test_the_shipped_maps_are_the_twins():
    assert maps.FILE.read_text() == maps.generate(), f"write `python -m twinbed.agent.maps` to {maps.FILE}"


def test_the_revision_and_the_maps_go_by_the_xclbin():
    def describe(model, **offsets):
        vlnv = type_of(maps.Kernel("cmac_1", model, 0, 0, ()))
        registers = {name: {"address_offset": at, "size": 64, "type": "int*"} for name, at in offsets.items()}
        revision, (kernel,) = maps.describe({"k": dict(type=vlnv, phys_addr=0, addr_range=4096, registers=registers)})
        return revision, kernel

    assert describe("vnx.networklayer", mac_address=0x80)[0] == "2021"
    assert describe("vnx.cmac", version=0x24)[0] == "2025"
    revision, kernel = describe("vnx.collector", out=0x10)
    assert (revision, kernel.register("record_count").offset) == ("", 0x28)
    for model in ("vnx.networklayer", "my.kernel"):
        revision, kernel = describe(model, mac_address=0x10, ip_address=0x88)
        assert revision == ""
        assert [(r.offset, r.bytes, r.pointer) for r in kernel.registers] == [(0x10, 8, True), (0x88, 8, True)]
