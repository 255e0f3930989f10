"""A program that can never end is stopped, with its place, and one that can end is left alone."""

import pytest
from guests import CLINT, CONTROL, LOGGER, MTIME, MTIMECMP, STATUS, TIMED, build, job, run, symbols

CATCH = "la t0, caught; csrw mtvec, t0\n"
POLL = f"lw a2, {STATUS}(s0); beqz a2, 1b"
TIMER_AT = f"li t0, 0x80; csrw mie, t0; poke {MTIMECMP + 4}, 0; poke {MTIMECMP},"
DATA = ".data; .balign 8\nflag: .zero 4096"
RETURNS = ".balign 4, 0\ncaught: mret"


def guest(twinbed, loop):
    """The loop lies in the function `spin`, and finds the timed accelerator in s0 and zeros at s4."""
    rest = f".type spin, @function\nspin: {loop}\nret\n.size spin, . - spin\nbeyond:\n{DATA}"
    return build(twinbed.folder, f"li s0, {TIMED}; la s4, flag; call spin", rest)


ENDLESS = {
    "jump": ("1: j 1b", "endless-loop"),
    "status": (f"1: {POLL}", "endless-loop"),
    "flag": ("1: lw a0, (s4); beqz a0, 1b", "endless-loop"),
    "counted in memory": (f"1: lw a1, (s4); addi a1, a1, 1; sw a1, (s4); {POLL}", "endless-loop"),
    "with a delay": (f"1: li a1, 100; 2: addi a1, a1, -1; bnez a1, 2b; {POLL}", "endless-loop"),
    "printing": (f"li a3, {LOGGER}; li a1, '.'; 1: sb a1, (a3); {POLL}", "endless-loop"),
    "late": (f"li a1, 500000; 2: addi a1, a1, -1; bnez a1, 2b; 1: {POLL}", "endless-loop"),
    "lock": ("li a1, 1; sw a1, (s4); 1: amoswap.w a0, a1, (s4); bnez a0, 1b", "endless-loop"),
    "sleep": ("wfi", "endless-loop"),
    "ebreak": (f"{CATCH} ebreak; {RETURNS}", "trap-loop"),
    "faulty handler": (f"{CATCH} ecall; .balign 4, 0\ncaught: .word 0", "trap-loop"),
    "no handler": ("li t0, 0x50000000; csrw mtvec, t0; ecall", "trap-loop"),
    "faulty handler with a frame": (
        f"{CATCH} li sp, 0x4800000; ecall; .balign 4, 0\ncaught: addi sp, sp, -64; sw ra, (sp); .word 0",
        "trap-loop",
    ),
    "poll with a served ecall": (
        f"{CATCH} 1: ecall; {POLL}; .balign 4, 0\ncaught: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret",
        "endless-loop",
    ),
    "restart": ("ecall", "trap-loop"),  # mtvec is 0 from reset, which is _start
    "uncleared interrupt": (f"{CATCH} poke {CLINT}, 1; csrsi mie, 8; csrsi mstatus, 8; ret; {RETURNS}", "trap-loop"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_loop_is_stopped_with_its_pc_and_function(twinbed, name):
    loop, code = ENDLESS[name]
    elf = guest(twinbed, loop)
    # The limit only keeps a miss from running for ever.
    result = run(twinbed, elf, {"sim.time_limit": "150 ms"}, code=1)
    message, places = result.finding(code)["message"], symbols(elf)
    assert "spin" in message
    assert any(f"{pc:#x}" in message for pc in range(places["spin"], places["beyond"], 2))


# Each outlasts the first few attempts at a proof, during which what it goes by stands still.
FINITE = {
    "count": "1: addi a0, a0, 1; srli a1, a0, 17; beqz a1, 1b",
    "count in memory": "1: lw a0, (s4); addi a0, a0, 1; sw a0, (s4); srli a0, a0, 16; beqz a0, 1b",
    "upper half": "1: lw a0, (s4); addi a0, a0, 1; sw a0, (s4); lhu a0, 2(s4); beqz a0, 1b",
    "count by atomic": "li a1, 1; 1: amoadd.w zero, a1, (s4); lbu a0, 2(s4); beqz a0, 1b",
    "count in mscratch": "1: csrr a0, mscratch; addi a0, a0, 1; csrw mscratch, a0; srli a0, a0, 16; beqz a0, 1b",
    "handed on": "1: mv a3, a2; mv a2, a1; srli a1, a0, 16; addi a0, a0, 1; beqz a3, 1b",
    "float": "li a0, 1; fcvt.d.w f1, a0; 1: fmadd.d f0, f1, f1, f0; fcvt.w.d a0, f0; srli a0, a0, 16; beqz a0, 1b",
    "flag": "li a0, 16700000; 1: addi a0, a0, 1; fcvt.s.w f0, a0; frflags a1; beqz a1, 1b",
    "poll with a limit": f"li a1, 100000; 1: addi a1, a1, -1; beqz a1, 2f; {POLL}; 2:",
    "cycle": "1: csrr a0, cycle; srli a0, a0, 18; beqz a0, 1b",
    "carry": "li a0, -300000; csrw minstret, a0; 1: csrr a0, instreth; beqz a0, 1b",
    "mtime": f"li a1, {MTIME}; 1: lw a0, (a1); srli a0, a0, 13; beqz a0, 1b",
    "mip": f"{TIMER_AT} 9000; 1: csrr a0, mip; beqz a0, 1b",
    "clock call": "1: semihost 0x10; beqz a0, 1b",
    "interrupt": f"{CATCH} {TIMER_AT} 9000; csrsi mstatus, 8; 1: j 1b; .balign 4, 0\ncaught:",
    "interrupt in a window": f"{CATCH} {TIMER_AT} 9000; 1: csrsi mstatus, 8; csrci mstatus, 8; .rept 9; nop; .endr\n"
    "j 1b; .balign 4, 0\ncaught:",
    "job": job(TIMED, "flag", "flag", "flag", "flag", 4, 16, 16, 16, 3, 3) + f"sw s1, {CONTROL}(s0); 1: {POLL}",
    "count in a register of a device": "1: lw a0, (s0); addi a0, a0, 1; sw a0, (s0); srli a0, a0, 16; beqz a0, 1b",
    "counted traps": f"{CATCH} ecall; .balign 4, 0\ncaught: addi a0, a0, 1; srli a1, a0, 16; bnez a1, 2f; mret; 2:",
    "walk to a fault": f"{CATCH} li a1, 0x47E0000; 1: lb zero, (a1); addi a1, a1, 1; j 1b; .balign 4, 0\ncaught:",
    "print to a fault": "li a2, 0x47F0000; li a3, 1; sw a3, (s4); sw a3, 8(s4); mv a1, s4\n"
    "1: sw a2, 4(s4); addi a2, a2, 1; semihost 0x05; beqz a0, 1b",
    # It writes `li a0, count >> 16` and `ret`, calls them, and wipes the first.
    "generated code": "li a1, 0x8067; sw a1, 4(s4)\n"
    "1: addi a2, a2, 1; srli a1, a2, 16; slli a1, a1, 20; ori a1, a1, 0x513; sw a1, (s4); fence.i\n"
    "mv s5, ra; jalr s4; mv ra, s5; sw zero, (s4); beqz a0, 1b",
}


@pytest.mark.parametrize("name", FINITE)
def test_a_loop_that_ends_is_left_to_end(twinbed, name):
    result = run(twinbed, guest(twinbed, FINITE[name]))
    assert result["cycles"] > 3 << 16
