"""Times many cards against two, and runs with idle devices against runs without."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Yaml = dict[str, Any]

MANY = 64
PACKETS = 3_200_000  # of all cards together
CARD = {"model": "alveo", "design": "vnx-benchmark"}

# Each PCIe device that is plugged in nowhere also gets a host of its own.
IDLE_DEVICES = {
    "components": {
        "idle_card": CARD,
        "idle_switch": {"model": "ethernet.switch"},
        "idle_tester": {"model": "ethernet.tester"},
        "idle_nic": {"model": "nic"},
        "idle_host": {"model": "host"},
        "idle_fabric": {"model": "pcie.switch"},
        "idle_gpu": {"model": "gpu", "preset": "a100-pcie"},
        "idle_ssd": {"model": "nvme.ssd", "preset": "p4500"},
        "idle_dma": {"model": "pcie.dma_card"},
        "idle_board": {"model": "aocl.board", "preset": "s5_ref"},
        "idle_mcu": {"model": "mcu"},
    },
    "links": {
        "idle_cable0": {"between": ["idle_card.qsfp1", "idle_switch.port0"]},
        "idle_cable1": {"between": ["idle_tester.port", "idle_switch.port1"]},
        "idle_cable2": {"between": ["idle_nic.port", "idle_switch.port2"]},
        "idle_uplink": {"between": ["idle_host.port0", "idle_fabric.upstream"]},
        "idle_slot": {"between": ["idle_fabric.port0", "idle_gpu.pcie"]},
    },
}


@dataclass
class Load:
    """A scenario, and the settings of its shortest run and of one that has `count` packets or reads."""

    scenario: Yaml
    short: str
    long: str
    count: int


def star(cards: int, workload: str) -> Load:
    """Each pair of cards runs the workload, and all go through one switch."""
    components: Yaml = {f"w{n}": CARD for n in range(cards)}
    components["switch"] = {"model": "ethernet.switch", "ports": MANY}
    links = {f"link{n}": {"between": [f"w{n}.qsfp1", f"switch.port{n}"]} for n in range(cards)}
    pairs = [{"as": f"w{n}", "near": f"w{n}", "far": f"w{n + 1}", "packets": "$packets"} for n in range(0, cards, 2)]
    scenario = {
        "vars": {"packets": 1},
        "platform": {"components": components, "links": links},
        "steps": [{"parallel": [{workload: pair} for pair in pairs]}],
    }
    return Load(scenario, "packets=1", f"packets={PACKETS // len(pairs)}", PACKETS)


def alone_and_crowded(name: str, platform: str, setting: str, count: int) -> tuple[Load, Load]:
    alone = Load({"extends": name}, f"{setting}1", f"{setting}{count}", count)
    return alone, replace(alone, scenario={"extends": name, "platform": {"extends": platform, **IDLE_DEVICES}})


READS = "options=time_based=0 ramp_time=0 runtime=0 iodepth=1 number_ios="
ROWS = {
    f"1,408 B streams: 2 cards, {MANY} cards": (star(2, "vnx.throughput"), star(MANY, "vnx.throughput")),
    f"Round trips: 2 cards, {MANY} cards": (star(2, "vnx.rtt"), star(MANY, "vnx.rtt")),
    "Streams: 6 cards, 60 cards": (star(6, "vnx.throughput"), star(60, "vnx.throughput")),
    "`vnx/throughput`: alone, with idle devices": alone_and_crowded(
        "vnx/throughput", "alveo-pair", "packets=", PACKETS
    ),
    "`nvme/fio` at depth 1: alone, with idle devices": alone_and_crowded("nvme/fio", "ssd-host", READS, 800_000),
}


@dataclass
class Scale:
    command: Callable[..., list[str]]  # takes a scenario and its settings
    cpu_seconds: Callable[[list[str]], float]
    folder: str
    rounds: int

    def time_run(self, file: Path, setting: str) -> float:
        return self.cpu_seconds(self.command(str(file), setting))

    def measure(self, load: Load) -> tuple[float, float]:
        """The CPU time of one packet or read in ns, and of the shortest run in ms."""
        file = Path(self.folder, "scale.yaml")
        file.write_text(json.dumps({"twinbed": 1, **load.scenario}))
        short, long = (self.time_run(file, setting) for setting in (load.short, load.long))
        return (long - short) / load.count * 1e9, short * 1e3

    def print_row(self, title: str, loads: tuple[Load, Load]) -> None:
        rounds = [(*self.measure(loads[0]), *self.measure(loads[1])) for _ in range(self.rounds)]
        small, small_start, large, large_start = (statistics.median(column) for column in zip(*rounds, strict=True))
        ratios = sorted(one[2] / one[0] for one in rounds)
        each = f"{small:,.0f} ns, {large:,.0f} ns"
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        start = f"{small_start:,.0f} ms, {large_start:,.0f} ms"
        print(f"| {title} | {each} | {statistics.median(ratios):.2f} | {spread} | {start} |")

    def print_table(self) -> None:
        print(f"\n| CPU time, median of {self.rounds} rounds | per packet or read | ratio | its range | start-up |")
        print("|---|--:|--:|--:|--:|")
        for title, loads in ROWS.items():
            self.print_row(title, loads)
