"""The messages of docs/reference/protocol.md, and a socket whose every wait has a deadline."""

from __future__ import annotations

import os
import socket
import struct
import time
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from .errors import ConnectionLost, InputError

VERSION = 1
MAGIC = b"TWINBED\0"
DEFAULT_PORT = 7420

GREETING = struct.Struct("<8sI")
REQUEST = struct.Struct("<IHHQQQ")  # size, operation, device, not_before, address, count
REPLY = struct.Struct("<IIQQQ")  # size, status, now, took, value
POLL = struct.Struct("<5Q")  # mask, wanted, at_least, timeout, interval

MAX_BODY = 16 << 20
MAX_SMALL_BODY = 4 << 10  # of hello, and of a register access
MAX_COMMAND = 64 << 10
FOREVER = 2**64 - 1
SECOND = 10**12  # the protocol counts picoseconds

Bytes = bytes | bytearray | memoryview


class Operation(IntEnum):
    HELLO = 1
    READ = 2
    WRITE = 3
    PEEK = 4
    ALLOCATE = 5
    FREE = 6
    READ_BUFFER = 7
    WRITE_BUFFER = 8
    WAIT = 9
    POLL = 10
    CANCEL = 11
    COMMAND = 12


class Status(IntEnum):
    OK = 0
    REFUSED = 1
    TIMED_OUT = 2
    STALLED = 3
    WORKING = 4
    CLOSING = 5


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        host, _, port = text.rpartition(":")
        if not host or not port.isdecimal() or int(port) > 0xFFFF:
            raise InputError(f"'{text}' is not an address; write HOST:PORT, such as 127.0.0.1:{DEFAULT_PORT}")
        return cls(host.strip("[]"), int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def find_token(file: str | os.PathLike[str] | None = None) -> str:
    """The token in a file, or else in TWINBED_TOKEN. Empty if there is none."""
    if file is None:
        return os.environ.get("TWINBED_TOKEN", "").strip()
    try:
        token = Path(file).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the token: {error}") from None
    if not 0 < len(token.encode()) <= MAX_SMALL_BODY:
        raise InputError(f"{file} must hold a token of 1 to {MAX_SMALL_BODY} bytes")
    return token


class Stream:
    """A TCP connection. Each call ends within `timeout` seconds, and one more for each 64 KiB that it moves."""

    _SLOWEST_RATE = 64 << 10

    def __init__(self, connected: socket.socket, peer: str, timeout: float) -> None:
        self.socket = connected
        self.peer = peer
        self.timeout = timeout
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connected.settimeout(timeout)

    def greet(self) -> None:
        self.send(GREETING.pack(MAGIC, VERSION))
        magic, version = GREETING.unpack(self.receive(GREETING.size))
        if magic != MAGIC:
            raise ConnectionLost(f"{self.peer} does not speak twinbed's control protocol")
        if version != VERSION:
            raise ConnectionLost(
                f"{self.peer} speaks version {version} of the protocol, not {VERSION}; use one release on both sides"
            )

    def send(self, header: bytes, body: Bytes = b"") -> None:
        # A small message leaves as one segment, and a large one without a copy.
        for part in (header + body,) if len(body) <= MAX_SMALL_BODY else (header, body):
            self._move(memoryview(part), sending=True)

    def receive(self, size: int) -> bytearray:
        data = bytearray(size)
        self.receive_into(memoryview(data))
        return data

    def receive_into(self, view: memoryview) -> None:
        self._move(view, sending=False)

    def _move(self, view: memoryview, sending: bool) -> None:
        step = self.socket.send if sending else self.socket.recv_into
        deadline = time.monotonic() + self.timeout + len(view) / self._SLOWEST_RATE
        try:
            while view:
                moved = step(view)
                if moved == len(view):
                    return
                if moved == 0:
                    raise ConnectionLost(f"{self.peer} closed the connection")
                if time.monotonic() > deadline:
                    raise ConnectionLost(f"{self.peer} took over {self.timeout:g} s for one message")
                view = view[moved:]
        except TimeoutError:
            silence = "took no data" if sending else "sent nothing"
            raise ConnectionLost(f"{self.peer} {silence} for {self.timeout:g} s") from None
        except OSError as error:
            raise ConnectionLost(f"the connection to {self.peer} broke: {error.strerror}") from None
