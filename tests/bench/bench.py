"""Times twinbed and ns-3 on the same traffic, in turns, so that a busy machine slows both alike."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Case:
    name: str
    scenario: str
    packets: int
    peer_mode: str
    peer_packets: int
    payload: int


# The counts give both programs about a second, so each sees a like share of the machine's noise.
CASES = [
    Case("round trip", "vnx/rtt", 2_000_000, "rtt", 70_000, 18),
    Case("1,408 B stream", "vnx/throughput", 5_000_000, "stream", 160_000, 1408),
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


@dataclass
class Bench:
    twinbed: str
    peer: str
    folder: str
    rounds: int

    def twin(self, scenario: str, packets: int) -> list[str]:
        settings = ["--set", f"packets={packets}", "--set", "sim.fast_forward=off"]
        return [self.twinbed, "run", scenario, *settings, "--out", self.folder, "--overwrite"]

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

    def print_runs(self) -> None:
        print("\n| Whole run | packets | wall time, median of 5 | peak memory |\n|---|--:|--:|--:|")
        runs = [("vnx/rtt", 1000), ("vnx/rtt", 1 << 20), ("vnx/throughput", 1000), ("vnx/throughput", 10_000_000)]
        for scenario, packets in runs:
            command = self.twin(scenario, packets)
            seconds = statistics.median(wall_seconds(command) for _ in range(5))
            print(f"| `{scenario}` | {packets:,} | {seconds * 1e3:,.0f} ms | {peak_megabytes(command):.1f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twinbed")
    parser.add_argument("peer")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.twinbed, arguments.peer, folder, arguments.rounds)
        bench.print_speed()
        bench.print_runs()


if __name__ == "__main__":
    main()
