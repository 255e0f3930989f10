"""Runs the Python package's programs, and speaks the control protocol without it."""

import os
import select
import socket
import struct
import time
from pathlib import Path

import pytest
from helpers import ROOT

PACKAGE = ROOT / "tools/python"
PYNQ_PYTHON = os.environ.get("TWINBED_PYNQ_PYTHON")
needs_pynq = pytest.mark.skipif(not PYNQ_PYTHON, reason="TWINBED_PYNQ_PYTHON is not set; tools/test installs pynq")

DEADLINE = 120  # seconds for what should take one or two
GREETING = b"TWINBED\0\1\0\0\0"
HELLO, READ, WRITE, PEEK, ALLOCATE, FREE, READ_BUFFER, WRITE_BUFFER, WAIT, POLL, CANCEL, COMMAND = range(1, 13)
OK, REFUSED, TIMED_OUT, STALLED, WORKING, CLOSING = range(6)


def variables(**changes):
    """The environment of a program that imports the package."""
    own = {name: value for name, value in os.environ.items() if name != "TWINBED_TOKEN"}
    return {**own, "PYTHONPATH": str(PACKAGE), **{name: str(value) for name, value in changes.items()}}


def request(operation, address=0, count=0, body=b"", not_before=0, device=0, size=None):
    size = len(body) if size is None else size
    return struct.pack("<IHHQQQ", size, operation, device, not_before, address, count) + body


def reply(status, body=b"", size=None):
    return struct.pack("<IIQQQ", len(body) if size is None else size, status, 0, 0, 0) + body


def receive(connected, size):
    data = b""
    while len(data) < size and (more := connected.recv(size - len(data))):
        data += more
    return data


def taken_port():
    listener = socket.create_server(("127.0.0.1", 0))
    return listener, listener.getsockname()[1]


def next_line(pipe):
    """From an unbuffered pipe."""
    assert select.select([pipe], [], [], DEADLINE)[0], "the program printed nothing"
    line = pipe.readline().decode()
    assert line, "the program has ended"
    return line.rstrip()


def eventually(condition):
    end = time.monotonic() + DEADLINE
    while not condition() and time.monotonic() < end:
        time.sleep(0.01)
    return condition()


def has_ended(pid):
    """An orphan stays a zombie in a container whose first process reaps nothing."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True
