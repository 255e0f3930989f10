"""Times twinbed beside ns-3, OpenBLAS and QEMU, in turns, so that a busy machine slows both alike."""

import argparse
import array
import ctypes
import json
import random
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bridges
import bulk
import explore
import mcu
import pace
import scale


@dataclass
class Case:
    name: str
    scenario: str
    packets: int
    peer_mode: str
    peer_packets: int
    payload: int


PARTS = [
    "speed",
    "streams",
    "scale",
    "service",
    "storage",
    "bulk",
    "mcu",
    "bridges",
    "opencl",
    "explore",
    "scenarios",
    "runs",
]

# The counts give both programs about a second, so each sees a like share of the machine's noise.
CASES = [
    Case("round trip", "vnx/rtt", 2_000_000, "rtt", 70_000, 18),
    Case("1,408 B stream", "vnx/throughput", 5_000_000, "stream", 160_000, 1408),
]

WHOLE_RUNS = [
    "vnx/rtt packets=1000",
    "vnx/rtt packets=1048576",
    "vnx/throughput packets=1000",
    "vnx/throughput packets=1e7",
    "gpu/memcpy gpu=a100-pcie size=64GiB",
    "nic/rx consumer=gpu packets=1e6",
    "gpu/matmul n=120 queues=4",
    "gpu/matmul n=4096",
    "nvme/pcopybw size=1.5GiB file_reads=1 file_writes=1 check=off",
    "nvme/pcopybw size=1.5GiB file_reads=1 file_writes=1 check=off pairs=8",
    "mcu/infer",
    "mcu/infer example=float",
    "mcu/infer accelerator=qvanilla-timed",
    "testbed/pipeline",
    "testbed/pipeline background=on",
]


def cpu_seconds(command: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, capture_output=True)
    return used() - before


def wall_seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def peak_megabytes(command: list[str]) -> float:
    # A child of this process would inherit its peak, which is higher than twinbed's.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def print_row(title: str, values: list[float], unit: str) -> None:
    print(f"| {title} | {statistics.median(values):.2f}{unit} | {min(values):.2f} to {max(values):.2f} |")


class Multiply:
    """One product of random matrices through the OpenBLAS that twinbed uses, with nothing around it."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.sgemm = ctypes.CDLL("libopenblas.so.0").cblas_sgemm
        row = array.array("f", (random.random() for _ in range(n)))
        self.matrices = [row * n for _ in range(3)]

    def seconds(self) -> float:
        column_major, as_it_is = 102, 111
        a, b, c = (ctypes.c_void_p(matrix.buffer_info()[0]) for matrix in self.matrices)
        n, one, zero = self.n, ctypes.c_float(1), ctypes.c_float(0)
        started = time.perf_counter()
        self.sgemm(column_major, as_it_is, as_it_is, n, n, n, one, a, n, b, n, zero, c, n)
        return time.perf_counter() - started


@dataclass
class Bench:
    twinbed: str
    peer: str
    folder: str
    rounds: int

    def command(self, scenario: str, *settings: str) -> list[str]:
        options = [word for setting in ("sim.fast_forward=off", *settings) for word in ("--set", setting)]
        return [self.twinbed, "run", scenario, *options, "--out", self.folder, "--overwrite"]

    def twin(self, scenario: str, packets: int) -> list[str]:
        return self.command(scenario, f"packets={packets}")

    def one_round(self, case: Case) -> tuple[float, float]:
        """CPU seconds per packet of twinbed and of ns-3, each less what a run of one packet takes."""

        def peer(packets: int) -> list[str]:
            return [self.peer, case.peer_mode, str(packets), str(case.payload)]

        ours = cpu_seconds(self.twin(case.scenario, case.packets)) - cpu_seconds(self.twin(case.scenario, 1))
        theirs = cpu_seconds(peer(case.peer_packets)) - cpu_seconds(peer(1))
        return ours / case.packets, theirs / case.peer_packets

    def print_speed(self) -> None:
        print(f"| CPU time per packet, median of {self.rounds} rounds | twinbed | ns-3 | ratio | its range |")
        print("|---|--:|--:|--:|--:|")
        for case in CASES:
            rounds = [self.one_round(case) for _ in range(self.rounds)]
            ours, theirs = (statistics.median(side) * 1e9 for side in zip(*rounds, strict=True))
            ratios = sorted(peer / twin for twin, peer in rounds)
            spread = f"{ratios[0]:.0f} to {ratios[-1]:.0f}"
            print(f"| {case.name} | {ours:.0f} ns | {theirs:,.0f} ns | {statistics.median(ratios):.1f} | {spread} |")

    def pacer(self) -> pace.Pace:
        return pace.Pace(self.command, cpu_seconds, self.folder, self.rounds)

    def print_streams(self) -> None:
        self.pacer().print_streams()

    def print_scenarios(self) -> None:
        self.pacer().print_scenarios()

    def print_scale(self) -> None:
        scale.Scale(self.command, cpu_seconds, self.folder, self.rounds).print_table()
        seconds = [wall_seconds([self.twinbed, "validate"]) for _ in range(3)]
        print("\n| Wall time, median of 3 rounds | | its range |\n|---|--:|--:|")
        print_row("`twinbed validate`", seconds, " s")

    def print_service(self) -> None:
        print(f"\n| Wall time, median of {self.rounds} rounds | | its range |\n|---|--:|--:|")
        packets = 2_000_000
        receive = self.command("nic/rx", "consumer=gpu", f"packets={packets}")
        rates = [packets / wall_seconds(receive) / 1e6 for _ in range(self.rounds)]
        print_row("Packets of 1,500 B a second into GPU memory", rates, " million")

        # The server multiplies once, and so does the client.
        n = 4096
        multiply = Multiply(n)
        job = self.command("gpu/matmul", f"n={n}")
        rounds = [(wall_seconds(job), multiply.seconds() + multiply.seconds()) for _ in range(self.rounds)]
        ours, alone = (statistics.median(side) for side in zip(*rounds, strict=True))
        ratios = sorted(twin / bare for twin, bare in rounds)
        times = f"{ours:.2f} s / {alone:.2f} s = {statistics.median(ratios):.2f}"
        print(f"| `gpu/matmul` at N = {n:,}, over its two multiplies | {times} | {ratios[0]:.2f} to {ratios[-1]:.2f} |")

    def timed_result(self, command: list[str]) -> tuple[float, Any]:
        seconds = wall_seconds(command)
        return seconds, json.loads(Path(self.folder, "result.json").read_text())

    def print_storage(self) -> None:
        rounds = [self.timed_result(self.command("nvme/pcopybw")) for _ in range(self.rounds)]
        print_row("`nvme/pcopybw`: simulated time over wall time", [r["simulated_time_s"] / s for s, r in rounds], "")
        for depth, runtime in (1, 60), (32, 2), (256, 2):
            command = self.command("nvme/fio", f"iodepth={depth}", f"runtime={runtime}")
            rounds = [self.timed_result(command) for _ in range(self.rounds)]
            rates = [result["counters"]["ssd.reads"] / seconds / 1e6 for seconds, result in rounds]
            print_row(f"Random reads of 4 KiB a second, at depth {depth}", rates, " million")

    def print_bulk(self) -> None:
        bulk.Bulk(self.command, cpu_seconds, self.folder, self.rounds).print_tables()

    def print_mcu(self) -> None:
        mcu.Mcu(self.command, cpu_seconds, self.folder, self.rounds).print_tables()

    def print_bridges(self) -> None:
        bridges.print_table(self.twinbed, self.folder, self.rounds)

    def print_explore(self) -> None:
        explore.print_table(self.twinbed, self.folder, self.rounds)

    def print_opencl(self) -> None:
        """The host of the tests, whole. On PoCL it takes the kernel as source, from PoCL's warm cache."""
        sources, n = Path(__file__).parents[1] / "cli/opencl", str(2**24)
        for name, flags in ("twin", []), ("pocl", [f'-DPOCL_SOURCE="{sources}/vadd.cl"']):
            compiler = ["cc", "-O2", *flags, f"{sources}/tvm_host.c", "-lOpenCL"]
            subprocess.run([*compiler, "-o", f"{self.folder}/{name}"], check=True)
        aoc = [f"{Path(self.twinbed).parent}/aoc", f"{sources}/vadd.cl", "-o", f"{self.folder}/aocl.aocx"]
        inside = ["env", "-C", self.folder]
        commands = {
            "`aoc` on the vector add": aoc,
            "Its host with 2^24 elements, under `twinbed opencl`": [
                *(*inside, self.twinbed, "opencl", "--out", "hosted", "--overwrite", "./twin", n)
            ],
            "The same host on PoCL": [*inside, "./pocl", n],
            "`aocl/vadd` with 2^24 elements": self.command("aocl/vadd", f"n={n}"),
        }
        rounds = [[wall_seconds(command) for command in commands.values()] for _ in range(self.rounds + 1)][1:]
        print(f"\n| OpenCL: wall time, median of {self.rounds} rounds | | its range |\n|---|--:|--:|")
        for title, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
            print_row(title, list(seconds), " s")

    def print_runs(self) -> None:
        print("\n| Whole run | wall time, median of 5 | peak memory |\n|---|--:|--:|")
        for run in WHOLE_RUNS:
            command = self.command(*run.split())
            seconds = statistics.median(wall_seconds(command) for _ in range(5))
            print(f"| `{run}` | {seconds * 1e3:,.0f} ms | {peak_megabytes(command):,.1f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twinbed")
    parser.add_argument("peer")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--notebook", type=Path, help="also runs this vnx-benchmark-throughput.ipynb of upstream's")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.twinbed, arguments.peer, folder, arguments.rounds)
        for part in arguments.only or PARTS:
            getattr(bench, f"print_{part}")()
        if arguments.notebook:
            bench.pacer().print_notebook(arguments.twinbed, arguments.notebook)


if __name__ == "__main__":
    main()
