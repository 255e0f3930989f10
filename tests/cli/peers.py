"""Real programs at the other end of a bridge. The protocol's client is written from its page in the manual alone."""

import contextlib
import json
import os
import signal
import socket
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

from conftest import Result

PATIENCE = 120  # seconds, for anything that is expected to happen
GREETING = b"TWINBED\0" + struct.pack("<I", 1)
REQUEST, REPLY = struct.Struct("<IHHQQQ"), struct.Struct("<IIQQQ")
HELLO, READ, WRITE, PEEK, ALLOCATE, FREE, READ_BUFFER, WRITE_BUFFER, WAIT, POLL, CANCEL, COMMAND = range(1, 13)
OK, REFUSED, TIMED_OUT, STALLED, WORKING, CLOSING = range(6)
NEVER = 2**64 - 1
US, MS = 10**6, 10**9  # ps

Reply = namedtuple("Reply", "status now took value body")


def sets(settings):
    return [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]


class Running:
    """A twinbed that listens."""

    def __init__(self, process, out):
        self.process, self.out = process, out
        self.lines = []
        while not (line := process.stderr.readline()).startswith("listening on "):
            assert line, self.lines
            self.lines.append(line.strip())
        self.address = line.removeprefix("listening on ").strip()

    @property
    def place(self):
        host, port = self.address.rsplit(":", 1)
        return host, int(port)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def result(self, code=0):
        stdout, stderr = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == code, stdout + stderr
        result = Result(self.out, subprocess.CompletedProcess([], code, stdout))
        result.stderr = stderr
        result.check_accounting()
        return result

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.result(130)


@contextlib.contextmanager
def running(twinbed, *arguments, before=()):
    out = twinbed.folder / f"live{next(twinbed.numbers)}"
    command = [*before, twinbed.binary, *map(str, arguments), "--out", out]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=twinbed.folder, **pipes) as process:
        try:
            yield Running(process, out)
        finally:
            process.kill()


def serving(twinbed, platform="alveo-pair", settings=None, *options):
    return running(twinbed, "serve", platform, "--listen", "127.0.0.1:0", *sets(settings), *options)


def live(twinbed, scenario, settings=None, *options):
    return running(twinbed, "run", scenario, *sets({"listen": "127.0.0.1:0", **(settings or {})}), *options)


def udp_socket(host="127.0.0.1"):
    own = socket.socket(type=socket.SOCK_DGRAM)
    own.bind((host, 0))
    own.settimeout(PATIENCE)
    return own


def take(peer, size):
    data = b""
    while len(data) < size and (part := peer.recv(size - len(data))):
        data += part
    return data


def request(operation, device=0, address=0, count=0, body=b"", not_before=0):
    return REQUEST.pack(len(body), operation, device, not_before, address, count) + body


class Client:
    def __init__(self, server, token=b"", greet=True):
        self.socket = socket.create_connection(server.place, timeout=PATIENCE)
        self.name = "{}:{}".format(*self.socket.getsockname())
        self.signs_of_life = 0
        assert take(self.socket, len(GREETING)) == GREETING
        if greet:
            self.socket.sendall(GREETING)
            self.description = json.loads(self.call(HELLO, body=token).body)

    def reply(self):
        while True:
            size, *fields = REPLY.unpack(take(self.socket, REPLY.size))
            reply = Reply(*fields, take(self.socket, size))
            if reply.status != WORKING:
                return reply
            self.signs_of_life += 1

    def call(self, *fields, status=OK, **more):
        self.socket.sendall(request(*fields, **more))
        reply = self.reply()
        assert reply.status == status, reply
        return reply

    def command(self, name, status=OK, **keys):
        body = self.call(COMMAND, body=json.dumps({"do": name, **keys}).encode(), status=status).body
        return json.loads(body) if status == OK else body.decode()

    def device(self, name):
        return [device["name"] for device in self.description["devices"]].index(name)

    def find(self, path):
        """The device, address and size of a register such as w0.cmac_1.version."""
        card, kernel, name = path.split(".")
        kernels = self.description["devices"][self.device(card)]["kernels"]
        kernel = next(one for one in kernels if one["name"] == kernel)
        register = next(one for one in kernel["registers"] if one["name"] == name)
        return self.device(card), kernel["base"] + register["offset"], register["bytes"]

    def read(self, path):
        return int.from_bytes(self.call(READ, *self.find(path)).body, "little")

    def write(self, kernel, **values):
        for name, value in values.items():
            device, address, size = self.find(f"{kernel}.{name}")
            self.call(WRITE, device, address, body=value.to_bytes(size, "little"))

    def poll_request(self, path, wanted, mask=NEVER, timeout=NEVER):
        return request(POLL, *self.find(path), body=struct.pack("<5Q", mask, wanted, 0, timeout, 0))

    def poll(self, *condition, **more):
        self.socket.sendall(self.poll_request(*condition, **more))
        return self.reply()

    def connect_cards(self):
        """Joins generator 0 of w0 and w1, by socket 0."""
        for card, own, other in ("w0", 5, 10), ("w1", 10, 5):
            sockets = {"udp_theirPort_offset": 7, "udp_myPort_offset": 7, "udp_valid_offset": 1}
            addresses = {"ip_address": 0xC0A80000 + own, "udp_theirIP_offset": 0xC0A80000 + other}
            self.write(f"{card}.networklayer_1", **addresses, **sockets)
        for card in "w0", "w1":
            self.write(f"{card}.networklayer_1", arp_discovery=1)
        self.call(WAIT, count=100 * US)


def replay(twinbed, recorded, *options, code=0):
    out = twinbed.folder / f"replay{next(twinbed.numbers)}"
    process = twinbed.call("replay", recorded.folder, "--out", out, *options, code=code)
    assert ("bit for bit" in process.stderr) == (code == 0)
    return Result(out, process)
