"""Times the bridges on loopback, in turns with a bare socket that does nothing but answer the same bytes."""

import contextlib
import json
import multiprocessing
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import twinbed

ACCESSES = 5000
BUFFER = 256 << 20
DATAGRAMS = 100_000
PAYLOAD = 1408
WINDOW = 256  # datagrams that are under way when the client sends as fast as it can
REQUEST, REPLY = 32, 36  # the bytes of a register read

Address = tuple[str, int]


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextlib.contextmanager
def bare_server(kind: socket.SocketKind, answer: Callable[[socket.socket], None]) -> Iterator[Address]:
    with socket.socket(type=kind) as own:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 << 20)
        own.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            own.listen()
        process = multiprocessing.get_context("fork").Process(target=answer, args=[own])
        process.start()
        try:
            yield own.getsockname()
        finally:
            process.kill()


def answer_reads(listener: socket.socket) -> None:
    peer = listener.accept()[0]
    while peer.recv(REQUEST):
        peer.sendall(bytes(REPLY))


def take_buffer(listener: socket.socket) -> None:
    peer = listener.accept()[0]
    peer.recv_into(bytearray(BUFFER), BUFFER, socket.MSG_WAITALL)
    peer.sendall(b".")


def echo_datagrams(own: socket.socket) -> None:
    while True:
        own.sendto(*own.recvfrom(PAYLOAD))


def bare_access() -> float:
    with bare_server(socket.SOCK_STREAM, answer_reads) as address, socket.create_connection(address) as peer:
        return seconds_of(lambda: [(peer.send(bytes(REQUEST)), peer.recv(REPLY)) for _ in range(ACCESSES)]) / ACCESSES


def bare_rate(data: bytes) -> float:
    with bare_server(socket.SOCK_STREAM, take_buffer) as address, socket.create_connection(address) as peer:
        started = time.perf_counter()
        peer.sendall(data)
        peer.recv(1)
        return BUFFER / (time.perf_counter() - started)


def twin_access(policy: str) -> float:
    with twinbed.serve("alveo-pair", time="paced" if policy == "paced" else "lockstep") as twin:
        card = twin["w0"]
        return seconds_of(lambda: [card.read("cmac_1.version") for _ in range(ACCESSES)]) / ACCESSES


def twin_rates(data: bytes) -> list[float]:
    """Of writing a new buffer, of writing it again, and of reading it."""
    with twinbed.serve("alveo-pair") as twin:
        card, back = twin["w0"], bytearray(data[::-1])
        address = card.allocate(BUFFER)
        times = [seconds_of(lambda: card.write_buffer(address, data)) for _ in range(2)]
        times.append(seconds_of(lambda: card.read_buffer(address, back)))
    assert back == data
    return [BUFFER / seconds for seconds in times]


def echo(address: Address, rate: float | None) -> tuple[float, int]:
    """Sends at a rate, whatever comes back, or else within a window. Returns the echoes a second, and those lost."""
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 << 20)
        own.connect(address)
        own.setblocking(False)
        payload, sent, received = bytes(PAYLOAD), 0, 0
        started = heard = time.perf_counter()
        while received < DATAGRAMS and (now := time.perf_counter()) < heard + 1:
            while sent < min(DATAGRAMS, (now - started) * rate if rate else received + WINDOW):
                own.send(payload)
                sent += 1
            with contextlib.suppress(BlockingIOError):
                while own.recv(PAYLOAD):
                    received, heard = received + 1, now
    return received / (heard - started), DATAGRAMS - received


@contextlib.contextmanager
def live_echo(program: str, folder: str) -> Iterator[Address]:
    command = [program, "run", "live/echo", "--set", "listen=127.0.0.1:0", "--out", folder, "--overwrite"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield "127.0.0.1", int(process.stderr.readline().rpartition(":")[2])
        finally:
            process.send_signal(signal.SIGINT)
    assert json.loads(Path(folder, "result.json").read_text())["counters"]["bridge.to_outside"] > 0


def one_round(program: str, folder: str, data: bytes) -> dict[str, tuple[float, float]]:
    """Each row's figure for twinbed and for the bare socket."""
    access, rate = bare_access(), bare_rate(data)
    written, rewritten, read = twin_rates(data)
    with live_echo(program, folder) as twin, bare_server(socket.SOCK_DGRAM, echo_datagrams) as bare:
        steady = echo(twin, 50_000)[1], echo(bare, 50_000)[1]
        fastest = echo(twin, None), echo(bare, None)
    return {
        "A register read in lockstep, us": (twin_access("lockstep") * 1e6, access * 1e6),
        "The same, paced": (twin_access("paced") * 1e6, access * 1e6),
        "Writing a new buffer of 256 MiB, MB/s": (written / 1e6, rate / 1e6),
        "Writing it again, MB/s": (rewritten / 1e6, rate / 1e6),
        "Reading it, MB/s": (read / 1e6, rate / 1e6),
        f"`live/echo`: datagrams of {PAYLOAD:,} B lost, of {DATAGRAMS:,} at 50,000 a second": steady,
        f"Echoes a second, with {WINDOW} under way": (fastest[0][0], fastest[1][0]),
        "Lost of these": (fastest[0][1], fastest[1][1]),
    }


def print_table(program: str, folder: str, rounds: int) -> None:
    data = bytes(range(1, 256, 2)) * (BUFFER // 128)
    results = [one_round(program, folder, data) for _ in range(rounds)]
    print(f"\n| From Python on loopback, median of {rounds} rounds | twinbed | its range | a bare socket |")
    print("|---|--:|--:|--:|")
    for title in results[0]:
        ours, bare = zip(*(result[title] for result in results), strict=True)
        spread = f"{min(ours):,.0f} to {max(ours):,.0f}"
        print(f"| {title} | {statistics.median(ours):,.0f} | {spread} | {statistics.median(bare):,.0f} |")
