"""Every parameter at both ends of its range, and at each of its words: a run passes, fails or is plainly refused.

A few mixtures of them run by default, and more with TWINBED_SEEDS=N. TWINBED_RANGES=all adds each on its own.
"""

import copy
import json
import os
import random
import resource
import signal
import subprocess
from collections import namedtuple

import guests
import pytest
from declarations import components, reference
from helpers import RAW, SANITIZED, TIMEOUT, buffer

EVERY = os.environ.get("TWINBED_RANGES") == "all"
SAMPLE = 2  # cases for each base
ENOUGH = 1 if EVERY else 0.2  # seconds, after which a long run is interrupted

FLASH = [
    buffer("data", "host", "8 KiB"),
    {"nvme.io": {"buffer": "data", "op": "write"}},
    {"nvme.command": {"opcode": 2, "buffer": "data"}},
    {"nvme.load": {"file": __file__, "name": "loaded"}},
    {"nvme.save": {"name": "loaded"}},
    {"poll": {"register": "ssd.bar0.CSTS.RDY", "until": 1}},
    {"wait": {"time": "1 us"}},
    *(buffer(name, "gpu", "16 KiB") for name in "xyz"),
    {"gpu.launch": {"kernel": "saxpy", "n": 1000}},
    {"gpu.launch": {"kernel": "sgemm", "m": 64, "n": 64, "k": 64, "a": "x", "b": "y", "c": "z", "as": "second"}},
]
MEMORY = {"components": {"mcu": {"model": "mcu"}, "ram": {"model": "mcu.memory"}}, "connect": ["mcu.bus -> ram.bus"]}
# Small runs that between them use every model and step. Those that wait for real peers are left out.
BASES = {
    "vnx/rtt-switch": {"packets": 20},
    "vnx/throughput": {"packets": 100},
    "vnx/transfer": {"size": 6400},
    "vnx/mistakes/arp-miss": {},
    "pcie/dma": {"transfers": 20},
    "nic/rx": {"packets": 100},
    "gpu/memcpy": {"size": 100_000},
    "gpu/bar1": {},
    "gpu/sgemm": {"m": 64, "n": 64, "k": 64},
    "gpu/matmul": {"n": 32},
    "nvme/pcopybw": {"file_reads": 4, "file_writes": 2},
    "nvme/fio": {"options": "ramp_time=0 runtime=1ms rw=randrw"},
    "aocl/vadd": {},
    "aocl/streams": {"n": 4096},
    "aocl/transfer": {"size": 65536},
    "firmware": ([{"mcu.elf": {"file": "guest0.elf"}}], MEMORY),
    "mcu/infer": {"accelerator": "qvanilla-timed"},
    "testbed/pipeline": {"n": 32},
    "flash": (FLASH, "ssd-host"),
    "stream": ([{"vnx.connect": {}}, {"nic.receive": {"port": 9}}, {"vnx.stream": {}}, {"wait": "20 us"}], "testbed"),
}
NEED_PEERS = {"bridge.ethernet", "bridge.udp", "remote", "shadow", "serve", "listen"}
Change = namedtuple("Change", "label paths step name value")


def ends(owner):
    for parameter in reference().get(owner, {}).get("Parameters", []):
        allowed = parameter.get("range", "").removesuffix(" in powers of 2")
        for value in filter(None, allowed.split(" to " if " to " in allowed else ", ")):
            if value != parameter["default"]:
                yield parameter["name"], value


def calls(steps):
    """Each step's name, with the map that holds its settings."""
    for step in steps:
        if isinstance(step, list):
            yield from calls(step)
        elif isinstance(step, dict):
            ((name, settings),) = step.items()
            yield from calls(settings) if isinstance(settings, list) else [(name, settings)]


def changes_to(config, models):
    """Each has a label, the paths of components or else a step's number, and a parameter with its value."""
    for model in sorted({*models.values(), "sim"}):
        paths = [path for path in models if models[path] == model] or ["sim"]
        yield from (Change(f"{model}.{name}", paths, None, name, value) for name, value in ends(model))
    for number, (step, settings) in enumerate(calls(config["steps"])):
        for owner in [step, settings.get("kernel")] if isinstance(settings, dict) else []:
            yield from (Change(f"{owner}.{name}", [], number, name, value) for name, value in ends(owner))


def changed(config, changes):
    config = copy.deepcopy(config)
    for change in changes:
        config["set"] |= {f"{path}.{change.name}": change.value for path in change.paths}
        if change.step is not None:
            list(calls(config["steps"]))[change.step][1][change.name] = change.value
    return config


def limit_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))


def fault_in(twinbed, scenario):
    """What is wrong with the way in which the run ends, if anything."""
    file, out = twinbed.folder / "variant.yaml", twinbed.folder / f"out{next(twinbed.numbers)}"
    file.write_text(json.dumps(scenario))
    command = [twinbed.binary, "run", file, "--out", out, "--no-report", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, preexec_fn=limit_memory, **pipes) as process:
        try:
            for _ in range(int(TIMEOUT / 5 / ENOUGH)):
                try:
                    stdout, stderr = process.communicate(timeout=ENOUGH)
                    break
                except subprocess.TimeoutExpired:
                    if out.exists():
                        process.send_signal(signal.SIGINT)
            else:
                return "it does not heed Ctrl-C"
        finally:
            process.kill()
    findings = json.loads(stdout)["findings"] if stdout else []
    said = stderr + " ".join(one["message"] for one in findings if one["code"] in ("aborted", "frames-unaccounted"))
    # Each complaint names its file, also one that can come only during the run.
    is_refused = str(twinbed.folder) in said or "ran out of memory" in said
    has_run = stdout and not {"aborted", "frames-unaccounted"} & {one["code"] for one in findings}
    if process.returncode not in (0, 1, 2, 130) or RAW.search(said) or not (is_refused or has_run):
        return f"status {process.returncode}: {said[:600]}"
    return None


def first_run(twinbed, base):
    """Its whole configuration, and the changes that can be made to that."""
    settings = BASES[base]
    scenario, settings = (twinbed.scenario(*settings), {}) if isinstance(settings, tuple) else (base, settings)
    if base == "firmware":
        guests.build(twinbed.folder, "keep zero")
    result = twinbed.run(scenario, settings, "--no-report")
    config = result.json["config"]
    return config, list(changes_to(config, components(result.folder / "result.json")))


@pytest.mark.parametrize("base", BASES)
def test_a_run_ends_in_good_order_at_the_ends_of_every_range(twinbed, base):
    config, changes = first_run(twinbed, base)
    chance = random.Random(base)
    cases = [chance.sample(changes, chance.choice([1, 3, 6])) for _ in guests.seeds(SAMPLE)]
    faults = [
        " ".join(f"{change.label}={change.value}" for change in case) + f": {fault}"
        for case in cases + [[change] for change in changes if EVERY]
        if (fault := fault_in(twinbed, changed(config, case)))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("pcie/dma", {"card.staging_rate": "1000 GB/s", "transfers": 20}),
        ("aocl/vadd", {"*.write_lead_rate": "1000 GB/s"}),
        ("vnx/mistakes/arp-miss", {"*.sockets": 1}),
    ],
)
def test_a_byte_a_picosecond_and_a_table_of_one_entry_work(twinbed, scenario, settings):
    assert twinbed.run(scenario, settings).status == "passed"


@pytest.mark.skipif(SANITIZED, reason="the declarations are the same in both builds")
def test_the_bases_reach_every_range(twinbed):
    reached = {change.label for base in BASES for change in first_run(twinbed, base)[1]}
    wanted = {f"{owner}.{name}" for owner in reference().keys() - NEED_PEERS for name, _ in ends(owner)}
    assert sorted(wanted - reached) == []
