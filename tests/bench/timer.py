"""What the tables that compare with the hardware's own duration share."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Timer:
    """A run is a scenario and its settings, as words."""

    command: Callable[..., list[str]]
    cpu_seconds: Callable[[list[str]], float]
    folder: str
    rounds: int

    def result_of(self, run: str) -> Any:
        """It also fills the cache of builds."""
        self.cpu_seconds(self.command(*run.split()))
        return self.last_result()

    def last_result(self) -> Any:
        return json.loads(Path(self.folder, "result.json").read_text())

    def wall_seconds(self, run: str) -> float:
        started = time.perf_counter()
        subprocess.run(self.command(*run.split()), check=True, capture_output=True)
        return time.perf_counter() - started

    def print_head(self, title: str, *columns: str) -> None:
        print(f"\n| {title}, median of {self.rounds} rounds | {' | '.join(columns)} | its range |")
        print("|---|" + "--:|" * (len(columns) + 1))

    @staticmethod
    def print_row(cells: list[str], ratios: list[float]) -> None:
        print(f"| {' | '.join(cells)} | {statistics.median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} |")

    def print_paces(self, runs: list[str]) -> None:
        self.print_head("Simulated time over the whole process's wall time", "simulated", "wall", "ratio")
        for run in runs:
            simulated = self.result_of(run)["simulated_time_s"]
            walls = [self.wall_seconds(run) for _ in range(self.rounds)]
            times = [f"{seconds * 1e3:,.0f} ms" for seconds in (simulated, statistics.median(walls))]
            self.print_row([f"`{run}`", *times], [simulated / wall for wall in walls])

    def print_ratio(self, title: str, run: str, other: str) -> None:
        """Of the CPU times of two whole processes."""
        commands = [self.command(*one.split()) for one in (run, other)]
        rounds = [[self.cpu_seconds(command) for command in commands] for _ in range(self.rounds + 1)][1:]
        self.print_row([title], [first / second for first, second in rounds])
