"""Traps, interrupts, counters and costs by the RISC-V specification, and the default mode against --exact."""

import random

import pytest
from guests import CLINT, MTIME, MTIMECMP, QVANILLA, TIMED, build, console, job, kept, run, seeds, symbols, table, words

TIMER, SOFTWARE = 0x8000_0007, 0x8000_0003
CYCLES_PER_TICK = 32
CATCH = "la t0, caught; csrw mtvec, t0\n"
NOWHERE = 0x5000_0000
FPU_OFF = "li t0, 0x6000; csrc mstatus, t0"


@pytest.mark.parametrize(
    ("prelude", "culprit", "cause", "value"),
    [
        ("", "ecall", 11, 0),
        ("", "ebreak", 3, "here"),
        ("", ".word 0xFFFFFFFF", 2, 0xFFFF_FFFF),
        (f"li t1, {NOWHERE}", "lw s2, 4(t1)", 5, NOWHERE + 4),
        (f"li t1, {NOWHERE}", "sb s2, -1(t1)", 7, NOWHERE - 1),
        ("li t1, 0x80000000", "lw s2, (t1)", 5, 0x8000_0000),  # the logger takes only stores
        ("la t1, here", "sw s2, (t1)", 7, "here"),  # the ROM
        ("li t1, 0x100", "amoadd.w s2, s2, (t1)", 7, 0x100),
        ("li t1, 0x800002", "amoadd.w s2, s2, (t1)", 6, 0x80_0002),
        ("li t1, 0x800002", "lr.w s2, (t1)", 4, 0x80_0002),
        ("", "csrr s2, 0x7c0", 2, 0x7C00_2973),
        ("", "csrrw s2, cycle, zero", 2, 0xC000_1973),
        ("", "sret", 2, 0x1020_0073),
        ("fsrmi 5", "fadd.s f0, f0, f0", 2, 0x0000_7053),
        ("", ".word 0x00005053", 2, 0x0000_5053),  # a reserved rounding mode
        (f"fadd.s f0, f0, f0; {FPU_OFF}", "fadd.s f0, f0, f0", 2, 0x0000_7053),
        (f"flw f0, (tp); {FPU_OFF}", "flw f0, (tp)", 2, 0x0002_2007),
        (FPU_OFF, "frflags s2", 2, 0x0010_2973),
    ],
)
def test_an_exception_names_its_cause_and_place_and_does_not_retire(twinbed, prelude, culprit, cause, value):
    body = f"""{CATCH} li s2, 77; {prelude}; csrsi mstatus, 8; csrr s3, minstret
        here: {culprit}; li s2, 0; .balign 4
        caught: csrr s4, minstret; csrr a0, mcause; csrr a1, mepc; csrr a2, mtval; csrr a3, mstatus
        sub s4, s4, s3; andi a3, a3, 0x88; keep a0, a1, a2, a3, s2, s4"""
    elf = build(twinbed.folder, body.replace(".balign 4", ".balign 4, 0"))
    here = symbols(elf)["here"]
    assert words(console(run(twinbed, elf))) == [cause, here, here if value == "here" else value, 0x80, 77, 1]


def test_a_jump_to_nowhere_faults_at_its_target(twinbed):
    body = f"{CATCH} li t1, {NOWHERE}; jr t1; .balign 4, 0\ncaught: csrr a0, mcause; csrr a1, mepc; csrr a2, mtval"
    assert kept(twinbed, body + "; keep a0, a1, a2") == [1, NOWHERE, NOWHERE]


def test_vectors_serve_interrupts_by_priority_and_exceptions_at_the_base(twinbed):
    body = f"""la t0, vectors + 1; csrw mtvec, t0; li t0, 0x88; csrw mie, t0
        poke {MTIMECMP + 4}, 0; poke {MTIMECMP}, 0; poke {CLINT}, 1
        csrr t0, mip; keep t0; csrsi mstatus, 8; ecall; csrr t0, mip; keep t0"""
    rest = f""".balign 64, 0; .option norvc
        vectors: j exception; nop; nop; j software; nop; nop; nop; j timer
        exception: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; li t0, 0; j leave
        software: poke {CLINT}, 0; li t0, 3; j leave
        timer: poke {MTIMECMP + 4}, -1; li t0, 7
        leave: csrr t1, mcause; keep t0, t1; mret"""
    assert kept(twinbed, body, rest) == [0x88, 3, SOFTWARE, 7, TIMER, 0, 11, 0]


@pytest.mark.parametrize("tick", [2, 7, 128, 129, 1000])
def test_the_timer_interrupts_the_instruction_that_begins_at_its_tick(twinbed, tick):
    body = f"""{CATCH} poke {MTIMECMP}, {tick}; poke {MTIMECMP + 4}, 0; li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
        .option norvc; csrr s1, cycle
        1: .rept 6; addi s2, s2, 1; .endr; j 1b; .balign 4, 0
        caught: csrr s3, cycle; csrr a0, mcause; csrr a1, mepc; la t0, 1b; sub a1, a1, t0; keep s1, s3, a0, a1, s2"""
    before, entered, cause, offset, count = kept(twinbed, body)
    turns, part = divmod(tick * CYCLES_PER_TICK - before - 1, 7)
    assert (entered, cause, offset, count) == (tick * CYCLES_PER_TICK, TIMER, 4 * part, 6 * turns + part)


def test_a_software_interrupt_comes_straight_after_its_store(twinbed):
    body = f"""{CATCH} csrsi mie, 8; csrsi mstatus, 8; poke {CLINT}, 1
        1: li s2, 1; .balign 4, 0
        caught: csrr a0, mcause; csrr a1, mepc; la t0, 1b; sub a1, a1, t0; keep a0, a1, s2"""
    assert kept(twinbed, body) == [SOFTWARE, 0, 0]


def test_wfi_sleeps_until_the_timer_even_with_interrupts_off(twinbed):
    body = f"""poke {MTIMECMP}, 1000000; poke {MTIMECMP + 4}, 0; li t0, 0x80; csrw mie, t0; csrr s1, instret
        wfi; csrr a0, cycle; csrr a1, instret; csrr a2, time; sub a1, a1, s1; keep a0, a1, a2"""
    assert kept(twinbed, body) == [32_000_000, 3, 1_000_000]


def test_counters_can_be_written_and_carry(twinbed):
    body = f"""li t0, -2; csrw mcycle, t0; csrr a0, mcycle; csrr a1, cycleh; csrr a2, cycleh; keep a0, a1, a2
        csrw minstret, t0; csrr a0, minstret; csrr a1, instreth; csrr a2, instreth; keep a0, a1, a2
        poke {MTIME + 4}, 5; csrr a0, timeh; csrr a1, misa; keep a0, a1"""
    assert kept(twinbed, body) == [0xFFFF_FFFE, 0, 1, 0xFFFF_FFFE, 0, 1, 5, 0x4000_112D]


PATCHED = ".data; .balign 4; .option norvc\npatched: li a0, 1; ret\n"
LI_A0 = 0x0000_0513  # with the number in the top 12 bits


def test_code_that_has_run_can_be_stored_over(twinbed):
    body = f"""li s1, {LI_A0}; li s2, 1 << 20; li s3, 50
        1: sw s1, patched, t0; fence.i; call patched; keep a0; add s1, s1, s2; addi s3, s3, -1; bnez s3, 1b"""
    assert kept(twinbed, body, PATCHED) == list(range(50))


@pytest.mark.parametrize("base", [QVANILLA, TIMED])
def test_an_accelerator_can_write_over_code_that_has_run(twinbed, base):
    body = job(base, "nought", "nought", "bias", "patched", 1, 1, 1, 1, 1, 1)
    body += "call patched; keep a0; sw s1, 0x30(s0); nop; nop; fence.i; call patched; keep a0"
    assert kept(twinbed, body, PATCHED + f"nought: .word 0\nbias: .word {42 << 20 | LI_A0}") == [1, 42]


COSTS = {"load": 2, "store": 3, "jump": 5, "multiply": 7, "divide": 11, "float": 13, "float_divide": 17}


@pytest.mark.parametrize(("rom", "ram", "device"), [(0, 0, 0), (19, 23, 29)])
def test_costs_and_wait_states_add_up(twinbed, rom, ram, device):
    expected = {
        "add a0, a0, a0": 1,
        "lw a0, (tp)": 2 + ram,
        "lw a0, (zero)": 2 + rom,
        "fld f0, 1(tp)": 2 + ram,
        "lw a0, (s0)": 2 + device,
        "sw a0, (tp)": 3 + ram,
        "sw a0, (s0)": 3 + device,
        "j 1f; 1:": 5,
        "beq a0, a0, 1f; 1:": 5,
        "bne a0, a0, 1f; 1:": 1,
        "mulh a0, a0, a0": 7,
        "remu a0, a0, a0": 11,
        "fmadd.s f0, f0, f0, f0": 13,
        "fsqrt.d f0, f0": 17,
    }
    timed = [f"csrr s1, cycle; {one}; csrr s2, cycle; sub s2, s2, s1; keep s2" for one in expected]
    settings = {f"mcu.{name}_cycles": cost for name, cost in COSTS.items()}
    settings |= {"mcu.rom_wait": rom, "mcu.ram_wait": ram, "mcu.device_wait": device}
    measured = kept(twinbed, "\n".join([f"li s0, {TIMED}", *timed]), "", settings)
    # The first csrr counts too, and both are fetched from the ROM.
    assert dict(zip(expected, measured, strict=True)) == {one: cost + 1 + 2 * rom for one, cost in expected.items()}


def busy_program(rng):
    """Its timer's handler keeps where and when it came, while jobs run and are looked at too early."""
    work = [
        *["add s2, s2, s3", "mul s3, s3, s2; addi s3, s3, 1", "divu s3, s2, s3", "fdiv.s f0, f1, f0", "call in_ram"],
        *["fcvt.s.w f1, s2", "sw s2, 1(s4)", "lw s3, (s4)", "lw s3, 64(s4); add s2, s2, s3", "amoadd.w s3, s2, (s4)"],
        *["lw s3, 0x34(s0); keep s3", "sw s1, 0x30(s0)", "csrr s3, time", "csrr s3, mip", "call in_rom", "wfi"],
        *["andi s3, s2, 4; beqz s3, 2f; addi s2, s2, 3; 2:", ".rept 90; addi s2, s2, 1; .endr"],
        "andi s3, s2, 0x7f; sb s3, in_ram + 3, a5; fence.i",
    ]
    shape = [rng.randint(1, 3) for _ in range(6)]
    body = CATCH + job(TIMED, "data", "data + 8", "data + 16", "data + 64", *shape)
    body += f"la s4, data; poke {MTIMECMP}, 3; poke {MTIMECMP + 4}, 0; li t0, 0x80; csrw mie, t0; csrsi mstatus, 8\n"
    for _ in range(6):
        turn = "\n".join(rng.choices(work, k=rng.randint(1, 12)))
        body += f"li s5, {rng.randint(1, 60)}\n1: {turn}\naddi s5, s5, -1; bnez s5, 1b; keep s2\n"
    rest = f"""in_rom: xor s2, s2, s5; ret; .balign 4, 0
        caught: csrr t3, cycle; csrr t4, mepc; keep t3, t4, s2
        csrr t3, time; addi t3, t3, {rng.randint(40, 90)}; li t4, {MTIMECMP}; sw t3, (t4); mret
        .data; .balign 4; .option norvc
        in_ram: addi s2, s2, 1; ret
        data: .fill 64, 4, {rng.getrandbits(32)}"""
    return body + "csrci mstatus, 8", rest


@pytest.mark.parametrize("seed", seeds(10))
def test_the_default_mode_and_exact_agree(twinbed, seed):
    rng = random.Random(seed)
    elf = build(twinbed.folder, *busy_program(rng))
    names = [*(f"{name}_cycles" for name in COSTS), "rom_wait", "ram_wait", "device_wait"]
    settings = {f"mcu.{name}": rng.randint(1, 6) for name in names if rng.random() < 0.4}
    settings["mcu.jit_after"] = rng.choice([0, 1, 5])
    settings["mcu.clock"] = rng.choice(["32 MHz", "33.333 MHz", "100 MHz"])
    settings |= {f"qvanilla_timed.{name}": rng.choice([0, 1, 3]) for name in ("start_up", "bytes_per_cycle")}
    fast, waved, exact = (run(twinbed, elf, settings, *flags) for flags in ([], ["--wave"], ["--wave", "--exact"]))
    assert waved.repeatable == exact.repeatable
    assert (waved.folder / "wave.vcd").read_text() == (exact.folder / "wave.vcd").read_text()
    assert (fast.json["metrics"], fast.counters) == (exact.json["metrics"], exact.counters)
    assert console(fast) == console(waved) == console(exact)
    profile = table(fast, "profile.csv")
    assert profile == table(waved, "profile.csv") == table(exact, "profile.csv")
    assert [sum(int(row[name]) for row in profile) for name in ("cycles", "instructions")] == [
        fast["cycles"],
        fast["instructions"],
    ]
