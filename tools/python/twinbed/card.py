"""One device of a server: its registers by name, its buffers, and waiting."""

from __future__ import annotations

import functools
import math
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from .description import Device
from .errors import InputError, unknown
from .protocol import MAX_BODY, POLL, SECOND, Bytes, Operation, Status
from .stall import StallWatch

if TYPE_CHECKING:
    from .twin import Twin

# A wait is cut into polls of this length, so that other threads get their turn and a stall is noticed.
POLL_SLICE = SECOND // 100

_NAME = re.compile(r"(?P<kernel>[^.]+)\.(?P<register>\w+)(?:\[(?P<index>\d+)\])?(?:\.(?P<field>\w+))?")


class Location(NamedTuple):
    """Where a register, or one field of it, lies."""

    name: str
    address: int
    size: int
    shift: int
    bits: int

    @property
    def mask(self) -> int:
        return ((1 << self.bits) - 1) << self.shift

    def place(self, value: int) -> int:
        if not 0 <= value < 1 << self.bits:
            raise InputError(f"{value} does not fit in the {self.bits} bits of {self.name}")
        return int(value) << self.shift

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self.shift


class Card:
    """Registers are named `kernel.register`, `kernel.register.FIELD` or `kernel.array[2]`."""

    def __init__(self, twin: Twin, index: int, description: Device) -> None:
        self.twin = twin
        self.description = description
        self.name = description.name
        self.find = functools.cache(self._find)
        self._index = index
        self._request = twin.connection.request

    def __repr__(self) -> str:
        return f"<Card {self.name} at {self.twin.address}>"

    def read(self, name: str) -> int:
        location = self.find(name)
        return location.extract(self._word(location, Operation.READ))

    def peek(self, name: str) -> int:
        """Reads. On a twin this takes no time and has no effect."""
        location = self.find(name)
        return location.extract(self._word(location, Operation.PEEK))

    def write(self, name: str, value: int) -> None:
        """Writing a field reads its register first, as pynq does."""
        location = self.find(name)
        word = location.place(value)
        if location.bits < 8 * location.size:
            word |= self._word(location, Operation.READ) & ~location.mask
        self.write_registers(location.address, word.to_bytes(location.size, "little"))

    def wait_until(self, name: str, value: int, *, at_least: bool = False, timeout: float | None = None) -> bool:
        """False after `timeout` seconds of the server's clock. With no timeout, raises Stalled if it cannot end."""
        location = self.find(name)
        if timeout is None or timeout == math.inf:
            watch = StallWatch(self.twin, self.name, f"{name} to be {'at least ' if at_least else ''}{value}")
            while not self.poll(location, value, at_least)[0]:
                watch.check()
            return True
        end = self.twin.read_clock() + round(timeout * SECOND)
        while True:
            left = max(end - self.twin.connection.now, 0)
            holds, _ = self.poll(location, value, at_least, min(left, POLL_SLICE))
            if holds or self.twin.connection.now >= end:
                return holds

    def poll(
        self, location: Location, value: int, at_least: bool = False, picoseconds: int = POLL_SLICE
    ) -> tuple[bool, int]:
        """One bounded poll. Says whether the condition holds, and what the whole register read last."""
        condition = POLL.pack(location.mask, location.place(value), at_least, picoseconds, 0)
        reply = self._request(Operation.POLL, self._index, location.address, location.size, condition)
        return reply.status == Status.OK, reply.value

    def read_registers(self, address: int, size: int) -> bytes:
        return self._registers(Operation.READ, address, size)

    def write_registers(self, address: int, data: Bytes) -> None:
        self._request(Operation.WRITE, self._index, address, body=data)

    def allocate(self, size: int, bank: int = 0) -> int:
        """Returns the address of a zeroed buffer, which lasts no longer than this connection."""
        if size <= 0 or bank < 0:
            raise InputError(f"cannot allocate {size} bytes in bank {bank} of {self.name}")
        return self._request(Operation.ALLOCATE, self._index, bank, size).value

    def free(self, address: int) -> None:
        self._request(Operation.FREE, self._index, address)

    def write_buffer(self, address: int, data: Any) -> None:
        """Copies a contiguous array, or bytes, to the device."""
        view = _bytes_of(data)
        for start in range(0, len(view), MAX_BODY):
            self._request(Operation.WRITE_BUFFER, self._index, address + start, body=view[start : start + MAX_BODY])

    def read_buffer(self, address: int, into: Any) -> None:
        """Fills a contiguous array, or a bytearray, from the device."""
        view = _bytes_of(into)
        if view.readonly:
            raise InputError("cannot read a buffer into what is read-only; pass a NumPy array or a bytearray")
        for start in range(0, len(view), MAX_BODY):
            part = view[start : start + MAX_BODY]
            self._request(Operation.READ_BUFFER, self._index, address + start, len(part), into=part)

    def _word(self, location: Location, operation: Operation) -> int:
        return int.from_bytes(self._registers(operation, location.address, location.size), "little")

    def _registers(self, operation: Operation, address: int, size: int) -> bytes:
        data = bytearray(size)
        self._request(operation, self._index, address, size, into=memoryview(data))
        return bytes(data)

    def _find(self, name: str) -> Location:
        parts = _NAME.fullmatch(name)
        if not parts:
            raise InputError(f"'{name}' names no register; write kernel.register, with .FIELD or [INDEX] if needed")
        kernel = self.description.kernel(parts["kernel"])
        if not kernel:
            raise unknown(f"kernel of {self.name}", parts["kernel"], (k.name for k in self.description.kernels))
        register = kernel.register(parts["register"])
        if not register:
            raise unknown(f"register of {kernel.name}", parts["register"], (r.name for r in kernel.registers))
        index = int(parts["index"] or 0)
        if index >= register.count:
            raise InputError(f"{name} is out of range; the last index is {register.count - 1}")
        address = kernel.base + register.offset + index * register.stride
        if not parts["field"]:
            return Location(name, address, register.bytes, 0, 8 * register.bytes)
        for field in register.fields:
            if field.name == parts["field"]:
                return Location(name, address, register.bytes, field.shift, field.bits)
        raise unknown(f"field of {register.name}", parts["field"], (field.name for field in register.fields))


def _bytes_of(data: Any) -> memoryview:
    view = memoryview(data)
    if not view.c_contiguous:
        raise InputError("the array is not contiguous; pass numpy.ascontiguousarray() of it")
    return view.cast("B") if view.nbytes else memoryview(bytearray())
