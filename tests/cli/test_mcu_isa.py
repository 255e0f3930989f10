"""The core's instructions against QEMU. TWINBED_SEEDS sets how many programs are tried."""

import random
import struct

import pytest
from guests import build, console, on_qemu, run, seeds, words

ENABLE_FPU = "li t0, 0x2000; csrs mstatus, t0\n"
MODES = ["rne", "rtz", "rdn", "rup", "rmm"]
FUSED = ["fmadd", "fmsub", "fnmsub", "fnmadd"]
INTEGERS = [0, 1, 2, 31, 32, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 0xFFFF_FFFE, 0x0100_0001, 0x7FFF_FFC0, 0xFFFF_FF80]
BOX = 0xFFFF_FFFF << 32


class Numbers:
    """Operands of one format, most of them where rounding or a flag is about to change."""

    def __init__(self, rng, suffix):
        self.rng = rng
        self.codes, self.fraction, self.width = ("<f", "<I"), 23, 32
        if suffix == "d":
            self.codes, self.fraction, self.width = ("<d", "<Q"), 52, 64
        self.top = (1 << self.width - 1 - self.fraction) - 1
        self.bias = self.top // 2

    def value(self, bits):
        return struct.unpack(self.codes[0], struct.pack(self.codes[1], bits))[0]

    def near(self, value):
        try:
            bits = struct.unpack(self.codes[1], struct.pack(self.codes[0], value))[0]
        except OverflowError:
            bits = self.top << self.fraction
        return (bits + self.rng.choice([0, 0, 0, 1, -1, 2, -2])) % (1 << self.width)

    def one(self, exponent=None):
        rng, ones = self.rng, (1 << self.fraction) - 1
        if exponent is None:
            edges = [0, 0, 1, 2, self.top - 1, self.top, self.bias // 2, rng.randrange(self.top)]
            exponent = rng.choice(edges + [self.bias + rng.randint(-3, 33)] * 6)
        cut, noise = rng.randrange(self.fraction), rng.getrandbits(self.fraction)
        fraction = rng.choice([0, 0, 1, ones, 1 << cut, ones >> cut, ones >> cut << cut, noise >> cut << cut, noise])
        return rng.getrandbits(1) << self.width - 1 | min(max(exponent, 0), self.top) << self.fraction | fraction

    def three(self):
        rng, a, b, c = self.rng, self.one(), self.one(), self.one()
        x, exponent, ulp = self.value(a), a >> self.fraction & self.top, 2.0**-self.fraction
        limit = self.value(rng.choice([1, 1 << self.fraction, (self.top << self.fraction) - 1]))
        match rng.randrange(10):
            case 0:  # a product or a quotient at the edge of the range
                b, c = self.near(rng.choice([limit / x, x / limit]) if x else 0), rng.choice([c, 0, 1])
            case 1:  # a sum that cancels
                b = self.near(rng.choice([x, -x]))
            case 2:  # a sum near a tie
                b = self.one(exponent - self.fraction + rng.randint(-2, 1))
            case 3:  # a fused sum that cancels
                c = self.near(rng.choice([1, -1]) * x * self.value(b))
            case 4:  # a product that misses half of c's last bit by so little that rounding twice goes wrong
                step = rng.randint(1, 3) * ulp
                a, b = self.near(1 + step), self.near((1 - step) * ulp / 2)
                c = self.one(self.bias + rng.randint(0, 1))
            case 5:  # a product beside which c hardly counts, or the other way round
                c = self.one(exponent + (b >> self.fraction & self.top) - self.bias + rng.randint(-110, 110))
            case 6:  # the limits of the integers, and of singles
                edge = rng.choice([0, 1, 2, 2**24, 2**31, 2**32, 2**128 - 2**103, 2**-126 - 2**-151, 2**-150])
                a = self.near(rng.choice([1, -1]) * (edge + rng.choice([0.0, 0.0, 0.5, -0.5, -1.0])))
        return [n | (BOX if self.width == 32 and rng.random() < 0.98 else 0) for n in (a, b, c)]


def float_forms(f):
    """Each instruction of a format with its frm. It reads f0 to f2 or t1, and writes f3 or t2."""
    rounding = [f"{name}.{f} f3, f0, f1" for name in ("fadd", "fsub", "fmul", "fdiv")]
    rounding += [f"{name}.{f} f3, f0, f1, f2" for name in FUSED]
    rounding += [f"fsqrt.{f} f3, f0", f"fcvt.w.{f} t2, f0", f"fcvt.wu.{f} t2, f0"]
    rounding += ["fcvt.s.w f3, t1", "fcvt.s.wu f3, t1"] if f == "s" else ["fcvt.s.d f3, f0"]
    plain = [f"{name}.{f} f3, f0, f1" for name in ("fsgnj", "fsgnjn", "fsgnjx", "fmin", "fmax")]
    plain += [f"{name}.{f} t2, f0, f1" for name in ("feq", "flt", "fle")] + [f"fclass.{f} t2, f0"]
    plain += ["fcvt.d.s f3, f0", "fmv.x.w t2, f0", "fmv.w.x f3, t1"] if f == "s" else []
    plain += ["fcvt.d.w f3, t1", "fcvt.d.wu f3, t1"] if f == "d" else []
    modes = [(mode, 0) for mode in MODES] + [("rne", 3)] + [("dyn", frm) for frm in range(5)]
    return [(f"{form}, {mode}", frm) for form in rounding for mode, frm in modes] + [(form, 0) for form in plain]


def compare_floats(twinbed, seed, suffix, count, jit_after):
    rng = random.Random(seed)
    numbers, forms = Numbers(rng, suffix), float_forms(suffix)
    cases = [(*numbers.three(), rng.choice([*INTEGERS, *[rng.getrandbits(32)] * 12])) for _ in range(count)]
    operands = twinbed.folder / "operands.bin"
    operands.write_bytes(b"".join(struct.pack("<4Q", *case) for case in cases))
    body = ENABLE_FPU + "".join(
        f"""fsrmi {frm}; la s0, cases; li s1, {count}
        1: fld f0, (s0); fld f1, 8(s0); fld f2, 16(s0); lw t1, 24(s0)
        .irp inexact, 0, 1
        fsflagsi \\inexact; {form}; frflags t0; fsd f3, (tp); addi tp, tp, 8; keep t2, t0
        .endr
        addi s0, s0, 32; addi s1, s1, -1; bnez s1, 1b\n"""
        for form, frm in forms
    )
    elf = build(twinbed.folder, body, f'.data\n.balign 8\ncases: .incbin "{operands}"', "virt")
    ours, theirs = console(run(twinbed, elf, {"mcu.jit_after": jit_after})), on_qemu(elf)
    assert len(ours) == len(theirs) == 32 * count * len(forms)
    if ours != theirs:
        at = next(at for at in range(0, len(ours), 32) if ours[at : at + 32] != theirs[at : at + 32])
        form, case = divmod(at // 32, count)
        gave = f"{ours[at : at + 32].hex(' ', 4)}, not {theirs[at : at + 32].hex(' ', 4)}"
        pytest.fail(f"{forms[form]} of {[hex(n) for n in cases[case]]} gave {gave}")


@pytest.mark.parametrize("jit_after", [0, 1])
@pytest.mark.parametrize("suffix", ["s", "d"])
@pytest.mark.parametrize("seed", seeds(1))
def test_float_corner_cases_have_qemus_results_and_flags(twinbed, seed, suffix, jit_after):
    compare_floats(twinbed, seed, suffix, 1500, jit_after)


class RandomProgram:
    """sp and s0 point into the data, which straddles a page. t6 counts the turns of loops."""

    most_turns = 9

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.floats = [form for suffix in "sd" for form, _ in float_forms(suffix)]

    def x(self):
        return f"x{self.rng.choice([0, 1, 3, 5, 6, 7, *range(9, 31), *list(range(9, 16)) * 6])}"

    def f(self):
        return f"f{self.rng.choice([*range(32), *list(range(8, 16)) * 3])}"

    def instruction(self):
        rng, x, pick = self.rng, self.x, lambda names: self.rng.choice(names.split())
        rd = x()
        rs = rng.choice([rd, x()])  # the assembler compresses what it can
        place = f"{rng.choice([8 * rng.randrange(32), rng.randrange(-256, 256)])}({pick('sp s0')})"
        match rng.randrange(13):
            case 0 | 1:
                return f"{pick('add sub sll slt sltu xor srl sra or and')} {rd}, {rs}, {x()}"
            case 2:
                return f"{pick('mul mulh mulhsu mulhu div divu rem remu')} {rd}, {rs}, {x()}"
            case 3:
                number = rng.randint(-2048, 2047) >> rng.choice([0, 6])
                return f"{pick('addi slti sltiu xori ori andi')} {rd}, {rs}, {number}"
            case 4:
                return f"{pick('slli srli srai')} {rd}, {rs}, {rng.randrange(32)}"
            case 5:
                upper = f"{pick('lui auipc')} {rd}, {rng.getrandbits(rng.choice([5, 20]))}"
                return rng.choice([upper, f"li {rd}, {rng.choice(INTEGERS)}"])
            case 6 | 7:
                return f"{pick('lb lbu lh lhu lw lw sb sh sw sw')} {rd}, {place}"
            case 8:
                return f"{pick('flw fld fsw fsd')} {self.f()}, {place}"
            case 9:
                atomic = f"amo{pick('swap add xor and or min max minu maxu')}.w{rng.choice(['', '.aq', '.aqrl'])}"
                conditional = f"sc.w {rd}, {rs}, (s0)"
                return rng.choice([f"{atomic} {rd}, {rs}, (s0)", f"lr.w {x()}, (s0); {conditional}", conditional])
            case 10:
                flags = f"{pick('csrrw csrrs csrrc')} {rd}, {pick('fflags mscratch')}, {rs}"
                return rng.choice([flags, f"fsrmi {rng.choice([0, 0, 0, 1, 2, 3, 4])}", f"frcsr {rd}", "fence.i"])
        name, *operands = rng.choice(self.floats).replace(",", "").split()
        return name + " " + ", ".join({"f": self.f(), "t": x()}.get(word[0], word) for word in operands)

    def stretch(self):
        rng, parts = self.rng, []
        for _ in range(rng.randint(1, 6)):
            branch = (
                f"b{rng.choice(['eq', 'ne', 'lt', 'ge', 'ltu', 'geu'])} {self.x()}, {rng.choice(['x0', self.x()])},"
            )
            skip = rng.choice([f"{branch} 2f"] * 4 + [f"jal {self.x()}, 2f", "la ra, 2f - 3; jalr ra, 4(ra)", "", ""])
            parts += [self.instruction(), skip, *(self.instruction() for _ in range(rng.randint(1, 6))), "2:"]
        return "\n".join([f"li t6, {rng.randint(1, self.most_turns)}", "1:", *parts, "addi t6, t6, -1; bnez t6, 1b"])

    def source(self, stretches):
        rng = self.rng
        data = [n for _ in range(11) for suffix in "sd" for n in Numbers(rng, suffix).three()][:64]
        lines = [ENABLE_FPU, "la sp, data + 256; addi s0, sp, 8"]
        lines += [f"li x{n}, {rng.getrandbits(32)}" for n in range(1, 32) if n not in (2, 4, 8)]
        lines += [f"fld f{n}, {8 * n}(sp)" for n in range(32)]
        for _ in range(stretches):
            lines += [self.stretch(), "call keep_all"]
        lines += ["addi s0, sp, -256; li s1, 160", "1: lw t0, (s0); keep t0; addi s0, s0, 4; addi s1, s1, -1"]
        rest = ["keep_all: frcsr t6", *(f"keep x{n}; fsd f{n}, (tp); addi tp, tp, 8" for n in range(32)), "ret"]
        rest += [".data", ".balign 4096", ".zero 3800", "data:", *(f".quad {n}" for n in data * 2)]
        return "\n".join([*lines, "bnez s1, 1b"]), "\n".join(rest)


@pytest.mark.parametrize("seed", seeds(10))
def test_random_programs_leave_qemus_registers_memory_and_flags(twinbed, seed):
    elf = build(twinbed.folder, *RandomProgram(seed).source(40), "virt")
    expected = words(on_qemu(elf))
    assert len(expected) == 40 * 96 + 160
    assert words(console(run(twinbed, elf, {"mcu.jit_after": 1}, *["--exact"][: seed % 2]))) == expected


def compare_compressed(twinbed, encodings):
    """Each runs amid ebreaks, so that mepc tells where it went. The registers and the data go into one hash."""
    values = {n: f"la x{n}, data + {8 * n}" for n in range(1, 32)} | {9: "li x9, 0", 10: "li x10, 0xF1234567"}
    newline = "\n"
    body = f"""{ENABLE_FPU} la t0, caught; csrw mtvec, t0; la s0, encodings
    next: la t0, saved; sw s0, 384(t0); sw tp, 388(t0)
        la t0, data; li t1, 0x9002; li t2, 0x10000; addi t3, t0, 1024
        1: sw t1, (t0); add t1, t1, t2; addi t0, t0, 4; bne t0, t3, 1b
        lhu t0, (s0); sh t0, slot, t1; fence.i; la t0, data
        {newline.join(f"fld f{n}, {768 + 8 * n}(t0)" for n in range(32))}
        {newline.join(values.values())}
        j slot
        .balign 4
    caught: csrw mscratch, x1; la x1, saved
        {newline.join(f"sw x{n}, {4 * n}(x1); fsd f{n}, {128 + 8 * n}(x1)" for n in range(32))}
        csrr t0, mscratch; sw t0, 4(x1); lw s0, 384(x1); lw tp, 388(x1)
        la t0, data; addi t3, x1, 384; li t1, 0; li t4, 16777619
        1: lw t2, (t0); xor t1, t1, t2; mul t1, t1, t4; srli t2, t1, 15; xor t1, t1, t2; addi t0, t0, 4; bne t0, t3, 1b
        csrr t0, mcause; csrr t2, mepc; keep t0, t2, t1
        addi s0, s0, 2; la t0, encodings + {2 * len(encodings)}; bne s0, t0, next"""
    rest = f""".balign 4096; .fill 1024, 2, 0x9002
    slot: .fill 1024, 2, 0x9002
    .data; .balign 4096
    saved = data + 1024
    data: .zero 1424
    encodings: .half {", ".join(map(str, encodings))}"""
    elf = build(twinbed.folder, body, rest, "virt")
    ours, theirs = words(console(run(twinbed, elf))), words(on_qemu(elf))
    assert len(ours) == len(theirs) == 3 * len(encodings)
    return [bits for n, bits in enumerate(encodings) if ours[3 * n : 3 * n + 3] != theirs[3 * n : 3 * n + 3]]


@pytest.mark.parametrize("seed", seeds(1)[:48])
def test_compressed_encodings_do_what_they_do_on_qemu(twinbed, seed):
    """48 seeds cover all 49,152, except for the 18 that jump or branch to themselves."""
    to_itself = {0x2001, 0xA001} | {branch | rs1 << 7 for branch in (0xC001, 0xE001) for rs1 in range(8)}
    encodings = [bits for bits in range(1 << 16) if bits % 4 != 3 and bits not in to_itself]
    random.Random(0).shuffle(encodings)
    assert [hex(bits) for bits in compare_compressed(twinbed, encodings[seed::48])] == []
