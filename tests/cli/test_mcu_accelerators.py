"""The three accelerators against the arithmetic and the timing of the plugins that they stand for."""

import itertools
import math
import random
import struct

import pytest
from guests import CONTROL, QVANILLA, STATUS, TIMED, VANILLA, build, changes, console, job, kept, run, seeds, words

WAIT = f"1: lw t0, {STATUS}(s0); beqz t0, 1b\n"
START = f"sw s1, {CONTROL}(s0)\n"
ONES = ".data; .balign 4\nones: .fill 64, 1, 1\nbias: .word 100, 200\nout: .fill 64, 4, 7"
NAMES = {VANILLA: "vanilla", QVANILLA: "qvanilla", TIMED: "qvanilla_timed"}
CYCLE = 31_250  # ps


def single(value):
    return struct.unpack("<f", struct.pack("<f", value))[0]


def convolve(inputs, weights, biases, shape, rounded):
    oc, iw, ih, ic, kh, kw = shape
    for o, y, x in itertools.product(range(oc), range(ih), range(iw)):
        total = biases[o]
        for c, r, s in itertools.product(range(ic), range(kh), range(kw)):
            u, v = y + r - kh // 2, x + s - kw // 2
            factor = inputs[(c * ih + u) * iw + v] if 0 <= u < ih and 0 <= v < iw else 0
            total = rounded(total + rounded(factor * weights[((o * ic + c) * kh + r) * kw + s]))
        yield total


@pytest.mark.parametrize("base", NAMES)
@pytest.mark.parametrize("seed", seeds(2))
def test_jobs_compute_the_convolution(twinbed, seed, base):
    rng, body, data, expected = random.Random(seed), "", ".data\n", b""
    for n, kernel in enumerate([(1, 3), (3, 1), (1, 1), (3, 3), (2, 2), (4, 3), (2, 7), (9, 1)]):
        oc, iw, ih, ic, kh, kw = shape = (*(rng.randint(1, top) for top in (3, 6, 6, 3)), *kernel)
        counts, outputs = (ic * ih * iw, oc * ic * kh * kw), oc * ih * iw
        biases = [rng.choice([rng.getrandbits(32), 0x7FFF_FFFF]) for _ in range(oc)]
        zeros = [rng.choice([0, -128, 127, rng.randint(-128, 127)]) for _ in "ik"]
        if base == VANILLA:
            operands = [[single(rng.gauss(0, 10)) for _ in range(count)] for count in counts]
            expected += struct.pack(f"<{outputs}f", *convolve(*operands, [0.0] * oc, shape, single))
        else:
            operands = [[rng.randint(-128, 127) for _ in range(count)] for count in counts]
            factors = [[value - zero for value in values] for values, zero in zip(operands, zeros, strict=True)]
            expected += struct.pack(f"<{outputs}I", *convolve(*factors, biases, shape, lambda v: v % 2**32))
        packed = [struct.pack(f"<{len(values)}{'f' if base == VANILLA else 'b'}", *values) for values in operands]
        for name, values in zip("iwb", [*packed, struct.pack(f"<{oc}I", *biases)], strict=True):
            data += f".balign 4\n{name}{n}: .byte {', '.join(map(str, values))}\n"
        data += f"o{n}: .zero {4 * outputs}\n"
        result = f"{rng.choice('ooiwb')}{n}"  # often on top of an operand
        body += job(base, f"i{n}", f"w{n}", f"b{n}", result, *shape, *zeros)
        body += {VANILLA: "sw s1, 0x24(s0)\n", QVANILLA: START, TIMED: START + WAIT}[base]
        body += f"la a0, {result}; li a1, {outputs}; 1: lw t0, (a0); keep t0; addi a0, a0, 4; addi a1, a1, -1\n"
        body += "bnez a1, 1b\n"
    result = run(twinbed, build(twinbed.folder, body, data))
    assert words(console(result)) == words(expected)
    assert (result["accelerator.jobs"], result.codes) == (8, set())
    assert result["cycles"] == result["instructions"]


def ten_macs(base=TIMED):
    """It reads 10 + 10 + 4 bytes, and writes 110 over a 7."""
    return job(base, "ones", "ones", "bias", "out", 1, 1, 1, 10, 1, 1)


@pytest.mark.parametrize(
    ("settings", "busy"),
    [
        ({}, 20),
        ({"macs_per_cycle": 4}, 3),
        ({"macs_per_cycle": 0.1}, 100),
        ({"start_up": 5000}, 5020),
        ({"bytes_per_cycle": 4}, 27),
    ],
)
def test_status_and_result_appear_after_exactly_the_busy_cycles(twinbed, settings, busy):
    body = ten_macs() + f"la s2, out; li s3, 7; lw a0, {STATUS}(s0); keep a0\n"
    for load, gap in itertools.product([f"{STATUS}(s0)", "(s2)"], [busy - 1, busy]):
        body += f"sw s3, (s2); {START} .rept {gap}; nop; .endr; lw a0, {load}; keep a0; {WAIT}"
    result = run(twinbed, build(twinbed.folder, body, ONES), {f"qvanilla_timed.{k}": v for k, v in settings.items()})
    assert words(console(result)) == [0, 0, 1, 7, 110]
    assert result["accelerator.busy_cycles"] == 4 * busy


def test_an_accelerator_without_status_holds_up_its_store(twinbed):
    body = ten_macs(QVANILLA) + f"csrr a0, cycle; {START} csrr a1, cycle; lw a2, out; sub a1, a1, a0; keep a1, a2"
    assert kept(twinbed, body, ONES, {"qvanilla.macs_per_cycle": 2, "qvanilla.start_up": 30}) == [2 + 30 + 5, 110]


@pytest.mark.parametrize(("base", "count"), [(VANILLA, 9), (QVANILLA, 12), (TIMED, 12)])
def test_registers_reset_to_0_and_read_back(twinbed, base, count):
    read = "".join(f"lw a0, {4 * n}(s0); keep a0\n" for n in range(count + 1))
    write = "".join(f"poke {base + 4 * n}, {0xFEDC_0000 + n}\n" for n in range(count))
    expected = [0] * (count + 1) + [0xFEDC_0000 + n for n in range(count)] + [0]
    assert kept(twinbed, f"li s0, {base}\n{read}{write}{read}") == expected


def test_a_running_job_keeps_its_registers_its_end_and_its_status(twinbed):
    body = ten_macs() + START + f"sw s1, 0x1C(s0); sw s1, {STATUS}(s0); {START} lw a0, {STATUS}(s0)\n"
    body += f".rept 16; nop; .endr; lw a1, {STATUS}(s0); lw a2, out; lw a3, {CONTROL}(s0); keep a0, a1, a2, a3"
    result = run(twinbed, build(twinbed.folder, body, ONES))
    assert words(console(result)) == [0, 1, 110, 1]
    assert result.codes == {"written-while-busy", "started-while-busy", "read-only-register"}
    assert result["accelerator.jobs"] == 1


@pytest.mark.parametrize("base", NAMES)
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"kw": 0}, "KW"),
        ({"ic": -1}, "IC"),
        ({"iw": 0x1_0000, "ih": 0x1_0000}, "IFMAP"),  # 0 as a product of 32 bits
        ({"weights": 0x5000_0000}, "0x50000000"),
        ({"ifmap": 0x047F_FFFF, "ic": 2}, "0x4800000"),  # the end of the RAM
        ({"result": 0x100}, "0x100"),  # the ROM
    ],
)
def test_a_bad_job_ends_the_run_and_says_why(twinbed, base, change, named):
    good = {"ifmap": "ones", "weights": "ones", "bias": "bias", "result": "out"}
    good |= dict.fromkeys(["oc", "iw", "ih", "ic", "kh", "kw"], 1)
    body = job(base, **good | change) + ("sw s1, 0x24(s0)" if base == VANILLA else START)
    finding = run(twinbed, build(twinbed.folder, body, ONES), code=1).finding("bad-job")
    assert finding["where"] == NAMES[base]
    assert named in finding["message"]


@pytest.mark.parametrize(("access", "cause"), [("lb a0, (s0)", 5), ("sh a0, (s0)", 7), ("fld f0, (s0)", 5)])
def test_only_words_reach_the_registers(twinbed, access, cause):
    body = f"la t0, 1f; csrw mtvec, t0; li s0, {VANILLA}; {access}; .balign 4; 1: csrr a0, mcause; csrr a1, mtval"
    result = run(twinbed, build(twinbed.folder, body + "; keep a0, a1"))
    assert (words(console(result)), result.codes) == ([cause, VANILLA], {"bus-error"})


def test_an_unused_accelerator_changes_no_count(twinbed):
    elf = build(twinbed.folder, "li a0, 30000; 1: addi a0, a0, -1; bnez a0, 1b; csrr a0, cycle; keep a0")
    bare = twinbed.play([{"mcu.elf": {"file": str(elf)}}], platform={"components": {"mcu": {"model": "mcu"}}})
    board = run(twinbed, elf, {"vanilla.start_up": 1000})
    assert (board.json["metrics"], console(board)) == (bare.json["metrics"], console(bare))


def test_the_waveform_shows_the_job_the_bus_and_the_function(twinbed):
    body = job(TIMED, "ones", "ones", "bias", "out", 2, 3, 2, 2, 3, 3) + f"csrr a0, cycle; {START} call waits; keep a0"
    result = run(twinbed, build(twinbed.folder, body, f"waits: {WAIT} ret\n{ONES}"), {}, "--wave")
    store, busy = words(console(result))[0] + 1, 2 * math.prod([2, 3, 2, 2, 3, 3])
    assert changes(result, "qvanilla_timed.busy") == [((store + 1) * CYCLE, 1), ((store + 1 + busy) * CYCLE, 0)]
    assert changes(result, "mcu.bus.write")[-2:] == [(store * CYCLE, 1), ((store + 1) * CYCLE, 0)]
    polled = (store + 3) * CYCLE  # a call is two instructions
    assert changes(result, "mcu.bus.address")[-2:] == [(store * CYCLE, TIMED + CONTROL), (polled, TIMED + STATUS)]
    assert (polled, b"waits") in [(at, text.to_bytes(16).strip(b" \0")) for at, text in changes(result, "mcu.function")]
