"""Facts about the hardware, and builders for the steps and platforms of scenarios."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 900  # seconds, enough for `validate` under the sanitizers
SANITIZED = os.environ.get("TWINBED_SANITIZED") == "1"  # ctest sets it

# What a library says when nothing has put it into words for the user.
RAW = re.compile(
    r"Traceback|json\.exception|yaml-cpp|filesystem error|std::|bad_alloc|what\(\)"
    r"|\([EWFI]\d+\)|\[system:|fault of its own|please report"
)

PRODUCER, LATENCY, LOOPBACK, CONSUMER = range(4)
START, DONE, IDLE = 1, 2, 4
BEAT = 64
HEADERS = 14 + 20 + 8  # Ethernet, IP and UDP
WIRE_OVERHEAD = HEADERS + 4 + 8 + 12  # with the FCS, the preamble and the gap

NEAR = "w0.traffic_generator_1_0"
FAR = "w1.traffic_generator_1_0"
CONNECT = "vnx.connect"  # joins NEAR and FAR through socket 0


def payload_rate(payload, line_rate=100e9):
    """The payload bits per second of a full line."""
    return line_rate * payload / (payload + WIRE_OVERHEAD)


def write(kernel, **values):
    return {"write": {f"{kernel}.{name}": value for name, value in values.items()}}


def read(register, name):
    return {"read": {"register": register, "as": name}}


def reads(kernel, *registers):
    """Reads each register into a metric of the same name."""
    return [read(f"{kernel}.{register}", register) for register in registers]


def expect(register, value):
    return {"read": {"register": register, "expect": value, "as": "last"}}


def wait(time="20 us"):
    return {"wait": time}


def until_idle(kernel):
    return {"poll": {"register": f"{kernel}.CTRL.AP_IDLE", "until": 1}}


def start(generator, mode, packets=1, beats=1, gap=0, socket=0):
    job = {"number_packets": packets, "number_beats": beats, "time_between_packets": gap}
    return write(generator, mode=mode, dest_id=socket, **job, CTRL=START)


def buffer(name, card, size, fill="zeros"):
    return {"buffer": {"name": name, "card": card, "size": size, "fill": fill}}


def star(cards, **switch):
    """A platform with the cards w0, w1, ... around a switch, on link0, link1, ..."""
    components = {f"w{n}": {"model": "alveo", "design": "vnx-benchmark"} for n in range(cards)}
    components["switch"] = {"model": "ethernet.switch", "ports": cards, **switch}
    links = {f"link{n}": {"between": [f"w{n}.qsfp1", f"switch.port{n}"]} for n in range(cards)}
    return {"components": components, "links": links}


def between(near, far, **settings):
    """The settings of a vnx.* step between two cards of a star."""
    addresses = {"near_ip": f"192.168.0.{10 + near}", "far_ip": f"192.168.0.{10 + far}"}
    return {"near": f"w{near}", "far": f"w{far}", **addresses, **settings}


def tool(program, *arguments):
    """The output of another program. The test is skipped where that is not installed."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=TIMEOUT, check=True).stdout


def hiding(folder):
    """Starts a program that sees the folder empty, as on another computer, where that is permitted."""
    prefix = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(folder)]
    permitted = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if permitted else []
