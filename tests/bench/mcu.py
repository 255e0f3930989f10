"""Times the MCU beside QEMU."""

import json
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# With the rounds that give each about 400 million instructions.
GUESTS = {"int8": 40, "float32": 50, "branchy": 120}
QEMU = "qemu-system-riscv32 -M virt -bios none -display none -serial none -semihosting -icount shift=0"


@dataclass
class Mcu:
    command: Callable[..., list[str]]
    cpu_seconds: Callable[[list[str]], float]
    folder: str
    rounds: int

    def build_guest(self, name: str, rounds: int) -> str:
        here, elf = Path(__file__).parent, f"{self.folder}/{name}-{rounds}.elf"
        flags = ["-O3", "-march=rv32imafdc", "-mabi=ilp32d", "-ffreestanding", "-nostdlib", "-ffunction-sections"]
        sources = [f"-DGUEST={name}", f"-DROUNDS={rounds}", f"-T{here}/guests.ld", f"{here}/guests.c"]
        subprocess.run(["riscv64-unknown-elf-gcc", *flags, *sources, "-o", elf], check=True)
        return elf

    def print_tables(self) -> None:
        print(f"\n| MIPS by CPU time, median of {self.rounds} rounds | twinbed | QEMU | ratio | its range |")
        print("|---|--:|--:|--:|--:|")
        medians = []
        for name, length in GUESTS.items():
            guest, empty = self.build_guest(name, length), self.build_guest(name, 0)
            twin, idle_twin = (self.command("mcu/elf", f"elf={elf}") for elf in (guest, empty))
            qemu, idle_qemu = ([*QEMU.split(), "-kernel", elf] for elf in (guest, empty))
            self.cpu_seconds(twin)
            millions = (
                json.loads(Path(self.folder, "result.json").read_text())["metrics"]["instructions"]["value"] / 1e6
            )
            rounds = [
                (
                    self.cpu_seconds(twin) - self.cpu_seconds(idle_twin),
                    self.cpu_seconds(qemu) - self.cpu_seconds(idle_qemu),
                )
                for _ in range(self.rounds)
            ]
            ours, theirs = (millions / statistics.median(side) for side in zip(*rounds, strict=True))
            ratios = sorted(peer / twin for twin, peer in rounds)
            medians.append(statistics.median(ratios))
            print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {medians[-1]:.2f} | {ratios[0]:.2f} to {ratios[-1]:.2f} |")
        print(f"| Geometric mean | | | {statistics.geometric_mean(medians):.2f} | |")
