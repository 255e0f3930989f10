"""The client's end of the control protocol."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextlib
import signal
import socket
import threading
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

from .errors import ConnectionLost, Refused
from .protocol import MAX_BODY, REPLY, REQUEST, Address, Bytes, Operation, Status, Stream

_CANCEL = REQUEST.pack(0, Operation.CANCEL, 0, 0, 0, 0)


class Reply(NamedTuple):
    status: int
    now: int
    value: int
    body: bytearray


class Connection:
    """Sends requests, one at a time, for any number of threads.

    Ctrl-C must not cut a message in two: the connection would be lost, and the buffers with it. So the first one
    cancels the open request and takes effect after its reply. A second one gives the connection up.
    """

    def __init__(self, address: Address, timeout: float) -> None:
        try:
            connected = socket.create_connection(address, timeout)
        except OSError as error:
            reason = error.strerror or error
            raise ConnectionLost(f"cannot reach {address} ({reason}); is a twin or an agent serving there?") from None
        self.now = 0
        """The server's clock at its latest reply, in picoseconds."""
        self._stream = Stream(connected, f"the server at {address}", timeout)
        self._lock = threading.Lock()
        self._why_closed = ""
        self._interrupted = False
        self._cancellable = False
        try:
            self._stream.greet()
        except BaseException:
            connected.close()
            raise

    def close(self) -> None:
        self._give_up(f"the connection to {self._stream.peer} has been closed")

    def request(
        self,
        operation: Operation,
        device: int = 0,
        address: int = 0,
        count: int = 0,
        body: Bytes = b"",
        into: memoryview | None = None,
    ) -> Reply:
        """Returns the last reply, unless it refuses. If that is `ok`, its body must fill `into` exactly."""
        header = REQUEST.pack(len(body), operation, device, 0, address, count)
        with self._lock:
            reply = self._holding_interrupts(lambda: self._exchange(operation, header, body, into))
        if reply.status == Status.REFUSED:
            raise Refused(reply.body.decode(errors="replace"))
        return reply

    def _holding_interrupts(self, action: Callable[[], Reply]) -> Reply:
        if threading.current_thread() is not threading.main_thread():
            return action()
        self._interrupted = False
        # signal.signal() wraps this in conversions to enums, which would add a third to a register access.
        handler = _signal.signal(signal.SIGINT, self._on_interrupt)
        try:
            return action()
        finally:
            _signal.signal(signal.SIGINT, _signal.SIG_DFL if handler is None else handler)
            if self._interrupted and handler is not None:
                signal.raise_signal(signal.SIGINT)

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._interrupted:
            raise ConnectionLost(f"a second interrupt ended the connection to {self._stream.peer}")
        self._interrupted = True
        self._cancel_if_interrupted()

    def _cancel_if_interrupted(self) -> None:
        if self._interrupted and self._cancellable:
            self._stream.send(_CANCEL)

    def _exchange(self, operation: Operation, header: bytes, body: Bytes, into: memoryview | None) -> Reply:
        if self._why_closed:
            raise ConnectionLost(self._why_closed)
        try:
            self._stream.send(header, body)
            self._cancellable = operation in (Operation.WAIT, Operation.POLL)
            self._cancel_if_interrupted()
            while (reply := self._receive(into)).status == Status.WORKING:
                pass
            return reply
        except BaseException as error:
            lost = isinstance(error, ConnectionLost)
            self._give_up(str(error) if lost else f"{error!r} cut a request to {self._stream.peer} short")
            raise
        finally:
            self._cancellable = False

    def _receive(self, into: memoryview | None) -> Reply:
        stream = self._stream
        size, status, now, _, value = REPLY.unpack(stream.receive(REPLY.size))
        if size > MAX_BODY or status > Status.CLOSING:
            raise ConnectionLost(f"{stream.peer} sent garbage: a reply of {size} bytes with the status {status}")
        self.now = now
        if into is not None and status == Status.OK:
            if size != len(into):
                raise ConnectionLost(f"{stream.peer} sent {size} bytes where {len(into)} were asked for")
            stream.receive_into(into)
            size = 0
        body = stream.receive(size) if size else bytearray()
        if status == Status.CLOSING:
            raise ConnectionLost(f"{stream.peer} ended the connection: {body.decode(errors='replace')}")
        return Reply(status, now, value, body)

    def _give_up(self, why: str) -> None:
        self._why_closed = self._why_closed or why
        # Unlike closing, this also wakes a thread that waits for a reply.
        with contextlib.suppress(OSError):
            self._stream.socket.shutdown(socket.SHUT_RDWR)
        self._stream.socket.close()
