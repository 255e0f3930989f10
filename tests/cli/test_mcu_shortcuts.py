"""Compiled code and skipped turns against --exact. TWINBED_SEEDS sets how many programs are tried."""

import ctypes
import random
import subprocess

import pytest
from guests import CONTROL, MTIME, MTIMECMP, STATUS, TIMED, build, console, job, link, run, seeds, words
from helpers import TIMEOUT
from test_mcu_isa import INTEGERS, RandomProgram
from test_mcu_traps import COSTS

CYCLES = [*(f"{name}_cycles" for name in COSTS), "rom_wait", "ram_wait", "device_wait"]
RAM, RAM_SIZE = 0x80_0000, 0x4_0044  # it ends in the middle of a page
STACK = RAM + 0x4_0000
FPU_OFF = "li t5, 0x6000; csrc mstatus, t5"


def handler(period):
    """Hashes where and when it came, and changes no register. It steps over an exception, and counts the ticks."""
    return f""".text; .balign 4, 0
    caught: csrw mscratch, t0; la t0, ticks; sw t1, 8(t0); sw t2, 12(t0); lw t1, 4(t0)
        .irp source, mepc, mtval, cycle, instret, mscratch
        slli t2, t1, 5; add t1, t1, t2; csrr t2, \\source; add t1, t1, t2
        .endr
        sw t1, 4(t0); csrr t1, mcause; bltz t1, 8f
        csrr t2, mepc; lbu t1, (t2); not t1, t1; andi t1, t1, 3; seqz t1, t1; slli t1, t1, 1
        add t2, t2, t1; addi t2, t2, 2; csrw mepc, t2; j 9f
    8:  lw t1, (t0); addi t1, t1, 1; sw t1, (t0)
        csrr t1, time; li t2, {period}; add t1, t1, t2; li t2, {MTIMECMP}; sw t1, (t2)
    9:  lw t1, 8(t0); lw t2, 12(t0); csrr t0, mscratch; mret
        .data; .balign 4
    ticks: .zero 16"""


START = f"la t0, caught; csrw mtvec, t0; poke {MTIMECMP}, 20; poke {MTIMECMP + 4}, 0; li t0, 0x80; csrw mie, t0\n"
END = "\ncsrci mstatus, 8; lw t0, ticks; lw t1, ticks + 4; keep t0, t1"


def random_settings(rng):
    share = rng.choice([0, 0.4])
    settings = {f"mcu.{name}": rng.randint(1, 6) for name in CYCLES if rng.random() < share}
    return settings | {
        "mcu.clock": rng.choice(["32 MHz", "33.333 MHz", "100 MHz"]),
        "mcu.jit_after": rng.choice([0, 1, 1, 2, 3, 10]),
        "mcu.layout": 2024,
        "mcu.ram_size": RAM_SIZE,
        "sim.time_limit": "1 s",  # it only keeps a miss from running for ever
    }


def check_against_exact(twinbed, elf, settings):
    fast, exact = (run(twinbed, elf, settings, *flags) for flags in ([], ["--exact"]))
    assert fast.repeatable == exact.repeatable
    for name in ("console.txt", "profile.csv"):
        assert (fast.folder / name).read_bytes() == (exact.folder / name).read_bytes()
    return fast


class WildProgram(RandomProgram):
    """It also traps, rewrites itself, changes stacks, and reaches over the edges of pages, code and memories."""

    def instruction(self):
        rng, x = self.rng, self.x
        if rng.random() < 0.85:
            return super().instruction()
        places = ["data + 256"] * 4 + ["amid_code", "after_code", f"record + {4096 * rng.randint(6, 50)}"]
        edges = [0, -4, 16, RAM - 16, RAM + RAM_SIZE - 16, RAM + 4096 * rng.randint(32, 64), TIMED + 0x300]
        rewritten = ".option push; .option norvc; 3: addi a3, a3, 1; .option pop"
        frame = 16 * rng.randint(1, 9)
        return rng.choice(
            [
                f"la s0, {rng.choice(places)}",
                f"li s0, {rng.choice([edge for edge in edges if edge != RAM - 16 or not self.is_in_ram])}",
                f"sb {x()}, 3f + 3, t5; {super().instruction()}; {rewritten}",
                f"{rewritten}; sb {x()}, 3b + 3, t5",
                f"call patched; sw {x()}, beside, t5; j 4f; 4: sb t6, patched + 3, t5; call patched",
                f"la t5, data; lw {rng.choice(['a2', 's3'])}, (t5); li t5, {rng.choice(edges)}; lw a4, 16(t5)",
                f"addi sp, sp, -{frame}; {super().instruction()}; addi sp, sp, {frame}",
                f"mv t5, sp; li sp, {RAM + 4096 * rng.randint(32, 60)}; addi sp, sp, -{frame}; mv sp, t5",
                f"la t5, leaf; jalr {rng.choice(['t5', '1(t5)'])}",
                f"{FPU_OFF}; {super().instruction()}; li t5, {rng.randint(1, 3) << 13}; csrs mstatus, t5",
                f"fsrmi {rng.randrange(8)}; {super().instruction()}; fsrmi 0",
                rng.choice(["ecall", "ebreak", ".word -1", "fsflags zero", "fsflags zero"]),
            ]
        )

    def build(self, folder):
        rng = self.rng
        self.is_in_ram, self.most_turns = rng.random() < 0.5, 30
        body, rest = self.source(12)
        rest += "\n.text; leaf: xor a4, a4, t6; ret; .balign 4, 0; .zero 256\namid_code: .zero 272\n"
        rest += handler(rng.randint(30, 300)) + "\n.text; .balign 4, 0; .zero 256\nafter_code: .zero 272"
        rest += "\n.data; .balign 4096; .option norvc\npatched: addi a3, a3, 1; ret\nbeside: .word 0"
        layout = (RAM + 0x100, RAM + 0x8000) if self.is_in_ram else (0x400, RAM + 0x1000)
        return build(folder, f"{START} csrsi mstatus, 8\n{body}{END}", rest, layout)


@pytest.mark.parametrize("seed", seeds(12))
def test_compiled_code_does_what_single_steps_do(twinbed, seed):
    program = WildProgram(seed)
    result = check_against_exact(twinbed, program.build(twinbed.folder), random_settings(program.rng))
    assert result.counters["mcu.traps"] > 0


def test_compiled_accesses_wrap_around_the_address_space(twinbed):
    settings = {"mcu.layout": 2024, "mcu.ram_start": 2**32 - 8192, "mcu.ram_size": 8192, "mcu.jit_after": 1}
    turn = "sw a1, -4(zero); lw a2, -4(zero); lhu a3, (zero); add a0, a0, a2; add a0, a0, a3"
    body = f"li a1, 100; 1: {turn}; addi a1, a1, -1; bnez a1, 1b; keep a0"
    elf = link(twinbed.folder, f".half 7, 0\n_start: la tp, record\n{body}\nfinish", (0, 2**32 - 8192))
    assert words(console(run(twinbed, elf, settings))) == [5050 + 100 * 7]


def waiting_loop(rng):
    """Something that it waits for, something that it does meanwhile, and perhaps a time limit."""
    count, bound = rng.randint(1, 3000), rng.choice([*INTEGERS, rng.getrandbits(32)])
    step, less = rng.choice([1, 1, 3, 1000]), rng.choice(["blt", "bltu"])
    clock = rng.choice(["csrr a0, cycle", "csrr a0, instret", "csrr a0, time", "lw a0, (s2)"])
    scaled = clock + rng.choice(["; srli a0, a0, 2", "; li a2, 3; divu a0, a0, a2", "", "", ""])
    span = count // 8 if "time" in clock or "lw" in clock else count * 4
    counter = rng.choice(["cycle", "instret"])
    before, condition = rng.choice(
        [
            (f"sw s1, {CONTROL}(s0)", f"lw a0, {STATUS}(s0); andi a0, a0, 1; beqz a0, 1b"),
            (f"sw s1, {CONTROL}(s0)", "call status; beqz a0, 1b"),
            ("csrsi mstatus, 8; lw a1, ticks", "lw a0, ticks; beq a0, a1, 1b"),
            ("csrci mstatus, 8", "csrr a0, mip; beqz a0, 1b; csrsi mstatus, 8"),
            (f"{scaled}; li a1, {span}; add a1, a1, a0", f"{scaled}; {less} a0, a1, 1b"),
            (f"{clock}; mv a1, a0; li a2, {span}", f"{clock}; sub a0, a0, a1; sltu a0, a0, a2; bnez a0, 1b"),
            (
                f"li a0, {-4 * count - 40}; csrw m{counter}, a0; csrr a1, {counter}h",
                f"csrr a0, {counter}h; beq a0, a1, 1b",
            ),
            (f"li a0, {2**31 - count}", "addi a0, a0, 1; bgez a0, 1b"),
            (f"li a0, {count * step}", f"addi a0, a0, -{step}; bnez a0, 1b"),
            (f"li a1, {bound}; li a0, {(bound - count * step) % 2**32}", f"addi a0, a0, {step}; {less} a0, a1, 1b"),
            (f"li a1, {bound}; li a0, {(bound - count) % 2**32}", "addi a0, a0, 1; bne a1, a0, 1b"),
            (f"li a0, {count}; sw a0, 8(s4)", "lw a0, 8(s4); addi a0, a0, -1; sw a0, 8(s4); bgtz a0, 1b"),
        ]
    )
    # The first ones let turns be skipped, and the others look as if they might.
    meanwhile = [
        *["addi a3, a3, 7", "sub a4, a4, s1", "lw a5, (s4); addi a5, a5, 1; sw a5, (s4)", "mul a6, a3, a3", "nop"],
        *["csrr a6, cycle; sw a6, 4(s4)", "lbu a6, 1(s4)", "addi a3, a3, 1; seqz a6, a3; add a4, a4, a6"],
        *["add a4, a4, a3", "xori a3, a3, 1", "mv a4, a3", "srli a6, a3, 9; add a4, a4, a6", "sb a3, 12(s4)"],
        *["slti a6, a3, 0; add a4, a4, a6", "bltz a3, 3f; addi a4, a4, 1; 3:", "lbu a6, 1(s4); add a4, a4, a6"],
        *["fadd.s f0, f0, f1", "csrr a6, time; add a4, a4, a6", "sw a3, 0x2c(s0)", "addi sp, sp, -4"],
    ]
    limit = rng.choice(["", "addi a7, a7, -1; beqz a7, 2f"])
    return f"""li a3, {(rng.choice([0, 2**31]) - rng.randint(0, 3000)) % 2**32}; li a7, {rng.randint(1, 3000)}; {before}
        1: {"; ".join(rng.choices(meanwhile, k=rng.choice([0, 1, 1, 2, 3])))}; {limit}; {condition}
        2: csrr t0, cycle; csrr t1, instret; keep t0, t1, a0, a3, a4, a5, a6, a7, sp; li sp, {STACK}
        lw t0, (s4); lw t1, 4(s4); lw t2, 12(s4); keep t0, t1, t2"""


@pytest.mark.parametrize("seed", seeds(12))
def test_skipped_turns_leave_what_taken_ones_do(twinbed, seed):
    rng = random.Random(seed)
    body = START + job(TIMED, "data", "data", "data", "data + 64", *(rng.randint(2, 4) for _ in range(6)))
    body += f"la s4, data; li sp, {STACK}; li s2, {MTIME}; csrsi mstatus, {rng.choice([0, 8])}\n"
    body += "\n".join(waiting_loop(rng) for _ in range(8)) + END
    rest = f"""status: addi sp, sp, -16; sw ra, 12(sp); lw a0, {STATUS}(s0); lw ra, 12(sp); addi sp, sp, 16; ret
        {handler(rng.randint(100, 2000))}
        data: .zero 4096"""
    settings = random_settings(rng) | {"qvanilla_timed.start_up": rng.randrange(20_000)}
    check_against_exact(twinbed, build(twinbed.folder, body, rest), settings)


def test_a_wait_of_hours_is_counted_to_the_turn(twinbed):
    """Taken one by one, these turns would keep the host busy for as long."""
    busy = 16**4 * 15**2 * 1000 * 20
    poll = f"sw s1, {CONTROL}(s0); 1: addi a1, a1, 1; lw a0, {STATUS}(s0); beqz a0, 1b; keep a1"
    body = job(TIMED, "data", "data", "data", "data", 16, 16, 16, 16, 15, 15) + f".rept 20; {poll}; .endr"
    elf = build(twinbed.folder, body, ".bss\ndata: .zero 65536")
    result = run(twinbed, elf, {"qvanilla_timed.macs_per_cycle": 0.001})
    assert result.counters["qvanilla_timed.busy_cycles"] == busy
    # The load of turn n, from 0 on, has 3 n + 1 instructions between the store and itself.
    turns = -(-(busy // 20 - 1) // 3) + 1
    assert words(console(result)) == [turns * done % 2**32 for done in range(1, 21)]
    assert result.counters["mcu.device_reads"] == 20 * turns


def test_a_host_that_refuses_executable_memory_interprets(twinbed):
    def refuse():
        set_mdwe, refuse_exec_gain = 65, 1
        if ctypes.CDLL(None).prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) != 0:
            raise OSError

    elf = build(twinbed.folder, "li a1, 1000; 1: add a0, a0, a1; addi a1, a1, -1; bnez a1, 1b; keep a0")
    command = [twinbed.binary, "run", "mcu/elf", "--set", f"elf={elf}", "--out", twinbed.folder / "out"]
    try:
        done = subprocess.run(command, preexec_fn=refuse, capture_output=True, timeout=TIMEOUT, check=False)
    except subprocess.SubprocessError as error:
        if "preexec_fn" not in str(error):
            raise
        pytest.skip("Linux has PR_SET_MDWE from 6.3 on")
    assert done.returncode == 0
    assert words((twinbed.folder / "out/console.txt").read_bytes()) == [500_500]
