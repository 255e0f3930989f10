"""The target extension, in the real MLonMCU. TWINBED_MLONMCU_PYTHON names a Python that has it."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import Twinbed
from helpers import ROOT, TIMEOUT, tool
from pytest import approx

PYTHON = os.environ.get("TWINBED_MLONMCU_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="TWINBED_MLONMCU_PYTHON is not set; tools/test installs MLonMCU")

GUEST = """
#include "semihosting.h"
extern char _end[];
__asm__(".globl _start; _start: li sp, 0x5800000; call main; call host_exit");
int main(void) { %s }
"""
GUESTS = {
    # Between the reads of the counter lie one of them, 1000 divisions and nothing else.
    "counted": r"""
        unsigned before, after;
        __asm__ volatile("rdcycle %0; .rept 1000; div zero, zero, zero; .endr; rdcycle %1" : "=r"(before), "=r"(after));
        volatile char deep[5000];
        deep[0] = *(volatile char*)(_end + 699) = 1;
        print("Program start.\n# Total Cycles: "); print_decimal(after - before); print("\nProgram finish.\n");
    """,
    "echo": r"""
        char data[256];
        host_read(host_open(":tt", 0), data, sizeof data);
        host_write(host_open(":tt", 4), data, sizeof data);
    """,
    "mismatch": r"""print("MLONMCU EXIT: 18\n");""",
    "failing": r"""print("out of luck\n"); return 3;""",
    "polling": "while (!*(volatile int*)0x70002034);",
    "endless": "for (volatile long long turns = 1; turns; ++turns);",
}
ELSEWHERE = {"rom_start": "0x20000000", "rom_size": "0x40000", "ram_start": "0x30000000", "ram_size": "0x20000"}


def build_guest(folder, name):
    (folder / f"{name}.c").write_text(GUEST % GUESTS[name])
    firmware = ROOT / "tb/firmware"
    flags = ["-march=rv32imafdc", "-mabi=ilp32d", "-O1", "-ffreestanding", "-nostdlib", "-mno-relax", f"-I{firmware}"]
    places = ["-Wl,-Ttext=0x1000000,-Tdata=0x1800000,-n", "-o", folder / f"{name}.elf"]
    compiler = os.environ.get("TWINBED_RISCV_GCC", "riscv64-unknown-elf-gcc")
    tool(compiler, *flags, *places, folder / f"{name}.c", firmware / "semihosting.c", "-lgcc")
    return folder / f"{name}.elf"


def mlonmcu(folder, *arguments, allow_extensions=True, text=None):
    """Runs Python in an environment of MLonMCU's that has the extension in its plugins folder."""
    home = folder / "environment"
    (home / "plugins").mkdir(parents=True, exist_ok=True)
    (home / "deps").mkdir(exist_ok=True)
    shutil.copy(ROOT / "tools/mlonmcu/extensions.py", home / "plugins")
    toolchain = {"riscv_gcc.install_dir": "/usr", "riscv_gcc.name": "riscv64-unknown-elf"}
    environment = {
        "home": str(home),
        "paths": {name: name for name in ("deps", "logs", "results", "plugins", "temp")},
        "platforms": {"mlif": {"enabled": True}},
        "vars": {"allow_extensions": allow_extensions, "mlif.src_dir": str(folder), **toolchain},
    }
    (home / "environment.yml").write_text(json.dumps(environment))
    variables = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"], str(folder))
    # Importing MLonMCU imports GitPython, which otherwise insists on git.
    variables = {**os.environ, **variables, "MLONMCU_HOME": str(home), "GIT_PYTHON_REFRESH": "quiet"}
    process = subprocess.run(
        [PYTHON, *arguments], cwd=folder, env=variables, input=text, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """All jobs share one process, since MLonMCU is slow to import."""
    folder = tmp_path_factory.mktemp("a b;$c")
    twinbed = Twinbed(folder)
    elves = {name: build_guest(folder, name) for name in GUESTS}
    moved = {f"mcu.{option}": value for option, value in ELSEWHERE.items()} | {"qvanilla_timed.base": "0x50000000"}
    inferred = twinbed.run("mcu/infer", {"accelerator": "qvanilla-timed", "optimization": 1, **moved})
    elves |= {"inferred": inferred.folder / "firmware.elf", "text": folder / "echo.c"}

    def job(elf, platform=None, **options):
        config = {f"twinbed.{option}": value for option, value in {"binary": twinbed.binary, **options}.items()}
        return {"elf": elves[elf], "config": config | (platform or {})}

    jobs = {name: job(name) for name in ("counted", "failing", "polling", "text")} | {
        "inferred": job("inferred", **ELSEWHERE, qvanilla_timed_base="0x50000000"),
        "slow": job("counted", fclk="8e6", settings="{'mcu.divide_cycles': 34}"),
        "echo": {**job("echo"), "stdin": list(range(256))},
        "mismatch": job("mismatch", {"mlif.validate_outputs": True, "mlif.fail_on_error": False}),
        "valid": job("counted", {"mlif.validate_outputs": True}),
        "timeout": job("endless", timeout_sec="0.2"),
        "limit": job("endless", settings={"sim.time_limit": "1 ms"}),
        "small": job("counted", rom_size=1024),
        "unknown": job("counted", settings={"mcu.cache": 1}),
        "clock twice": job("counted", settings={"mcu.clock": "1 MHz"}),
        "no binary": job("counted", binary="absent"),
    }
    mlonmcu(folder, ROOT / "tests/cli/mlonmcu_driver.py", "outcomes.json", text=json.dumps(jobs, default=str))
    return json.loads((folder / "outcomes.json").read_text()) | {"mcu/infer": inferred}


@pytest.mark.parametrize("allowed", [True, False])
def test_the_command_line_lists_the_target_if_extensions_are_allowed(tmp_path, allowed):
    listed = mlonmcu(tmp_path, "-m", "mlonmcu.cli.main", "flow", "--list-targets", allow_extensions=allowed)
    assert "etiss" in listed
    assert ("twinbed" in listed.split()) == allowed


def test_the_build_is_that_for_etiss(outcomes):
    names = ["MEM_ROM_ORIGIN", "MEM_ROM_LENGTH", "MEM_RAM_ORIGIN", "MEM_RAM_LENGTH"]
    default, moved = outcomes["counted"]["definitions"], outcomes["inferred"]["definitions"]
    assert (default["TARGET_SYSTEM"], default["RISCV_ABI"]) == ("etiss", "ilp32d")
    assert [default[name] for name in names] == [0x100_0000, 8 << 20, 0x180_0000, 64 << 20]
    assert [moved[name] for name in names] == [int(value, 16) for value in ELSEWHERE.values()]


def test_the_metrics_parse(outcomes):
    metrics, files = outcomes["counted"]["metrics"], outcomes["counted"]["files"]
    assert files["twinbed_out.log"] == "Program start.\n# Total Cycles: 1001\nProgram finish.\n"
    assert (metrics["Total Cycles"], metrics["Runtime [s]"]) == (1001, approx(1001 / 32e6))
    assert metrics["RAM heap"] == 700
    profile = {row.split(",")[0]: int(row.split(",")[2]) for row in files["profile.csv"].splitlines()[1:]}
    assert 1000 < profile["main"] < 1100
    assert metrics["Simulated Instructions"] == sum(profile.values())


def test_the_stack_peak_holds_the_first_frame(outcomes):
    assert 5000 <= outcomes["counted"]["metrics"]["RAM stack"] < 5200


def test_the_clock_and_further_settings_reach_the_twin(outcomes):
    metrics = outcomes["slow"]["metrics"]
    assert (metrics["Total Cycles"], metrics["Runtime [s]"]) == (34_001, approx(34_001 / 8e6))
    assert metrics["Simulated Instructions"] < 2000
    twin = json.loads(outcomes["slow"]["files"]["twinbed_result.json"])["metrics"]
    assert twin["time"]["value"] == approx(twin["cycles"]["value"] / 8e6)


def test_a_model_runs_with_its_memory_and_accelerator_moved(outcomes):
    metrics, direct = outcomes["inferred"]["metrics"], outcomes["mcu/infer"]
    assert direct["accelerator.jobs"] > 0
    assert (metrics["Run Cycles"], metrics["Layer0 Cycles"]) == (direct["run.cycles"], direct["layer.0.cycles"])
    assert (metrics["Total CPI"], metrics["RAM stack"]) == (1, direct["ram.stack"])


def test_raw_input_and_output_keep_every_byte(outcomes):
    assert outcomes["echo"] == {"raw": bytes(range(256)).hex()}


def test_the_exit_status_decides_the_validation(outcomes):
    assert [outcomes[name]["metrics"]["Validation"] for name in ("valid", "mismatch")] == [True, False]


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ("failing", ["status 3", "out of luck"]),
        ("polling", ["stalled", "endless-loop", "main"]),
        ("timeout", ["twinbed.timeout_sec"]),
        ("limit", ["time-limit"]),
        ("text", ["did not run echo.c", "ELF"]),
        ("small", ["did not run", "outside the memory"]),
        ("unknown", ["did not run", "mcu.cache"]),
        ("clock twice", ["twinbed.settings", "mcu.clock"]),
        ("no binary", ["absent", "twinbed.binary"]),
    ],
)
def test_a_failure_says_why(outcomes, job, words):
    assert [word for word in words if word not in outcomes[job]["error"]] == []
