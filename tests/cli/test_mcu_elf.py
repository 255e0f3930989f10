"""mcu/elf: memory maps, exit statuses, reports, and the files that it refuses."""

import struct

import pytest
from guests import LOGGER, build, console, kept, link, on_qemu, run, table, words
from helpers import tool


def say(text):
    escaped = "".join(f"\\{byte:03o}" for byte in text)
    return f'.data\n8: .ascii "{escaped}"\n.text\nask 0x05, 1, 8b, {len(text)}\n'


@pytest.mark.parametrize(("layout", "ram_end"), [("2024", 0x0480_0000), ("2026", 0x0580_0000)])
def test_the_entry_point_chooses_the_layout(twinbed, layout, ram_end):
    body = f"""la t0, 1f; csrw mtvec, t0; lw a0, number; fcvt.s.w f0, a0; fmv.x.w a0, f0; keep a0
        li t0, {ram_end}; sw a0, -4(t0); sw a0, (t0); .balign 4; 1: csrr a0, mtval; keep a0"""
    assert kept(twinbed, body, ".data\nnumber: .word 2", layout=layout) == [0x4000_0000, ram_end]


def test_a_platform_gives_any_other_map(twinbed):
    body = "li t0, 0x300000FC; sw t0, (t0); csrr a1, cycle; lw a0, (t0); csrr a2, cycle; sub a2, a2, a1; keep a0, a2"
    elf = build(twinbed.folder, body, layout=(0x0800_0000, 0x2000_0000))
    refusal = twinbed.call("run", "mcu/elf", "--set", f"elf={elf}", code=2).stderr
    assert elf.name in refusal and "0x8000000" in refusal
    mcu = {"model": "mcu", "rom_start": "0x08000000", "rom_size": "1 KiB", "ram_start": "0x20000000", "ram_size": 4096}
    more = {"model": "mcu.memory", "start": "0x30000000", "size": 256, "wait": 9}
    platform = {"components": {"mcu": mcu, "more": more}, "connect": ["mcu.bus -> more.bus"]}
    assert words(console(twinbed.play([{"mcu.elf": {"file": str(elf)}}], platform=platform))) == [0x3000_00FC, 11]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("li a1, 0x20026; semihost 0x18", 0),
        ("li a1, 0x20023; semihost 0x18", 1),
        ("ask 0x20, 0x20026, 300", 300),
        (say(b"MLONMCU EXIT: 18\n") + "li a1, 0x20026; semihost 0x18", 18),
        (say(b"MLONMCU EX") + say(b"IT: -1"), -1),
        (say(b"MLONMCU EXIT: 0\r\n") + "ask 0x20, 0x20026, 5", 0),
        (say(b"-?-" + bytes(range(11, 256)) + b"-!-MLONMCU EXIT: 18\n"), 18),
        ("li t0, 1; sw t0, tohost, t1; 1: j 1b", 0),
        ("li t0, 2 * 21 + 1; sw t0, tohost, t1; 1: j 1b", 21),
    ],
    ids=["exit", "error", "extended", "line", "split line", "line wins", "after a tensor", "tohost", "tohost fails"],
)
def test_the_guests_status_decides_the_runs(twinbed, ending, status):
    elf = build(twinbed.folder, ending, ".data; .balign 8\ntohost: .quad 0")
    result = run(twinbed, elf, code=1 if status else 0)
    assert result["exit_code"] == status
    assert table(result, "report.csv")[0]["Validation"] == str(status == 0)


def test_tohost_serves_spikes_write_and_exit(twinbed):
    body = """la t0, writes; sw t0, tohost, t1; 1: lw t0, fromhost; beqz t0, 1b
        la t0, exits; sw t0, tohost, t1; 1: j 1b"""
    data = """.data; .balign 8
        tohost: .quad 0; fromhost: .quad 0
        writes: .word 64, 0, 1, 0, text, 0, 2, 0; exits: .quad 93, 3; text: .ascii "hi!" """
    result = run(twinbed, build(twinbed.folder, body, data), code=1)
    assert (console(result), result["exit_code"]) == (b"hi", 3)


def test_the_console_holds_exactly_what_was_printed(twinbed):
    text = bytes(range(256)) + b"\r\n\x1b[2J"
    body = say(text) + "la a1, letters; semihost 0x03; la a1, letters; semihost 0x04; ask 0x05, 2, letters, 2\n"
    elf = build(twinbed.folder, body + f"li t0, {LOGGER}; li t1, '!'; sb t1, (t0)", 'letters: .asciz "abc"')
    result = run(twinbed, elf)
    assert console(result) == text + b"a" + b"abc" + b"ab" + b"!"
    assert "\x1b[2J" not in result.stdout


def test_compiled_c_prints_what_it_prints_on_qemu(twinbed):
    source = twinbed.folder / "sum.c"
    source.write_text("double sum(int n) { volatile double own = 1.0 / n; return n > 1 ? sum(n - 1) + own : own; }")
    code = tool("riscv64-unknown-elf-gcc", "-march=rv32imafdc", "-mabi=ilp32d", "-O0", "-S", "-o-", source)
    code = "\n".join(line for line in code.splitlines() if ".attribute" not in line)
    body = "li t0, 0x2000; csrs mstatus, t0; li sp, 0x80200000; li a0, 99; call sum; fsd fa0, (tp); addi tp, tp, 8"
    elf = build(twinbed.folder, body, code, "virt")
    assert console(run(twinbed, elf)) == on_qemu(elf) == struct.pack("<d", sum(1 / n for n in range(1, 100)))


SECTIONS = {  # the column in 2024, and in 2026
    ".text.hot": ("ROM code", "ROM code"),
    ".boot.text": (None, "ROM code"),
    ".rodata": ("ROM read-only", "ROM read-only"),
    ".srodata.cst8": ("ROM read-only", "ROM read-only"),
    ".flash.rodata": (None, "ROM read-only"),
    ".vectors": ("ROM misc", "ROM misc"),
    ".init_array": ("ROM misc", "ROM misc"),
    ".fini_array": (None, "ROM misc"),
    ".init": (None, "ROM misc"),
    ".sdata2": ("RAM data", "RAM data"),
    ".dram.data": (None, "RAM data"),
    ".sbss": ("RAM zero-init data", "RAM zero-init data"),
    ".shbss": ("RAM zero-init data", "RAM zero-init data"),
    "noinit": (None, "RAM zero-init data"),
    ".other": (None, None),
}


@pytest.mark.parametrize("year", ["2024", "2026"])
def test_the_columns_sum_the_sections_by_the_rules_of_the_year(twinbed, year):
    sizes = {name: 4 << n for n, name in enumerate(SECTIONS)}
    sections = "".join(f'.section {name}, "a"\n.zero {size}\n' for name, size in sizes.items())
    elf = link(twinbed.folder, f".option norvc\n_start: li a1, 0x20026; semihost 0x18\n{sections}", year)
    expected = {"ROM code": 24, "ROM read-only": 0, "ROM misc": 0, "RAM data": 16, "RAM zero-init data": 0}
    for name, columns in SECTIONS.items():
        if column := columns[year == "2026"]:
            expected[column] += sizes[name]
    expected |= {f"Total {kind}": sum(n for name, n in expected.items() if kind in name) for kind in ("ROM", "RAM")}
    result = run(twinbed, elf)
    (report,) = table(result, "report.csv")
    assert {name: int(report[name]) for name in expected} == expected
    assert (result["rom.total"], result["ram.total"]) == (expected["Total ROM"], expected["Total RAM"])


def test_what_the_guest_measures_becomes_columns(twinbed):
    lines = b"# Before: 1\nProgram start.\n# Total Cycles: 64000000\n# Total Instructions: 16000000\n"
    lines += b"# =A1,B: 7\nProgram finish.\n# After: 2\n"
    (report,) = table(run(twinbed, build(twinbed.folder, say(lines))), "report.csv")
    assert [float(report[name]) for name in ("Total Cycles", "Total CPI", "Runtime [s]", "'=A1,B")] == [64e6, 4, 2, 7]
    assert not {"Before", "After"} & set(report)


def test_the_profile_gives_each_function_its_own_cycles(twinbed):
    source = """_start: jal outer; jal outer; li a1, 0x20026; semihost 0x18
        outer: mv s0, ra; jal "=SUM(A1)"; jr s0
        "=SUM(A1)": li t0, 1000; 1: addi t0, t0, -1; bnez t0, 1b; ret"""
    result = run(twinbed, link(twinbed.folder, source), {"mcu.jump_cycles": 3})
    profile = [(row["function"], int(row["instructions"]), int(row["cycles"])) for row in table(result, "profile.csv")]
    assert profile == [("'=SUM(A1)", 4004, 4004 + 2 * 2000), ("outer", 6, 6 + 2 * 4), ("_start", 7, 7 + 2 * 2)]
    assert result["cycles"] == sum(cycles for _, _, cycles in profile)


@pytest.mark.parametrize("start", ["la sp, _end + 0x100000", "li sp, 0x47FFFF0", "li sp, 0x4800000"])
def test_the_peaks_of_stack_and_heap(twinbed, start):
    # Without the nop, a lui and the first frame would be the very two instructions of a li.
    body = f"""{start}; nop; addi sp, sp, -48; sw sp, (sp); li t0, 40000; sub sp, sp, t0; sw sp, (sp); add sp, sp, t0
        addi sp, sp, -16; addi sp, sp, 64; li t0, -1; sw t0, _end + 100, t1; sw t0, _end + 9000, t1"""
    result = run(twinbed, build(twinbed.folder, body))
    assert (result["ram.stack"], result["ram.heap"]) == (40_048, 9004)


def patch(offset, data):
    return lambda image: image[:offset] + data + image[offset + len(data) :]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (patch(32, b"\x35\0\0\0"), "its table of sections"),  # which is then not aligned
        (lambda image: b"", "no ELF"),
        (lambda image: b"#!/bin/sh\n" * 20, "no ELF"),
        (lambda image: image[:30], "truncated"),
        (lambda image: image[:100], "truncated"),
        (lambda image: image[:-1], "truncated"),
        (patch(4, b"\2"), "RV64"),
        (patch(5, b"\2"), "big-endian"),
        (patch(16, b"\1"), "object file"),
        (patch(18, b"\x28"), "Arm"),
        (patch(24, struct.pack("<I", 0x5000_0000)), "0x50000000"),
    ],
)
def test_a_truncated_or_foreign_file_is_refused_by_name(twinbed, damage, reason):
    (twinbed.folder / "bad.elf").write_bytes(damage(build(twinbed.folder, "").read_bytes()))
    refusal = twinbed.call("run", "mcu/elf", "--set", "elf=bad.elf", code=2).stderr
    assert "bad.elf" in refusal and reason in refusal
