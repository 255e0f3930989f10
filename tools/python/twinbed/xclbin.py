"""Stand-in xclbin files: a card's description in the container that pynq parses, with no bitstream."""

from __future__ import annotations

import hashlib
import os
import struct
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from .description import Device, Kernel, Register
from .errors import InputError
from .program import PathLike

# The VLNVs on which upstream's drivers bind, by the twin's model. Each CMAC has a type of its own.
VNX_TYPES = {
    "vnx.cmac": "xilinx.com:kernel:{name}:1.0",
    "vnx.networklayer": "xilinx.com:kernel:networklayer:1.0",
    "vnx.traffic_generator": "xilinx.com:kernel:traffic_generator:1.0",
    "vnx.collector": "xilinx.com:hls:collector:1.0",
    "vnx.mm2s": "xilinx.com:hls:krnl_mm2s:1.0",
    "vnx.s2mm": "xilinx.com:hls:krnl_s2mm:1.0",
}

HBM_BANKS = 32
HBM_BANK_SIZE = 256 << 20

MAGIC = b"xclbin2"
_PLATFORM = b"twinbed stand-in"  # where a real file names its shell

# XRT's layouts, with the fields that pynq ignores as padding.
_HEADER = struct.Struct("<8s296xQ16x2xBB4x16x64s16s16xI4x")  # magic, length, version, platform, UUID, sections
_SECTION = struct.Struct("<I20xQQ")  # kind, offset, size
_MEMORY = struct.Struct("<BB6xQQ16s")  # type, used, KiB, base, tag
_IP = struct.Struct("<I4xQ64s")  # type, base, name
_CONNECTION = struct.Struct("<iii")  # argument, IP, memory
_CLOCK = struct.Struct("<HB5x128s")  # MHz, type, name

_EMBEDDED_METADATA, _MEM_TOPOLOGY, _CONNECTIVITY, _IP_LAYOUT, _CLOCK_FREQ_TOPOLOGY = 2, 6, 7, 8, 11
_HBM, _KERNEL_IP, _DATA_CLOCK = 6, 1, 1
_FIRST_ARGUMENT = 0x10  # the control and interrupt registers lie below


def type_of(kernel: Kernel) -> str:
    return VNX_TYPES.get(kernel.model, "twinbed:model:{model}:1.0").format(name=kernel.name, model=kernel.model)


def stand_in(card: Device) -> bytes:
    kernels = [kernel for kernel in card.kernels if kernel.registers]
    return _container(
        {
            _EMBEDDED_METADATA: _metadata(kernels),
            _MEM_TOPOLOGY: _table("<i4x", [_bank(number) for number in range(HBM_BANKS)]),
            _IP_LAYOUT: _table("<i4x", [_layout(kernel) for kernel in kernels]),
            _CONNECTIVITY: _table("<i", _connections(kernels)),
            _CLOCK_FREQ_TOPOLOGY: _table("<H", [_clock(card)]),
        }
    )


def write_stand_in(card: Device, path: PathLike) -> None:
    """Refuses to replace anything but an earlier stand-in."""
    target = Path(path)
    if os.path.lexists(target) and not _is_stand_in(target):
        raise InputError(f"{target} exists and is no stand-in, so it is left alone; choose another path")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.{os.getpid()}")
        partial.write_bytes(stand_in(card))
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None


def _is_stand_in(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        magic, _, _, _, platform, _, _ = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    return bool(magic.rstrip(b"\0") == MAGIC and platform.rstrip(b"\0") == _PLATFORM)


def _arguments(kernel: Kernel) -> list[Register]:
    """pynq makes both the register map and the parameters of start() from these."""
    registers = sorted(kernel.registers, key=lambda register: register.offset)
    if not kernel.register("CTRL"):
        return registers
    # HLS, which also adds GIER, lists a kernel's inputs alone. An RTL kernel lists all its registers.
    inputs_only = kernel.register("GIER") is not None
    return [r for r in registers if r.offset >= _FIRST_ARGUMENT and not (inputs_only and r.access == "r")]


def _metadata(kernels: list[Kernel]) -> bytes:
    project = Element("project")
    core = SubElement(SubElement(SubElement(project, "platform"), "device"), "core")
    core.extend(map(_kernel_element, kernels))
    return bytes(tostring(project))


def _kernel_element(kernel: Kernel) -> Element:
    control = "ap_ctrl_hs" if kernel.register("CTRL") else "ap_ctrl_none"
    element = Element("kernel", name=_type_name(kernel), vlnv=type_of(kernel), hwControlProtocol=control)
    SubElement(element, "port", name="control", mode="slave", range=hex(kernel.size))
    element.extend(_argument_element(number, register) for number, register in enumerate(_arguments(kernel)))
    SubElement(SubElement(element, "instance", name=kernel.name), "addrRemap", base=hex(kernel.base))
    return element


def _argument_element(number: int, register: Register) -> Element:
    scalar = "unsigned int" if register.bytes == 4 else "unsigned long long"
    return Element(
        "arg",
        name=register.name,
        id=str(number),
        port="control",
        addressQualifier=str(int(register.pointer)),
        type="void*" if register.pointer else scalar,
        offset=hex(register.offset),
        size=hex(register.bytes),
        hostSize=hex(register.bytes),
    )


def _type_name(kernel: Kernel) -> str:
    return type_of(kernel).split(":")[2]


def _bank(number: int) -> bytes:
    return _MEMORY.pack(_HBM, True, HBM_BANK_SIZE >> 10, number * HBM_BANK_SIZE, f"HBM[{number}]".encode())


def _layout(kernel: Kernel) -> bytes:
    return _IP.pack(_KERNEL_IP, kernel.base, f"{_type_name(kernel)}:{kernel.name}".encode()[:63])


def _connections(kernels: list[Kernel]) -> list[bytes]:
    return [
        _CONNECTION.pack(argument, index, 0)
        for index, kernel in enumerate(kernels)
        for argument, register in enumerate(_arguments(kernel))
        if register.pointer
    ]


def _clock(card: Device) -> bytes:
    return _CLOCK.pack(round(card.nominal_clock_hz / 1e6), _DATA_CLOCK, b"DATA_CLK")


def _table(count_format: str, rows: list[bytes]) -> bytes:
    # pynq maps a first row even where the count is 0.
    return struct.pack(count_format, len(rows)) + (b"".join(rows) or bytes(_IP.size))


def _container(sections: dict[int, bytes]) -> bytes:
    start = _HEADER.size + len(sections) * _SECTION.size
    table, contents = b"", b""
    for kind, data in sections.items():
        table += _SECTION.pack(kind, start + len(contents), len(data))
        contents += data + bytes(-len(data) % 8)
    uuid = hashlib.sha256(contents).digest()[:16]
    return _HEADER.pack(MAGIC, start + len(contents), 2, 1, _PLATFORM, uuid, len(sections)) + table + contents
