"""OpenCL hosts on the twin, through the system's loader, and the stand-in aoc."""

import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, Result, Twinbed
from helpers import SANITIZED

SOURCES = Path(__file__).parent / "opencl"
AOC = BINARY.parent / "aoc"
VENDORS = BINARY.parent.parent / "opencl"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
PATIENCE = 120  # seconds

pytestmark = pytest.mark.skipif(
    not (VENDORS / "libtwinbed_opencl.so").exists() or not POCL.exists(), reason="tools/test installs what OpenCL needs"
)
# A sanitized driver can be loaded only by a sanitized host, and aoc is the same in both builds.
release_only = pytest.mark.skipif(SANITIZED, reason="runs in the release build")


def call(*command, cwd, code=0, **variables):
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **variables}, capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the C hosts and their programs."""
    folder = tmp_path_factory.mktemp("opencl")
    for host in "tvm_host", "api_host":
        sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
        call("cc", *sanitizers, SOURCES / f"{host}.c", "-o", host, "-lOpenCL", "-pthread", cwd=folder)
    call(AOC, SOURCES / "faulty.cl", cwd=folder)
    call(AOC, SOURCES / "vadd.cl", "-o", "aocl.aocx", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def programs(built, tmp_path):
    for program in built.glob("*.aocx"):
        shutil.copy(program, tmp_path)


def on_twin(twinbed, *program, code=0, **settings):
    out = twinbed.folder / f"run{next(twinbed.numbers)}"
    sets = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    process = twinbed.call("opencl", "--out", out, *sets, *program, code=code)
    result = Result(out, process)
    result.stderr = process.stderr
    return result


def test_tvms_calls_take_as_long_as_the_scenario(twinbed, built, monkeypatch):
    monkeypatch.setenv("CL_CONTEXT_EMULATOR_DEVICE_INTELFPGA", "1")
    shutil.copy(SOURCES / "vadd.cl", twinbed.folder / "aocl.cl")
    hosted = on_twin(twinbed, built / "tvm_host", 1024, "aoc aocl.cl -Dcl_khr_fp64 -board=s5_ref -march=emulator")
    scenario = twinbed.run("aocl/vadd")
    assert hosted.stdout.startswith("EmulatorDevice : Emulated Device\n")
    assert "myadd_kernel0" in hosted.stdout
    assert not hosted.codes
    for metric in "kernel.time", "total.time":
        assert hosted[metric] == scenario[metric]
    assert hosted.json["simulated_time_s"] == scenario.json["simulated_time_s"]


@release_only
@pytest.mark.parametrize("seed", range(3))
def test_any_design_takes_as_long_as_in_the_scenario(twinbed, built, seed):
    choose = random.Random(seed).choice
    n, unroll, fmax = choose(range(1, 300_000)), choose([3, 16, 32]), choose([150, 340])
    board, interleave = choose(["385a", "pac_a10"]), ["on", "off"][seed % 2]
    aoc = f"aoc {SOURCES}/vadd.cl -o aocl.aocx -DUNROLL={unroll} -clock={fmax}MHz -board=s5_ref"
    aoc += " -no-interleaving=default" * (interleave == "off")
    hosted = on_twin(twinbed, built / "tvm_host", n, aoc, board=board)
    settings = {"board": board, "n": n, "unroll": unroll, "fmax": f"{fmax}MHz", "interleave": interleave}
    assert hosted["kernel.time"] == twinbed.run("aocl/vadd", settings)["kernel.time"]
    assert hosted.codes == {"other-board"}


@pytest.mark.parametrize("part", ["errors", "memory", "events"])
def test_the_api_follows_the_specification(twinbed, built, part):
    assert on_twin(twinbed, built / "api_host", part).stdout.startswith("survived")


def test_a_host_survives_its_kernels_faults(twinbed, built, monkeypatch):
    monkeypatch.setenv("TWINBED_KERNEL_TIMEOUT", "1")
    result = on_twin(twinbed, built / "api_host", "faults", code=1)
    assert result.stdout.startswith("survived")
    messages = [finding["message"] for finding in result.json["findings"] if finding["code"] == "kernel-fault"]
    expected = [
        f"put writes outside its argument 'target' at {SOURCES}/faulty.cl:1: 4 bytes at offset 4096, where it has 16",
        "at offset -4,",
        "where it has 0",
        "pick reads outside its array 'table'",
        "wild has crashed",
        "endless was stopped after 1 s",
        "diverge has a barrier",
        "swap writes outside its argument 'first'",
        "shift reads outside its array 'taps'",
    ]
    for message, words in zip(messages, expected, strict=True):
        assert words in message
        assert message in result.stderr


@release_only
def test_a_program_built_from_source_outlives_ctrl_c_and_names_its_lines(twinbed, built):
    result = on_twin(twinbed, built / "api_host", "interrupted", code=1)
    assert result.stdout.startswith("survived")
    assert "its argument 'target' at source.cl:1: 4 bytes at offset 8" in result.stderr


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda good: b"\x7fELF\x01\x01" + bytes(64) + b".acl.fpga.bin", "bitstream"),
        (lambda good: good[: len(good) // 2], "cut short"),
        (lambda good: good.replace(b"myadd", b"myADD", 1), "damaged"),
    ],
)
def test_other_binaries_are_refused_with_the_reason(twinbed, built, spoil, reason):
    program = twinbed.folder / "aocl.aocx"
    program.write_bytes(spoil(program.read_bytes()))
    stderr = on_twin(twinbed, built / "tvm_host", 16, code=3).stderr
    assert "error is -42," in stderr
    assert reason in stderr


def test_the_driver_starts_a_twin_of_its_own_and_leaves_nothing(tmp_path, built):
    before = set(tmp_path.iterdir())
    variables = {"OCL_ICD_VENDORS": str(VENDORS / "twinbed.icd"), "TWINBED_BOARD": "385a", "TMPDIR": str(tmp_path)}
    # Its output ends only when the twin, which shares it, has ended too.
    assert call(built / "tvm_host", "64", cwd=tmp_path, **variables).stdout.startswith("p385a_sch_ax115 : ")
    assert set(tmp_path.iterdir()) == before


def test_a_host_survives_its_twin(tmp_path, built):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([BINARY, "serve", "aocl-host", "--listen", "127.0.0.1:0"], **pipes) as twin:
        try:
            address = twin.stderr.readline().split()[-1]
            variables = {**os.environ, "OCL_ICD_VENDORS": str(VENDORS), "TWINBED_SERVER": address}
            host = subprocess.Popen([built / "api_host", "orphaned"], stdin=subprocess.PIPE, env=variables, **pipes)
            assert host.stdout.readline() == "ready\n"
        finally:
            twin.kill()
    stdout, stderr = host.communicate("\n", PATIENCE)
    assert (host.returncode, stdout) == (0, "survived\n")
    assert address in stderr


@release_only
@pytest.mark.skipif(not shutil.which("clinfo"), reason="clinfo is not installed")
def test_clinfo_gets_every_answer(twinbed):
    stdout = on_twin(twinbed, "clinfo", board="pac_a10").stdout
    assert "pac_a10 : " in stdout
    assert "Accelerator" in stdout
    assert ": error " not in stdout
    assert "size mismatch" not in stdout


def test_the_command_says_what_is_wrong(twinbed):
    assert "name the program" in twinbed.call("opencl", code=2).stderr
    assert "385a" in twinbed.call("opencl", "--set", "board=385b", "true", code=2).stderr
    assert "cannot run './absent'" in twinbed.call("opencl", "./absent", code=2).stderr
    process = twinbed.call("opencl", "--json", "--", "sh", "-c", "echo [a,b] --json; exit 5", code=5)
    assert json.loads(process.stdout)["status"] == "passed"
    assert "[a,b] --json" in process.stderr


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """What the PyOpenCL script saves on the twin and on PoCL, and the twin's result."""
    if SANITIZED or not importlib.util.find_spec("pyopencl"):
        pytest.skip("needs the release build, and PyOpenCL")
    import numpy

    folder = tmp_path_factory.mktemp("kernels")
    script = [sys.executable, SOURCES / "kernels_host.py"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        result = on_twin(Twinbed(folder), *script, "twin.npz", fmax="250MHz")
        call(*script, "pocl.npz", cwd=folder, OCL_ICD_VENDORS=str(POCL))
    return numpy.load(folder / "twin.npz"), numpy.load(folder / "pocl.npz"), result


def test_kernels_give_the_results_of_pocl_and_numpy(both):
    twin, pocl, _ = both
    for key in (key for key in pocl if not key.endswith(".ns")):
        # PoCL fuses multiplications and additions where the processor can.
        assert abs(twin[key] - pocl[key]).max() <= 1e-6 * abs(pocl[key]).max(), key
    data = twin["input.256"]
    assert (twin["saxpy.256"] == 3 * data + data[::-1]).all()
    assert twin["sum.256"][0] == data.cumsum()[-1]
    assert (twin["transpose.256"] == data.reshape(256, 256).T.ravel()).all()
    assert list(twin["histogram.256"]) == [((data * 8).astype(int) == value).sum() for value in range(8)]


MORE = 256**2 - 128**2  # elements


@pytest.mark.parametrize(
    ("kernel", "cycles"),
    [
        ("saxpy", MORE / 4),  # it is unrolled
        ("sum", MORE * 8),  # the adder's latency
        ("shifted_sum", MORE),
        ("stencil", 254**2 - 126**2),
        ("scan", MORE * (240 + 8)),  # through the DDR and the adder
        ("add_halves", MORE / 2),
        ("paced", MORE * 3),
        ("maths", MORE / 4),
        ("wide", MORE / 4),
        ("group_sum", MORE * 6),
        ("transpose", MORE),
    ],
)
def test_times_scale_as_the_loops_do(both, kernel, cycles):
    twin = both[0]
    assert twin[f"{kernel}.256.ns"] - twin[f"{kernel}.128.ns"] == pytest.approx(cycles * 4, abs=2)


def test_a_stride_wastes_the_memorys_words_and_a_dependency_is_explained(both):
    twin, _, result = both
    # Each float that it reads costs 64 bytes, from two interleaved banks of 12.8 GB/s.
    moved = MORE / 16 * (64 + 4)
    assert twin["gather.256.ns"] - twin["gather.128.ns"] == pytest.approx(moved / (2 * 12.8 * 0.63), rel=0.1)
    assert "source.cl:14 in sum has II = 8" in result.finding("loop-dependency")["message"]


@release_only
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('#include "part.h"\n\nkernel void k(global int* a) { a[0] = b; }', "mine.cl:3:39: error: use of undeclared"),
        ('#define BROKEN\n#include "part.h"', "include/part.h:2:2: error: broken"),
        ("\ntypedef int word; channel word c;", "mine.cl:2: error: twinbed's aoc does not support channels"),
        ("kernel void k(read_only image2d_t a) {}", "does not support images"),
        (
            "int f(int n) { return n < 2 ? 1 : f(n - 1) + f(n - 2); }\nkernel void k(global int* a) { *a = f(*a); }",
            "recursive",
        ),
        ("int f(int n);\nkernel void k(global int* a) { *a = f(1); }", "mine.cl:2: error: 'f' is declared"),
        ("", "there is no kernel"),
    ],
)
def test_aoc_says_where_a_source_is_wrong(tmp_path, source, message):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/part.h").write_text("#ifdef BROKEN\n#error broken\n#endif\n")
    (tmp_path / "mine.cl").write_text(source)
    (tmp_path / "mine.aocx").write_text("stale")
    assert message in call(AOC, "mine.cl", "-I", "include", cwd=tmp_path, code=1).stderr
    assert not (tmp_path / "mine.aocx").exists()


@release_only
@pytest.mark.parametrize(
    ("option", "message"), [("-board=a10", "pac_a10"), ("-clock=fast", "MHz"), ("-x", "no option")]
)
def test_aoc_refuses_bad_options(tmp_path, option, message):
    assert message in call(AOC, SOURCES / "vadd.cl", option, cwd=tmp_path, code=2).stderr


@release_only
@pytest.mark.parametrize(
    ("options", "pace"), [([], "II = 32,"), (["-fp-relaxed"], "II = 8 (1 with float accumulators)")]
)
def test_an_unrolled_sum_is_a_chain_unless_it_is_relaxed(tmp_path, options, pace):
    loop = "float s = 0;\n#pragma unroll 4\nfor (int i = 0; i < n; ++i) s += a[i] * a[i];\n*a = s;"
    (tmp_path / "dot.cl").write_text(f"kernel void dot2(global float* a, int n) {{\n{loop} }}")
    assert f"dot.cl:4: unroll 4, {pace}" in call(AOC, "dot.cl", "-report", *options, cwd=tmp_path).stdout


@release_only
def test_pragmas_and_indices_set_the_ii(tmp_path):
    onward, update = "a[i + n] = a[i];", "a[{}] += __fpga_reg(1);"
    loops = [
        ("", onward, "unroll 1, II = 240,"),
        ('_Pragma("ivdep")', onward, "unroll 1, II = 1\n"),
        ("#pragma ivdep array(a)\n// and\n#pragma ivdep array(b)", onward, "unroll 1, II = 1\n"),
        ("#pragma unroll 4\n#pragma ivdep /* two\nlines */\n#pragma ii 2 // slow", onward, "unroll 4, II = 2,"),
        ("#pragma unroll 2\n#pragma ivdep\n#pragma disable_loop_pipelining", onward, "unroll 2, II = 240,"),
        ("", update.format("i + n / 2"), "unroll 1, II = 1\n"),
        ("int r[2];\n#pragma unroll\nfor (int* p = r; p != &r[2]; ++p) *p = n;", "b[i] = r[1];", "unroll 1, II = 1\n"),
        ("", update.format("i & 3"), "unroll 1, II = 240,"),
        ("", update.format("i / 2"), "unroll 1, II = 240,"),
    ]
    body = "".join(f"{pragmas}\nfor (int i = 0; i < n; ++i) {statement}\n" for pragmas, statement, _ in loops)
    (tmp_path / "paces.cl").write_text(f"kernel void k(global int* a, global int* b, int n) {{\n{body}}}", newline="\r")
    lines = call(AOC, "paces.cl", "-report", cwd=tmp_path).stdout.splitlines(keepends=True)[1:]
    for line, (*_, pace) in zip(lines, loops, strict=True):
        assert pace in line
