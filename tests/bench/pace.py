"""Times the twin against the hardware's own duration: long streams, upstream's notebook, and every shipped scenario."""

import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from timer import Timer

SKIPPING = "sim.fast_forward=on"
SCENARIOS = Path(__file__).parents[2] / "scenarios"
NOTEBOOK_ON_CARDS = 1537  # seconds for which its packets are on the wire


class Pace(Timer):
    def print_streams(self) -> None:
        sizes = [("throughput", 1408), ("throughput", 64), ("throughput-switch", 1408)]
        self.print_paces([f"vnx/{name} packets=1e9 payload={size} {SKIPPING}" for name, size in sizes])
        self.print_head("CPU time for ten times the packets", "ratio")
        for title, run, small, large in [
            ("A stream", "vnx/throughput", "1e6", "1e7"),
            ("The same, skipped", f"vnx/throughput {SKIPPING}", "1e8", "1e9"),
            ("Round trips", "vnx/rtt", "3e5", "3e6"),
        ]:
            self.print_ratio(f"{title}: {large} over {small}", *(f"{run} packets={n}" for n in (large, small)))

    def print_scenarios(self) -> None:
        """The lessons in a folder of their own share a row. Those under live/ follow the wall clock."""
        rows: dict[str, list[tuple[float, float]]] = {}
        for file in sorted(SCENARIOS.rglob("*.yaml")):
            name = file.relative_to(SCENARIOS).with_suffix("")
            if name.parts[0] != "live" and name != Path("mcu/elf"):  # which has no firmware of its own
                rows.setdefault(f"{name.parent}/*" if len(name.parts) > 2 else str(name), []).append(self.run(name))
        print("\n| Scenario, with its defaults | simulated, ms | wall, ms | ratio |\n|---|--:|--:|--:|")
        for title, runs in rows.items():
            columns = zip(*((simulated * 1e3, wall * 1e3, simulated / wall) for simulated, wall in runs), strict=True)
            print(f"| `{title}` | {' | '.join(map(span, columns))} |")

    def run(self, name: Path) -> tuple[float, float]:
        walls = []
        for _ in range(3):
            started = time.perf_counter()
            # Some lessons fail or stall on purpose.
            done = subprocess.run(self.command(str(name), SKIPPING), check=False, capture_output=True)
            walls.append(time.perf_counter() - started)
            if done.returncode not in (0, 1):
                done.check_returncode()
        return self.last_result()["simulated_time_s"], statistics.median(walls)

    def print_notebook(self, twinbed: str, notebook: Path) -> None:
        """Runs a copy of the notebook and the modules beside it, with its Dask client pointed at loopback."""
        copy = Path(self.folder, "notebook")
        copy.mkdir()
        for module in notebook.parent.glob("*.py"):
            shutil.copy(module, copy)
        (copy / notebook.name).write_text(re.sub(r"tcp://[\w.-]+:\d+", "tcp://127.0.0.1:8786", notebook.read_text()))
        started = time.perf_counter()
        subprocess.run([twinbed, "python", notebook.name], cwd=copy, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        print("\n| Once, with its sleeps | on the cards | wall | ratio |\n|---|--:|--:|--:|")
        print(f"| `{notebook.name}` | {NOTEBOOK_ON_CARDS:,} s | {seconds:.0f} s | {NOTEBOOK_ON_CARDS / seconds:.1f} |")


def span(values: tuple[float, ...]) -> str:
    least, most = (f"{float(f'{value:.2g}'):,.10f}".rstrip("0").rstrip(".") for value in (min(values), max(values)))
    return least if least == most else f"{least} to {most}"
