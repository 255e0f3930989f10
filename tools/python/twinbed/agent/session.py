"""One client's connection to the agent."""

from __future__ import annotations

import contextlib
import dataclasses
import hmac
import json
import select
import socket
import threading
import time
from typing import NamedTuple

from ..errors import ConnectionLost, Refused
from ..protocol import (
    MAX_BODY,
    MAX_COMMAND,
    MAX_SMALL_BODY,
    POLL,
    REPLY,
    REQUEST,
    SECOND,
    Bytes,
    Operation,
    Status,
    Stream,
)
from .board import Board

# A poll keeps a core busy, so it is short, and the client asks again.
LONGEST_POLL = SECOND // 10
KEEP_ALIVE = 0.4  # seconds

_BODY_LIMITS = {
    Operation.HELLO: MAX_SMALL_BODY,
    Operation.WRITE: MAX_SMALL_BODY,
    Operation.WRITE_BUFFER: MAX_BODY,
    Operation.POLL: POLL.size,
    Operation.COMMAND: MAX_COMMAND,
}


class Clock:
    """Picoseconds since the agent started."""

    def __init__(self) -> None:
        self._start = time.monotonic_ns()

    def __call__(self) -> int:
        return (time.monotonic_ns() - self._start) * 1000


class Request(NamedTuple):
    operation: Operation
    device: int
    not_before: int
    address: int
    size: int  # the protocol's `count`
    body: bytearray


class Answer(NamedTuple):
    status: Status = Status.OK
    value: int = 0
    body: Bytes = b""


class Session:
    def __init__(self, stream: Stream, board: Board, clock: Clock, token: str) -> None:
        self._stream = stream
        self._board = board
        self._clock = clock
        self._token = token.encode()
        self._buffers: set[int] = set()
        self._sending = threading.Lock()
        self._busy = False
        self._ended = threading.Event()
        self._readable = select.poll()
        self._readable.register(stream.socket, select.POLLIN)

    def run(self) -> None:
        """Serves until the client leaves. Raises ConnectionLost, with the client's name, if it misbehaves."""
        self._stream.greet()
        threading.Thread(target=self._keep_alive, daemon=True).start()
        try:
            self._hello()
            while self._client_speaks():
                request = self._receive()
                # A cancel can cross the reply that it was meant to bring about.
                if request.operation != Operation.CANCEL:
                    self._serve(request)
        except ConnectionLost as error:
            with contextlib.suppress(ConnectionLost):
                self._reply(Answer(Status.CLOSING, body=str(error).encode()))
            raise
        finally:
            self._ended.set()
            for address in self._buffers:
                with contextlib.suppress(Refused):
                    self._board.free(address)

    def _hello(self) -> None:
        request = self._receive(only=Operation.HELLO)
        if self._token and not hmac.compare_digest(request.body, self._token):
            raise ConnectionLost(f"{self._stream.peer} gave the wrong token; set TWINBED_TOKEN to the agent's")
        description = {"server": "agent", "time": "paced", "devices": [dataclasses.asdict(self._board.description)]}
        self._reply(Answer(body=json.dumps(description).encode()))

    def _client_speaks(self) -> bool:
        """Between requests a client may take as long as it likes. TCP's keep-alive finds one that has vanished."""
        self._readable.poll()
        try:
            return bool(self._stream.socket.recv(1, socket.MSG_PEEK))
        except OSError as error:
            raise ConnectionLost(f"the connection to {self._stream.peer} broke: {error.strerror}") from None

    def _receive(self, only: Operation | None = None) -> Request:
        size, number, device, not_before, address, count = REQUEST.unpack(self._stream.receive(REQUEST.size))
        peer = self._stream.peer
        if not min(Operation) <= number <= max(Operation):
            raise ConnectionLost(f"{peer} sent garbage: there is no operation {number}")
        operation = Operation(number)
        name = operation.name.lower()
        if only not in (None, operation):
            raise ConnectionLost(f"{peer} sent {name} out of turn")
        if size > (limit := _BODY_LIMITS.get(operation, 0)):
            raise ConnectionLost(f"{peer} sent {name} with {size} bytes, and it takes at most {limit}")
        return Request(operation, device, not_before, address, count, self._stream.receive(size))

    def _serve(self, request: Request) -> None:
        self._busy = True
        began = self._clock()
        try:
            on_time = self._sleep_until(request.not_before, request.operation in (Operation.WAIT, Operation.POLL))
            began = self._clock()
            answer = self._perform(request) if on_time else Answer(Status.TIMED_OUT)
        except Refused as refusal:
            answer = Answer(Status.REFUSED, body=str(refusal).encode())
        self._reply(answer, took=self._clock() - began)

    def _perform(self, request: Request) -> Answer:
        if request.device != 0:
            raise Refused(f"there is no device {request.device}; an agent serves one")
        board, address, size = self._board, request.address, request.size
        match request.operation:
            case Operation.READ | Operation.PEEK:
                return Answer(body=board.read(address, size))
            case Operation.WRITE:
                board.write(address, request.body)
            case Operation.ALLOCATE:
                self._buffers.add(buffer := board.allocate(size, bank=address))
                return Answer(value=buffer)
            case Operation.FREE:
                self._free(address)
            case Operation.READ_BUFFER:
                if size > MAX_BODY:
                    raise Refused(f"one request reads at most {MAX_BODY} bytes, not {size}")
                return Answer(body=board.read_buffer(address, size))
            case Operation.WRITE_BUFFER:
                board.write_buffer(address, request.body)
            case Operation.WAIT:
                return Answer(Status.OK if self._sleep_until(self._clock() + size) else Status.TIMED_OUT)
            case Operation.POLL:
                return self._poll(request)
            case Operation.COMMAND:
                raise Refused("this is an agent for a card, and only a twin has commands")
            case _:
                raise Refused("hello comes once, first")
        return Answer()

    def _free(self, address: int) -> None:
        if address not in self._buffers:
            raise Refused(f"this connection has allocated no buffer at {address:#x}")
        self._buffers.remove(address)
        self._board.free(address)

    def _poll(self, request: Request) -> Answer:
        if request.size not in (4, 8) or len(request.body) != POLL.size:
            raise Refused(f"poll takes a register of 4 or 8 bytes, and a body of {POLL.size}")
        mask, wanted, at_least, timeout, interval = POLL.unpack(request.body)
        end = self._clock() + min(timeout, LONGEST_POLL)
        while True:
            value = int.from_bytes(self._board.read(request.address, request.size), "little")
            if value & mask >= wanted if at_least else value & mask == wanted:
                return Answer(value=value)
            if not self._sleep_until(min(self._clock() + interval, end)) or self._clock() >= end:
                return Answer(Status.TIMED_OUT, value)

    def _sleep_until(self, end: int, cancellable: bool = True) -> bool:
        """False if the client cancels."""
        while (left := (end - self._clock()) / SECOND) > 0:
            # The system's poll counts whole milliseconds, so the last one is slept.
            if left < 0.001:
                time.sleep(left)
            elif self._readable.poll(min(int(left * 1000), 1000)):
                self._receive(only=Operation.CANCEL)
                if cancellable:
                    return False
        return True

    def _reply(self, answer: Answer, took: int = 0) -> None:
        with self._sending:
            self._busy = False
            self._send(answer, took)

    def _keep_alive(self) -> None:
        """A thread of its own, because XRT can block for seconds."""
        with contextlib.suppress(ConnectionLost):
            while not self._ended.wait(KEEP_ALIVE):
                with self._sending:
                    if self._busy:
                        self._send(Answer(Status.WORKING))

    def _send(self, answer: Answer, took: int = 0) -> None:
        self._stream.send(REPLY.pack(len(answer.body), answer.status, self._clock(), took, answer.value), answer.body)
