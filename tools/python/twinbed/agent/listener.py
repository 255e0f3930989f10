"""Accepts the agent's clients, and gives each a thread."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import socket
import threading
import time
from typing import NoReturn

from ..errors import ConnectionLost, InputError
from ..program import say
from ..protocol import GREETING, MAGIC, REPLY, VERSION, Address, Status, Stream
from .board import Board
from .session import Clock, Session

MAX_CLIENTS = 32

_LINGER = 0.5  # seconds


class Listener:
    def __init__(self, address: Address, token: str, timeout: float) -> None:
        self._token = token
        self._timeout = timeout
        self._clock = Clock()
        self._places = threading.Semaphore(MAX_CLIENTS)
        try:
            family, _, _, _, resolved = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
            if not token and not ipaddress.ip_address(resolved[0]).is_loopback:
                raise InputError(
                    f"{address} is not on loopback, so it needs a token; give --token-file, or set TWINBED_TOKEN"
                )
            self._socket = socket.create_server(resolved, family=family)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise InputError(f"cannot listen on {address} ({reason}); choose another with --listen") from None
        self.address = Address(*self._socket.getsockname()[:2])

    def serve(self, board: Board) -> NoReturn:
        with self._socket:
            while True:
                with contextlib.suppress(ConnectionError):  # it left while it was being accepted
                    self._admit(*self._socket.accept(), board)

    def _admit(self, connected: socket.socket, origin: tuple[str, int], board: Board) -> None:
        stream = Stream(connected, f"the client at {Address(*origin[:2])}", self._timeout)
        if self._places.acquire(blocking=False):
            threading.Thread(target=self._attend, args=(stream, board), daemon=True).start()
            return
        reason = f"{stream.peer} was turned away, because {MAX_CLIENTS} others are connected"
        say(reason)
        with contextlib.suppress(ConnectionLost):
            closing = REPLY.pack(len(reason), Status.CLOSING, self._clock(), 0, 0)
            stream.send(GREETING.pack(MAGIC, VERSION) + closing, reason.encode())
        _close_gently(connected)

    def _attend(self, stream: Stream, board: Board) -> None:
        try:
            Session(stream, board, self._clock, self._token).run()
        except ConnectionLost as error:
            say(str(error))
        finally:
            _close_gently(stream.socket)
            self._places.release()


def _close_gently(connected: socket.socket) -> None:
    """Closing with unread data resets the connection, and the peer could lose the message that says why."""
    deadline = time.monotonic() + _LINGER
    with connected, contextlib.suppress(OSError):
        connected.shutdown(socket.SHUT_WR)
        connected.settimeout(_LINGER)
        while connected.recv(1 << 16) and time.monotonic() < deadline:
            pass
