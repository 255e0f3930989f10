"""A twin's card as a Device of the real pynq package."""

from __future__ import annotations

import collections
import os
import re
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import pynq
from numpy.typing import DTypeLike, NDArray

from . import pynq_version, xclbin
from .card import Card
from .description import Kernel
from .errors import InputError, unknown
from .results import Folder
from .spin import ControlRegister
from .twin import current

pynq_version.check(pynq.__version__)

# With `import pynq` alone, these are loaded only where XRT is. Upstream's Dask proxy relies on the first.
from pynq.pl_server.xclbin_parser import XclBin  # noqa: E402
from pynq.pl_server.xrt_device import XrtStream  # noqa: E402

Metadata = Mapping[str, Any]

_UPSTREAM_FILE = re.compile(r"vnx_(?P<design>basic|benchmark)_if[013]\.xclbin")
_DESIGN_OF = {
    "vnx.mm2s": "vnx-basic",
    "vnx.s2mm": "vnx-basic",
    "vnx.traffic_generator": "vnx-benchmark",
    "vnx.collector": "vnx-benchmark",
}


class Memory:
    """A bank of the card's memory, such as an overlay's HBM0."""

    def __init__(self, device: TwinDevice, description: Metadata) -> None:
        self.device = device
        self.desc = description
        self.idx: int = description["idx"]
        self.size: int = description["size"]
        self.base_address: int = description["base_address"]

    def allocate(self, shape: int | tuple[int, ...], dtype: DTypeLike, cacheable: bool = False) -> Any:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        # The twin has HBM alone, so what a real xclbin puts in DDR goes to its first bank.
        address, host_copy = self.device.allocate_pair(size, self.idx if self.idx < xclbin.HBM_BANKS else 0)
        # Its `memory` stays unset, or freeing it would call XRT.
        return pynq.buffer.PynqBuffer(
            shape, dtype, buffer=host_copy, device=self.device, device_address=address, bo=address
        )


class TwinDevice(pynq.Device):  # type: ignore[misc]
    """Under `twinbed python`, pynq finds one of these for each card. Elsewhere, make one: TwinDevice(twin["w0"])."""

    _probe_priority_ = 10  # ahead of XRT's cards

    @classmethod
    def _probe_(cls) -> list[TwinDevice]:
        if not os.environ.get("TWINBED_SERVER"):
            return []
        # A Dask worker sees the cards of its own host.
        host = os.environ.get("TWINBED_HOST")
        cards = [card for card in current().cards if host in (None, card.description.host)]
        # Upstream's proxy means to hold its buffers on the worker, but in a list that Dask copies for each task.
        return [cls(card, keep_buffers=host is not None) for card in cards]

    def __init__(self, card: Card, keep_buffers: bool = False) -> None:
        super().__init__(card.name)
        self.card = card
        self.name = card.name
        self.capabilities = {"REGISTER_RW": True, "CALLABLE": True}
        kernels = card.description.kernels
        self._controls = {k.base: ControlRegister(card, k.name) for k in kernels if k.register("CTRL")}
        self._moved: list[tuple[range, int]] = []
        self._host_copies: weakref.WeakValueDictionary[int, NDArray[np.uint8]] = weakref.WeakValueDictionary()
        self._kept: list[NDArray[np.uint8]] | None = [] if keep_buffers else None
        self._unused: collections.deque[int] = collections.deque()

    def __repr__(self) -> str:
        return f"<TwinDevice {self.name} at {self.card.twin.address}>"

    def get_bitfile_metadata(self, bitfile_name: str) -> Any:
        with open(bitfile_name, "rb") as file:
            if file.read(len(xclbin.MAGIC)) != xclbin.MAGIC:
                raise InputError(f"{bitfile_name} is no xclbin file")
        return XclBin(bitfile_name)

    def download(self, bitstream: Any, parser: Any = None) -> None:
        """Checks that the card has this design. As with XRT, loading the same one again resets nothing."""
        parser = parser or self.get_bitfile_metadata(bitstream.bitfile_name)
        pairs = [(ip, _matching_kernel(self.card, name, ip)) for name, ip in parser.ip_dict.items()]
        for ip, kernel in pairs:
            _check_revision(self.card, kernel, ip)
        # The linker of a real xclbin has put the kernels elsewhere.
        moved = [(range(ip["phys_addr"], ip["phys_addr"] + ip["addr_range"]), kernel.base) for ip, kernel in pairs]
        self._moved = [(window, base) for window, base in moved if window.start != base]
        self.post_download(bitstream, parser)

    def close(self) -> None:
        """Overlay.free() calls this. The connection stays, because other overlays share it."""

    def read_registers(self, address: int, length: int) -> bytes:
        address = self._on_card(address)
        control = self._controls.get(address) if length == 4 else None
        return control.read() if control else self.card.read_registers(address, length)

    def write_registers(self, address: int, data: bytes) -> None:
        self.card.write_registers(self._on_card(address), data)

    def _on_card(self, address: int) -> int:
        for window, base in self._moved:
            if address in window:
                return base + address - window.start
        return address

    def close_context(self, cu_name: str) -> None:
        """A twin's kernels are shared, so there is nothing to give back."""

    def get_memory(self, description: Metadata) -> Any:
        return XrtStream(self, description) if description["streaming"] else Memory(self, description)

    def get_memory_by_idx(self, idx: int) -> Any:
        return self.get_memory({memory["idx"]: memory for memory in self.mem_dict.values()}[idx])

    @property
    def default_memory(self) -> Any:
        if not hasattr(self, "mem_dict"):
            raise InputError(f"load an Overlay on {self.name} before allocating")
        return self.get_memory(next(m for m in self.mem_dict.values() if m["used"] and not m["streaming"]))

    def allocate_pair(self, size: int, bank: int) -> tuple[int, NDArray[np.uint8]]:
        """A buffer on the card, and the host's copy of it. The first is freed after the second."""
        # Garbage collection can run in the middle of a request, so it only takes note.
        while self._unused:
            self.card.free(self._unused.popleft())
        address = self.card.allocate(size, bank)
        self._host_copies[address] = host_copy = np.zeros(size, np.uint8)
        weakref.finalize(host_copy, self._unused.append, address)
        if self._kept is not None:
            self._kept.append(host_copy)
        return address, host_copy

    # As with XRT, these go by the buffer object alone: Dask workers pass a null pointer.
    def flush(self, bo: int, offset: int, ptr: int, size: int) -> None:
        self.card.write_buffer(bo + offset, self._host_copy(bo, offset, size))

    def invalidate(self, bo: int, offset: int, ptr: int, size: int) -> None:
        self.card.read_buffer(bo + offset, self._host_copy(bo, offset, size))

    def buffer_write(self, bo: int, bo_offset: int, buf: Any, buf_offset: int = 0, count: int = -1) -> None:
        source = _part(buf, buf_offset, count)
        self._host_copy(bo, bo_offset, len(source))[:] = source

    def buffer_read(self, bo: int, bo_offset: int, buf: Any, buf_offset: int = 0, count: int = -1) -> None:
        target = _part(buf, buf_offset, count)
        target[:] = self._host_copy(bo, bo_offset, len(target))

    def _host_copy(self, bo: int, offset: int, size: int) -> memoryview:
        whole = self._host_copies.get(bo)
        if whole is None or not 0 <= offset <= offset + size <= len(whole):
            raise InputError(f"{size} bytes at offset {offset} are outside the buffer {bo:#x} of {self.name}")
        return whole.data[offset : offset + size]


def _part(buffer: Any, offset: int, count: int) -> memoryview:
    return memoryview(buffer).cast("B")[offset : None if count == -1 else offset + count]


def _matching_kernel(card: Card, name: str, ip: Metadata) -> Kernel:
    kernel = card.description.kernel(name)
    if not kernel:
        design = next((_DESIGN_OF.get(model) for model, vlnv in xclbin.VNX_TYPES.items() if vlnv == ip["type"]), None)
        raise _other_design(card, f"the xclbin's kernel {name}", design or "NAME")
    return kernel


def _check_revision(card: Card, kernel: Kernel, ip: Metadata) -> None:
    for register in kernel.registers:
        offset = ip["registers"].get(register.name, {}).get("address_offset", register.offset)
        if offset != register.offset:
            raise InputError(
                f"{kernel.name}.{register.name} is at {offset:#x} in the xclbin, but at {register.offset:#x} in "
                f"{card.name}, which is of revision {card.description.revision}; start it with --set revision=YEAR"
            )


def _other_design(card: Card, missing: str, design: str) -> InputError:
    return InputError(
        f"{card.name} lacks {missing}, and a twin cannot change its design while it runs; "
        f"start it again with --set design={design}"
    )


def _card_behind(device: Any) -> Card | None:
    if isinstance(device, TwinDevice):
        return device.card
    if not os.environ.get("TWINBED_SERVER"):
        return None
    # Upstream's proxy is tagged with its worker's name.
    cards = current().cards
    tagged = (card for card in cards if device.tag == "dask-" + re.sub(r"\W", "_", card.description.host))
    return next(tagged, cards[0] if cards else None)


_stand_ins: weakref.WeakKeyDictionary[Card, Folder] = weakref.WeakKeyDictionary()


def _stand_in_for(path: str, device: Any) -> str | None:
    """Where one of upstream's files is missing, writes a stand-in to a temporary folder."""
    upstream = _UPSTREAM_FILE.fullmatch(os.path.basename(path))
    card = _card_behind(device or pynq.Device.active_device) if upstream else None
    if not upstream or not card:
        return None
    design = f"vnx-{upstream['design']}"
    if all(_DESIGN_OF.get(kernel.model) != design for kernel in card.description.kernels):
        raise _other_design(card, f"the kernels of {upstream[0]}", design)
    if card not in _stand_ins:
        _stand_ins[card] = Folder(None)
    file = _stand_ins[card].path / upstream[0]
    xclbin.write_stand_in(card.description, file)
    return str(file)


_open_bitstream = pynq.Bitstream.__init__


def _open_bitstream_or_stand_in(
    self: Any, bitfile_name: str, dtbo: str | None = None, partial: bool = False, device: Any = None
) -> None:
    if isinstance(bitfile_name, str) and not os.path.lexists(bitfile_name):
        bitfile_name = _stand_in_for(bitfile_name, device) or bitfile_name
    _open_bitstream(self, bitfile_name, dtbo, partial, device)


def _open_context(device: Any, description: Metadata, shared: bool = True) -> int:
    return int(description["cu_index"])


def _get_memory_by_name(device: Any, name: str) -> Any:
    if name not in device.mem_dict:
        raise unknown("memory", name, device.mem_dict)
    return device.get_memory(device.mem_dict[name])


# The notebooks open xclbin files in folders beside their own. This way nothing has to be written there.
pynq.Bitstream.__init__ = _open_bitstream_or_stand_in
# pynq 3.0 calls these on every device. They go in the base class, because the Dask proxy of 2021 predates them.
pynq.Device.open_context = _open_context
pynq.Device.get_memory_by_name = _get_memory_by_name
