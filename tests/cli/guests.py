"""Builds small freestanding programs for the MCU, and runs them on the twin and on QEMU."""

import csv
import os
import shutil
import struct
import subprocess

import pytest
from helpers import TIMEOUT, tool

LAYOUTS = {"2024": (0, 0x0080_0000), "2026": (0x0100_0000, 0x0180_0000), "virt": (0x8000_0000, 0x8010_0000)}
CLINT = 0x7001_0000  # of 2024 and 2026
MTIMECMP, MTIME = CLINT + 0x4000, CLINT + 0xBFF8
VANILLA, QVANILLA, TIMED = 0x7000_1000, 0x7000_0000, 0x7000_2000
CONTROL, STATUS = 0x30, 0x34
LOGGER = 0x8000_0000

# `keep` appends registers to the record, to which tp points. `finish` prints the record and exits.
MACROS = r"""
.option norelax
.macro semihost operation
    li a0, \operation
    .option push
    .option norvc
    slli zero, zero, 31; ebreak; srai zero, zero, 7
    .option pop
.endm
.macro ask operation, words:vararg
    .pushsection .data
    .balign 4
.Lblock\@: .word \words
    .popsection
    la a1, .Lblock\@
    semihost \operation
.endm
.macro poke address, value
    li t5, \address; li t6, \value; sw t6, (t5)
.endm
.macro keep registers:vararg
    .irp register, \registers
    sw \register, (tp); addi tp, tp, 4
    .endr
.endm
.macro finish
    .balign 128  # QEMU serves no call that straddles two pages
    ask 0x01, .Lconsole, 4, 3
    la a1, .Lwrite; la a2, record; sub a3, tp, a2
    sw a0, (a1); sw a2, 4(a1); sw a3, 8(a1)
    semihost 0x05
    ask 0x20, 0x20026, 0
.endm
.data
.Lconsole: .asciz ":tt"
.Lwrite: .zero 12
.text
.globl _start
"""


def seeds(usual):
    return range(max(usual, int(os.environ.get("TWINBED_SEEDS", "0"))))


def link(folder, source, layout="2024"):
    """Builds assembly that has its own _start. The layout is a name, or the addresses of code and data."""
    code, data = LAYOUTS.get(layout, layout)
    stem = folder / f"guest{len(list(folder.glob('guest*.elf')))}"
    stem.with_suffix(".s").write_text(MACROS + source + "\n")
    stem.with_suffix(".ld").write_text(
        f"ENTRY(_start) SECTIONS {{ .text {code} : {{ *(.text) }} .data {data} : {{ *(.data) }}"
        " .bss : { *(.bss) } . = ALIGN(16); record = .; _end = .; }"
    )
    elf = stem.with_suffix(".elf")
    flags = ["-march=rv32imafdc_zifencei", "-mabi=ilp32d", "-nostdlib", "-Wl,-n", "-T", stem.with_suffix(".ld")]
    tool("riscv64-unknown-elf-gcc", *flags, stem.with_suffix(".s"), "-o", elf)
    return elf


def build(folder, body, rest="", layout="2024"):
    """A program that runs `body` and prints what that kept. `rest` holds its functions and data."""
    return link(folder, f"_start: la tp, record\n{body}\nfinish\n{rest}", layout)


def run(twinbed, elf, settings=None, *options, code=0):
    return twinbed.run("mcu/elf", {"elf": elf, **(settings or {})}, *options, code=code)


def console(result):
    return (result.folder / "console.txt").read_bytes()


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def kept(twinbed, body, rest="", settings=None, layout="2024"):
    return words(console(run(twinbed, build(twinbed.folder, body, rest, layout), settings)))


def table(result, name):
    with (result.folder / name).open(newline="") as file:
        return list(csv.DictReader(file))


def symbols(elf):
    rows = [line.split() for line in tool("riscv64-unknown-elf-nm", elf).splitlines()]
    return {row[2]: int(row[0], 16) for row in rows}


def on_qemu(elf):
    """What a program of the layout virt prints there."""
    if not shutil.which("qemu-system-riscv32"):
        pytest.skip("qemu-system-riscv32 is not installed")
    command = ["qemu-system-riscv32", "-M", "virt", "-bios", "none", "-semihosting", "-nographic", "-kernel", elf]
    printed = elf.with_suffix(".qemu")
    with printed.open("wb") as file:  # QEMU drops what a full pipe does not take
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=file, timeout=TIMEOUT / 10, check=True)
    return printed.read_bytes()


def job(base, ifmap, weights, bias, result, oc, iw, ih, ic, kh, kw, i_zp=0, k_zp=0):
    """Fills an accelerator's registers, and leaves its base in s0 and 1 in s1."""
    values = [ifmap, weights, bias, result, oc, iw, ih, ic, kh, kw, i_zp, k_zp]
    if base == VANILLA:
        values = values[:2] + values[3:10]
    stores = [f"{'la' if isinstance(v, str) else 'li'} s1, {v}; sw s1, {4 * n}(s0)" for n, v in enumerate(values)]
    return "\n".join([f"li s0, {base}", *stores, "li s1, 1\n"])


def changes(result, signal):
    """The times and values of a signal in wave.vcd, from the first value that is not 0."""
    scopes, code, now, found = [], None, 0, []
    for line in (result.folder / "wave.vcd").read_text().splitlines():
        parts = line.split() or [""]
        if parts[0] == "$scope":
            scopes.append(parts[2])
        elif parts[0] == "$upscope":
            scopes.pop()
        elif parts[0] == "$var" and ".".join(["", *scopes, parts[4]]).endswith("." + signal):
            code = parts[3]
        elif line.startswith("#"):
            now = int(line[1:])
        elif len(parts) == 2 and parts[1] == code:
            found.append((now, int(parts[0][1:].replace("z", "0"), 2)))
        elif line[1:] == code:
            found.append((now, int(line[0])))
    assert code, f"there is no {signal}"
    return found[next((n for n, (_, value) in enumerate(found) if value), len(found)) :]
