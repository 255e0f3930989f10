"""The card, as pynq gives it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from .. import pynq_version
from ..description import Device
from ..errors import Error, InputError, Refused
from ..protocol import MAX_SMALL_BODY, Bytes
from . import maps


class Board:
    """Checks each access before pynq sees it, because a stray one can hang a real machine. Threads may share it."""

    def __init__(self, xclbin: str, index: int, name: str, clock_hz: float | None) -> None:
        self._pynq = _import_pynq()
        self._device = _choose(self._pynq.Device.devices, index)
        self._overlay = self._load(xclbin)
        self._lock = threading.Lock()
        self._buffers: dict[int, Any] = {}
        self._banks = [bank for bank in self._overlay.mem_dict.values() if bank["used"] and not bank["streaming"]]
        nominal_hz = self._overlay.clock_dict.get("clock0", {}).get("frequency", 0) * 1e6
        if not (clock_hz or nominal_hz):
            raise InputError(f"{xclbin} names no clock; give --clock")
        revision, kernels = maps.describe(self._overlay.ip_dict)
        true_hz = clock_hz or nominal_hz
        self.description = Device(name, "alveo", name, revision, true_hz, nominal_hz or true_hz, kernels)

    def _load(self, xclbin: str) -> Any:
        try:
            overlay = self._pynq.Overlay(xclbin, device=self._device)
            # XRT lets a process reach only the kernels on which it has a context.
            for ip in overlay.ip_dict.values():
                if "index" in ip:
                    self._device.open_context(ip)
        except Error:
            raise
        except Exception as error:  # pynq has no exceptions of its own
            raise InputError(f"pynq cannot load {xclbin} on {self._device.name}: {error}") from error
        return overlay

    def close(self) -> None:
        with self._lock:
            self._buffers.clear()
            self._overlay.free()

    def read(self, address: int, size: int) -> bytes:
        self._check_registers(address, size)
        with self._access():
            return bytes(self._device.read_registers(address, size))

    def write(self, address: int, data: Bytes) -> None:
        self._check_registers(address, len(data))
        with self._access():
            self._device.write_registers(address, bytes(data))

    def allocate(self, size: int, bank: int) -> int:
        """Banks count among those that the design uses, so that 0 is right on a card without HBM too."""
        if bank >= len(self._banks):
            raise Refused(f"there is no memory bank {bank}; the design uses {len(self._banks)}")
        if not 0 < size <= self._banks[bank]["size"]:
            raise Refused(f"a buffer in bank {bank} has 1 to {self._banks[bank]['size']} bytes, not {size}")
        with self._access():
            buffer = self._pynq.allocate((size,), "u1", target=self._device.get_memory(self._banks[bank]))
            buffer[:] = 0
            buffer.sync_to_device()
            self._buffers[buffer.device_address] = buffer
            return int(buffer.device_address)

    def free(self, address: int) -> None:
        with self._access():
            self._buffers.pop(address).freebuffer()

    def read_buffer(self, address: int, size: int) -> bytes:
        with self._access():
            part = self._part(address, size)
            part.sync_from_device()
            return bytes(part.data)

    def write_buffer(self, address: int, data: Bytes) -> None:
        with self._access():
            part = self._part(address, len(data))
            part.data[:] = data
            part.sync_to_device()

    def _part(self, address: int, size: int) -> Any:
        for start, buffer in self._buffers.items():
            if start <= address and address + size <= start + len(buffer):
                return buffer[address - start : address - start + size]
        raise Refused(f"the {size} bytes at {address:#x} are not inside one buffer")

    def _check_registers(self, address: int, size: int) -> None:
        if address % 4 or size % 4 or not 0 < size <= MAX_SMALL_BODY:
            raise Refused(f"registers take aligned words, at most {MAX_SMALL_BODY} bytes; not {size} at {address:#x}")
        if not any(kernel.holds(address, size) for kernel in self.description.kernels):
            raise Refused(f"the {size} bytes at {address:#x} are not inside one kernel")

    @contextlib.contextmanager
    def _access(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Refused:
                raise
            except Exception as error:
                raise Refused(f"pynq failed on {self._device.name}: {error}") from error


def _import_pynq() -> Any:
    try:
        import pynq
    except ImportError as error:
        raise InputError(f"cannot import pynq ({error}); install pynq=={pynq_version.PINNED}") from None
    pynq_version.check(pynq.__version__)
    return pynq


def _choose(devices: list[Any], index: int) -> Any:
    if not devices:
        raise InputError("pynq finds no card; source XRT's setup.sh first")
    if not 0 <= index < len(devices):
        choices = ", ".join(f"{number} for {device.name}" for number, device in enumerate(devices))
        raise InputError(f"there is no card {index}; --device takes {choices}")
    return devices[index]
