"""Times sweeps: what a point costs besides its run, how they scale, and how a large one and its report behave."""

import re
import statistics
import subprocess
import time
from pathlib import Path

QUICK = ["pcie/dma", "--set", "transfers=2"]  # a run that is nearly all start-up
BUSY = ["nic/rx", "--set", "packets=100000"]
POINTS = 200
LARGE = 10_000


def timed(command: list[str]) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, done.stdout


class Sweeps:
    def __init__(self, twinbed: str, folder: str) -> None:
        self.twinbed = twinbed
        self.out = Path(folder, "sweep")

    def command(self, scenario: list[str], *options: str) -> list[str]:
        return [self.twinbed, "sweep", *scenario, *options, "--out", str(self.out), "--overwrite"]

    def point_milliseconds(self) -> float:
        return 1e3 * timed(self.command(QUICK, "--vary", f"size=1..{POINTS}", "-j", "1"))[0] / POINTS

    def run_milliseconds(self) -> float:
        command = [self.twinbed, "run", *QUICK, "--no-report", "--out", f"{self.out}-run", "--overwrite"]
        return 1e3 * statistics.mean(timed(command)[0] for _ in range(POINTS // 4))

    def speed_up(self, scenario: list[str], varied: str) -> float:
        one, two = (timed(self.command(scenario, "--vary", varied, "-j", jobs))[0] for jobs in "12")
        return one / two

    def large(self, points: int) -> tuple[float, float]:
        """The seconds, and the peak megabytes of the sweep's own process, whose children would hide a growth."""
        varied = ["--vary", f"size=1..{points // 20}", "--vary", "lanes=1..16:x2", "--vary", "gen=1..4"]
        goals = ["--maximize", "dma.bandwidth", "--minimize", "lanes * gen"]
        started, peak = time.perf_counter(), 0
        quiet = subprocess.DEVNULL
        with subprocess.Popen(self.command(QUICK, *varied, *goals), stdout=quiet, stderr=quiet) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
                time.sleep(0.02)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return time.perf_counter() - started, peak * 1024 / 1e6

    def open_seconds(self) -> float:
        """From Chromium's start until it has run the page's scripts, drawn its plots and ended."""
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
        page = (self.out / "report.html").as_uri()
        seconds, dom = timed(["chromium", *options, f"--user-data-dir={self.out}-chromium", page])
        if not re.search(r"<canvas[^>]* width=", dom):
            raise RuntimeError("the report has drawn no plot")
        return seconds


def print_table(twinbed: str, folder: str, rounds: int) -> None:
    sweeps = Sweeps(twinbed, folder)
    rounds = min(rounds, 5)

    def row(title: str, values: list[float], unit: str) -> None:
        spread = f"{min(values):.2f} to {max(values):.2f}" if len(values) > 1 else ""
        print(f"| {title} | {statistics.median(values):.2f}{unit} | {spread} |", flush=True)

    print(f"\n| Sweeps: wall time, median of {rounds} rounds | | its range |\n|---|--:|--:|")
    pairs = [(sweeps.point_milliseconds(), sweeps.run_milliseconds()) for _ in range(rounds)]
    row("A point that simulates almost nothing, with `-j 1`", [point for point, _ in pairs], " ms")
    row("The same as a single run", [run for _, run in pairs], " ms")
    row("`-j 2` over `-j 1`, on such points", [sweeps.speed_up(QUICK, f"size=1..{POINTS}") for _ in range(rounds)], "x")
    row("`-j 2` over `-j 1`, on 40 of `nic/rx`", [sweeps.speed_up(BUSY, "flows=1..40") for _ in range(rounds)], "x")
    for points in LARGE // 100, LARGE // 10, LARGE:
        seconds, megabytes = sweeps.large(points)
        row(f"{points:,} points, once", [seconds], " s")
        row("Peak memory of that sweep", [megabytes], " MB")
        row("Chromium starts, opens its report and ends", [sweeps.open_seconds() for _ in range(rounds)], " s")
