"""Times the MCU beside QEMU, and against the hardware's own duration."""

import statistics
import subprocess
import sys
from pathlib import Path

from timer import Timer

sys.path.append(str(Path(__file__).parents[2] / "tools"))
from tflite_network import Network
from tflite_writer import encode

# With the rounds that give each about 500 million instructions.
GUESTS = {"int8": 40, "float32": 50, "branchy": 120}
QEMU = "qemu-system-riscv32 -M virt -bios none -display none -serial none -semihosting -icount shift=0"
INFERENCES = ["", "example=float", "accelerator=vanilla", "accelerator=qvanilla", "accelerator=qvanilla-timed"]


def resnet() -> bytes:
    """The layers of MLPerf Tiny's ResNet-8, with random weights."""
    net = Network([1, 32, 32, 3], "int8", seed=1)
    x = net.conv(net.input, 16, (3, 3), activation="RELU")
    for channels, stride in (16, 1), (32, 2), (64, 2):
        branch = net.conv(net.conv(x, channels, (3, 3), stride=(stride, stride), activation="RELU"), channels, (3, 3))
        x = net.add(x if stride == 1 else net.conv(x, channels, (1, 1), stride=(2, 2)), branch, activation="RELU")
    net.softmax(net.dense(net.reshape(net.pool("AVERAGE_POOL_2D", x, (8, 8), (8, 8)), [1, 64]), 10))
    return encode(net.model)


class Mcu(Timer):
    def build_guest(self, name: str, rounds: int) -> str:
        here, elf = Path(__file__).parent, f"{self.folder}/{name}-{rounds}.elf"
        flags = ["-O3", "-march=rv32imafdc", "-mabi=ilp32d", "-ffreestanding", "-nostdlib", "-ffunction-sections"]
        sources = [f"-DGUEST={name}", f"-DROUNDS={rounds}", f"-T{here}/guests.ld", f"{here}/guests.c"]
        subprocess.run(["riscv64-unknown-elf-gcc", *flags, *sources, "-o", elf], check=True)
        return elf

    def print_beside_qemu(self) -> None:
        self.print_head("MIPS by CPU time", "twinbed", "QEMU", "ratio")
        cpu = self.cpu_seconds
        for name, length in GUESTS.items():
            guest, empty = self.build_guest(name, length), self.build_guest(name, 0)
            twin, idle_twin = (self.command("mcu/elf", f"elf={elf}") for elf in (guest, empty))
            qemu, idle_qemu = ([*QEMU.split(), "-kernel", elf] for elf in (guest, empty))
            millions = self.result_of(f"mcu/elf elf={guest}")["metrics"]["instructions"]["value"] / 1e6
            rounds = [(cpu(twin) - cpu(idle_twin), cpu(qemu) - cpu(idle_qemu)) for _ in range(self.rounds)]
            speeds = [f"{millions / statistics.median(side):,.0f}" for side in zip(*rounds, strict=True)]
            self.print_row([name, *speeds], [theirs / ours for ours, theirs in rounds])

    def print_growth(self) -> None:
        self.print_head("CPU time", "ratio")
        for name, length in GUESTS.items():
            runs = [f"mcu/elf elf={self.build_guest(name, rounds)}" for rounds in (10 * length, length)]
            self.print_ratio(f"{name}: ten times the instructions", *runs)
        model = Path(self.folder, "resnet.tflite")
        model.write_bytes(resnet())
        instant = f"mcu/infer model={model} accelerator=qvanilla"
        self.print_ratio("ResNet-8 on QVanillaT, over QVanilla, which needs no wait", f"{instant}-timed", instant)
        slower = f"{instant}-timed qvanilla_timed.macs_per_cycle=0.005"
        self.print_ratio("The same with waits that are 100 times as long", slower, instant)

    def print_tables(self) -> None:
        self.print_beside_qemu()
        self.print_growth()
        self.print_paces([f"mcu/infer {settings}".strip() for settings in INFERENCES])
