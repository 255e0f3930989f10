"""twinbed sweep: its points, its goals, its limits, and what survives a kill."""

import itertools
import json
import os
import random
import shlex
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from explore_helpers import LOSSY, await_runs, column, journal, read_csv, refusal, start, sweep
from helpers import SANITIZED, TIMEOUT, payload_rate
from python_helpers import eventually, has_ended

DMA = ["pcie/dma", "--set", "transfers=20"]
ENDLESS = ["vnx/throughput", "--vary", "packets=10,1e11,20", "--set", "sim.fast_forward=off"]
quick_build = pytest.mark.skipif(SANITIZED, reason="many runs, and none of other code than the other tests reach")


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def test_an_exact_sweep_has_the_same_figures(twinbed):
    usual, exact = (sweep(twinbed, *DMA, "--vary", "size=64,4096", *mode) for mode in ([], ["--exact"]))
    assert column(exact, "dma.latency") == column(usual, "dma.latency")
    assert "--exact" in exact[0]["command"]


def test_every_row_is_the_single_run_whatever_the_order_or_the_jobs(twinbed):
    gaps, cables = ["--vary", "gap=0,50"], ["--vary", "link.length=1m,30m"]
    rows = sweep(twinbed, "vnx/rtt", *LOSSY, *gaps, *cables, "--seed", 7, "-j", 1, code=1)
    assert [(row["gap"], row["link.length"]) for row in rows] == list(itertools.product(["0", "50"], ["1", "30"]))
    assert sweep(twinbed, "vnx/rtt", *LOSSY, *gaps, *cables, "--seed", 7, "-j", 3, code=1) == rows
    turned = sweep(twinbed, "vnx/rtt", *LOSSY, "--vary", "link.length=30m,1m", *gaps, "--seed", 7, code=1)
    for row in rows:
        settings = {"packets": 200, "link.loss": 0.02, "gap": row["gap"], "link.length": row["link.length"] + "m"}
        single = twinbed.run("vnx/rtt", settings, "--seed", 7, code=1)
        (other,) = (one for one in turned if (one["gap"], one["link.length"]) == (row["gap"], row["link.length"]))
        assert row["status"] == other["status"] == single.status
        for metric in single.json["metrics"]:
            assert float(row[metric]) == float(other[metric]) == single[metric]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("size=64..256:64", [64, 128, 192, 256]),
        ("size=256..100:64", [256, 192, 128]),
        ("size=1, 4..6,0x10", [1, 4, 5, 6, 16]),
        ("size=512..4KiB:x2", [512, 1024, 2048, 4096]),
        ("size=1KiB..2KiB:512", [1024, 1536, 2048]),
        ("size=1..100:log5", [1, 3, 10, 32, 100]),
        ("host.memory_latency=500ns..1.5us:0.5us", [500e-9, 1e-6, 1.5e-6]),
        ("host.memory_latency=0.1..0.3us:0.1", [0.1e-6, 0.2e-6, 0.3e-6]),
    ],
)
def test_ranges(twinbed, values, expected):
    assert column(sweep(twinbed, *DMA, "--vary", values), values.split("=")[0], float) == expected


def test_samples_depend_on_the_seed_alone_and_stay_in_their_ranges(twinbed):
    ranges = [*DMA, "--vary", "size=1..1000000:log", "--vary", "op=read,write", "--samples", 12]
    rows = sweep(twinbed, *ranges)
    sizes = column(rows, "size", int)
    assert len({(row["size"], row["op"]) for row in rows}) == 12
    assert 1 <= min(sizes) < 1000 < max(sizes) <= 1e6
    assert set(column(rows, "op")) == {"read", "write"}
    assert sweep(twinbed, *ranges[:-1], 3, "-j", 1) == rows[:3]
    assert column(sweep(twinbed, *ranges[:-1], 3, "--seed", 2), "size", int) != sizes[:3]
    assert sorted(column(sweep(twinbed, *DMA, "--vary", "size=1..3", "--samples", 100), "size")) == ["1", "2", "3"]


@pytest.mark.parametrize(("seeds", "student"), [(2, 12.7062), (5, 2.77645), (6, 2.57058)])  # from the tables
def test_repeats_give_means_with_confidence_intervals(twinbed, seeds, student):
    (row,) = sweep(twinbed, "vnx/rtt", *LOSSY, "--repeat", seeds, "--seed", 11, "--column", "frames.dropped", code=1)
    runs = read_csv(twinbed.last / "runs.csv")
    assert column(runs, "seed", int) == list(range(11, 11 + seeds))
    single = twinbed.run("vnx/rtt", {"packets": 200, "link.loss": 0.02}, "--seed", 12, code=1)
    assert float(runs[1]["rtt.mean"]) == single["rtt.mean"]
    for name in "rtt.mean", "frames.dropped":
        values = column(runs, name, float)
        assert float(row[name]) == pytest.approx(statistics.mean(values), rel=1e-12)
        assert float(row[f"{name}.ci95"]) == pytest.approx(student * statistics.stdev(values) / seeds**0.5, rel=1e-5)
    assert float(row["rtt.mean.ci95"]) > 0


def test_the_front_holds_the_feasible_points_that_no_other_beats(twinbed):
    space = [*DMA, "--vary", "gen=1..4", "--vary", "lanes=1..16:x2", "--vary", "size=64,2048", "--samples", 20]
    sweep(twinbed, *space)
    goals = {"gen": 1, "lanes": 1, "gen * lanes": 1, "dma.latency": 1, "dma.bandwidth": -1, "size": -1}
    chance = random.Random(1)
    for _ in range(5):
        chosen, floor = chance.sample(sorted(goals), chance.randint(1, 3)), chance.randint(1, 12)
        options = [f"--{'minimize' if goals[goal] > 0 else 'maximize'}={goal}" for goal in chosen]
        twinbed.call("sweep", "--resume", twinbed.last, *options, "--require", f"dma.bandwidth > {floor} Gb/s")
        rows = read_csv(twinbed.last / "sweep.csv")
        feasible = [row for row in rows if float(row["dma.bandwidth"]) > floor * 1e9]
        costs = {row["point"]: [goals[goal] * float(row[goal]) for goal in chosen] for row in feasible}
        beaten = {p for p, a in costs.items() for b in costs.values() if a != b and all(map(float.__le__, b, a))}
        assert [row for row in rows if row["feasible"] == "1"] == feasible
        assert {row["point"] for row in rows if row["pareto"] == "1"} == set(costs) - beaten
    assert len(journal(twinbed.last)) == 20
    twinbed.call("sweep", twinbed.last, "--require", "dma.bandwidth > 1 Tb/s", code=1)


def test_goals_can_name_counters_findings_and_variables(twinbed):
    asked = ["--column", "link.drop_link_loss", "--column", "findings.link-loss"]
    asked += ["--require", "packets.received == $packets"]
    whole, lossy = sweep(twinbed, "vnx/rtt", "--set", "packets=200", "--vary", "link.loss=0,0.1", *asked, code=1)
    assert (whole["feasible"], whole["link.drop_link_loss"], whole["findings.link-loss"]) == ("1", "0", "0")
    assert lossy["feasible"] == "0"
    assert (
        int(lossy["link.drop_link_loss"])
        == int(lossy["findings.link-loss"])
        >= 200 - int(lossy["packets.received"])
        > 0
    )
    assert "has not kept" in refusal(twinbed, "sweep", twinbed.last, "--minimize", "link.a_to_b.bytes")


@quick_build
def test_a_search_finds_the_highest_rate_without_loss(twinbed):
    load = {"packets": 20000, "size": 1000, "cost": "400ns", "ring": 64}
    settings = [f"--set={key}={value}" for key, value in load.items()]
    (row,) = sweep(twinbed, "nic/rx", *settings, "--search", "rate=1Gb/s..100Gb/s", "--while", "frames.dropped == 0")
    assert row["limit"] == "found"
    assert float(row["rate"]) == pytest.approx((1000 + 20) * 8 / 400e-9, rel=0.03)  # what the consumer can take
    assert float(row["fails_at"]) - float(row["rate"]) == pytest.approx(0.1e9)
    for rate, loses in (row["rate"], False), (row["fails_at"], True):
        result = twinbed.run("nic/rx", {"rate": f"{rate} bit/s"}, *settings)
        assert (result.frames["dropped"] > 0) == loses
    assert len(read_csv(twinbed.last / "runs.csv")) <= 12


def test_a_search_goes_either_way_and_says_where_it_finds_no_limit(twinbed):
    search = [*DMA, "--search", "size=1..200", "--vary", "lanes=1,2,4"]
    rows = sweep(twinbed, *search, "--while", "size * lanes <= 300")
    assert [(row["limit"], row["size"], row["fails_at"]) for row in rows] == [
        ("beyond", "200", ""),
        ("found", "150", "151"),
        ("found", "75", "76"),
    ]
    rows = sweep(twinbed, *search[:-1], "lanes=1,4", "--while", "size * lanes > 300")
    assert [(row["limit"], row["size"], row["fails_at"]) for row in rows] == [("none", "", ""), ("found", "76", "75")]
    (row,) = sweep(twinbed, *DMA, "--search", "lanes=1..64:x2", code=1)
    assert (row["status"], row["lanes"]) == ("invalid", "")


def test_a_failed_point_keeps_its_row_and_says_why(twinbed):
    steps = [{"vnx.rtt": {"packets": 100}}, {"poll": {"register": "w0.traffic_generator_0_0.mode", "until": "$mode"}}]
    scenario = twinbed.scenario(steps, vars={"mode": 0}, expect=["rtt.mean < 1.2 us"])
    rows = sweep(twinbed, scenario, "--vary", "link.length=fast,1m,100m", "--vary", "mode=0,2", code=1)
    assert column(rows, "status") == ["invalid", "invalid", "passed", "stalled", "failed", "stalled"]
    assert "'fast' is not a number" in rows[0]["note"]
    assert "Nothing is left" in rows[3]["note"]
    assert "rtt.mean < 1.2 us" in rows[4]["note"]
    assert not rows[0]["rtt.mean"] and float(rows[4]["rtt.mean"]) > 1.2e-6


def test_a_point_that_takes_too_long_is_ended_and_can_be_retried(twinbed):
    rows = sweep(twinbed, "vnx/rtt", "--vary", "packets=3e5", "--timeout", "1ms", code=1)
    assert column(rows, "status") == ["timeout"]
    twinbed.call("sweep", twinbed.last, "--timeout", "10min", code=1)
    twinbed.call("sweep", twinbed.last, "--retry")
    assert column(read_csv(twinbed.last / "sweep.csv"), "packets.received") == ["300000"]


def test_a_point_that_takes_too_much_memory_is_ended(twinbed):
    steps = [{"buffer": {"name": "data", "card": "w0", "size": "$size", "fill": "random"}}]
    scenario = twinbed.scenario(steps, vars={"size": 64})
    rows = sweep(twinbed, scenario, "--vary", "size=250MiB,1KiB", "--memory", "200MiB", code=1)
    assert column(rows, "status") == ["out-of-memory", "passed"]


def test_a_sweep_that_is_killed_at_random_gives_the_same_table(twinbed):
    arguments = [*DMA, "--vary", "lanes=1,2,4", "--repeat", 2, "--search", "size=1..40", "--while", "size * lanes < 30"]
    sweep(twinbed, *arguments)
    whole, broken = twinbed.last, twinbed.folder / "broken"
    chance = random.Random(5)
    for attempt in range(6):
        done = len(journal(broken))
        process = start(twinbed, "sweep", *arguments, "--out", broken, "-j", chance.randint(1, 3))
        if attempt > 0:  # the first is killed while it sets up
            await_runs(broken, min(done + 1, len(journal(whole))))
        time.sleep(chance.uniform(0, 0.03))
        os.killpg(process.pid, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]))
        process.communicate(timeout=TIMEOUT)
        if attempt == 2:
            assert len(journal(broken)) < len(journal(whole))
            with (broken / "journal.jsonl").open("a") as file:
                file.write('{"run":3,"status":"pas')
    twinbed.call("sweep", "--resume", broken)
    assert sorted(journal(broken)) == sorted(journal(whole))
    assert {file.name for file in broken.iterdir()} == {file.name for file in whole.iterdir()}
    for name in "sweep.csv", "runs.csv", "table.json", "report.html":
        assert (broken / name).read_bytes() == (whole / name).read_bytes()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_run_outlives_the_sweep_and_its_folder_is_locked(twinbed, ending):
    out = twinbed.folder / "out"
    process = start(twinbed, "sweep", *ENDLESS, "--out", out, "-j", 2)
    try:
        await_runs(out, 2)
        (child,) = children_of(process)
        assert "another twinbed is at work" in twinbed.call("sweep", out, code=2).stderr
        process.send_signal(ending)
        _, errors = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    assert eventually(lambda: has_ended(child))
    if ending == signal.SIGINT:
        assert process.returncode == 130
        assert f"sweep --resume {out}" in errors
        assert column(read_csv(out / "sweep.csv"), "status") == ["passed", "pending", "passed"]


def test_a_run_that_is_killed_from_outside_gets_a_second_try(twinbed):
    out = twinbed.folder / "out"
    process = start(twinbed, "sweep", *ENDLESS, "--out", out, "-j", 2)
    try:
        await_runs(out, 2)
        killed = set()
        for _ in range(2):
            assert eventually(lambda: set(children_of(process)) - killed)
            killed.add(child := children_of(process)[0])
            os.kill(int(child), signal.SIGKILL)
        assert process.wait(TIMEOUT) == 1
    finally:
        process.kill()
    assert column(read_csv(out / "sweep.csv"), "status") == ["passed", "crashed", "passed"]


def test_earlier_results_are_kept_apart_from_other_ones(twinbed):
    scenario = twinbed.scenario([{"wait": "$time"}], vars={"time": "1 us"})
    first = ["sweep", scenario.name, "--vary", "time=1us,2us", "--out", "out"]
    twinbed.call(*first)
    table = (twinbed.folder / "out/sweep.csv").read_text()
    assert "holds another sweep" in refusal(twinbed, *first, "--set", "link.length=3m")
    assert "--resume" in refusal(twinbed, *first, "--minimize", "time")
    assert "are fixed" in refusal(twinbed, "sweep", "out", "--vary", "time=3us")
    subprocess.run([twinbed.binary, "sweep", "."], cwd=twinbed.folder / "out", check=True, capture_output=True)
    scenario.write_text(scenario.read_text().replace("1 us", "2 us"))
    assert f"{scenario.name} has changed" in refusal(twinbed, "sweep", "out")
    assert (twinbed.folder / "out/sweep.csv").read_text() == table
    twinbed.call(*first[:3], "time=5us", *first[4:], "--overwrite")
    assert journal(twinbed.folder / "out") == [0]
    plan = twinbed.folder / "out/sweep.json"
    plan.write_text(plan.read_text().replace('"format": 1', '"format": 2'))
    assert "later release" in refusal(twinbed, "sweep", "out")


def test_a_folder_of_format_1_resumes(twinbed):
    """Its one row has a value that no run gives, which shows that it is kept."""
    folder = twinbed.folder / "old"
    folder.mkdir()
    runs = {"scenario": "pcie/dma", "set": [{"key": "transfers", "value": "20"}], "sampled": False, "search": None}
    runs |= {"vary": [{"key": "size", "unit": "B", "values": ["64", "128"]}], "while": [], "repeat": 1, "seed": 1}
    question = {"minimize": [], "maximize": ["dma.latency"], "require": [], "columns": [], "plot": {}}
    plan = {"format": 1, "title": "Old", "description": "", "directory": "/gone", "question": question, "kept": []}
    plan |= {"timeout": "", "memory": "", "inputs": {}, "fingerprint": "0", "runs": {**runs, "exact": False}}
    (folder / "sweep.json").write_text(json.dumps(plan))
    line = {"run": 1, "status": "passed", "note": "", "metrics": {"dma.latency": {"value": 42, "unit": "s"}}}
    (folder / "journal.jsonl").write_text(json.dumps({**line, "numbers": {}, "details": {}}) + "\n")
    assert "Another release" in twinbed.call("sweep", folder).stderr
    new, old = read_csv(folder / "sweep.csv")
    assert (old["dma.latency"], old["pareto"], new["status"], new["pareto"]) == ("42", "1", "passed", "0")


def test_a_rows_command_reruns_it_and_its_text_stays_text(twinbed):
    names = ["=1+1", "it's `touch x`; ok", "@a,b"]
    steps = [{"nvme.fio": {"job": "[$status]\nfilename=/dev/nvme0n1\nsize=64k\nbs=$bs\ndirect=1"}}]
    scenario = twinbed.scenario(steps, "ssd-host", vars={"status": "a", "bs": "4k"})
    listed = ",".join(f'"{name}"' for name in names)
    rows = sweep(twinbed, scenario, "--vary", f"status={listed}", "--vary", "bs=4k..8k:x2")
    assert column(rows, "key:status")[::2] == ["'=1+1", names[1], "'@a,b"]
    assert column(rows, "bs")[:2] == ["4k", "8k"]
    assert f"status={names[1]}" in shlex.split(rows[3]["command"])
    subprocess.run(rows[3]["command"] + " --wave --out again", shell=True, cwd=twinbed.folder, check=True)
    result = json.loads((twinbed.folder / "again/result.json").read_text())
    assert result["metrics"]["iops"]["value"] == float(rows[3]["iops"])
    assert (twinbed.folder / "again/wave.vcd").exists() and not (twinbed.folder / "x").exists()
    assert rows[0]["command"] + " --wave" in twinbed.said.stdout


def test_a_scenario_holds_its_own_study(twinbed):
    study = {"title": "Mine", "set": {"transfers": 20}, "vary": {"size": [64, 128], "op": "read,write"}}
    file = twinbed.folder / "mine.yaml"
    file.write_text(json.dumps({"twinbed": 1, "extends": "pcie/dma", "sweep": {**study, "maximize": "size"}}))
    twinbed.call("check", file)
    assert column(sweep(twinbed, file), "pareto") == ["0", "0", "1", "1"]
    table = json.loads(twinbed.call("sweep", file, "--set", "op=write", "--json").stdout)
    assert (table["title"], table["status"], table["settings"]["transfers"]) == ("Mine", "passed", "20")
    assert [row["size"] for row in table["rows"]] == [64, 128]
    assert "size" not in sweep(twinbed, file, "--vary", "transfers=5")[0]
    file.write_text(json.dumps({"twinbed": 1, "extends": "pcie/dma", "sweep": {**study, "maximize": "dma.bandwith"}}))
    assert "did you mean 'dma.bandwidth'" in refusal(twinbed, "check", file)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "nothing to vary"),
        ("--vary size", "KEY=VALUES"),
        ("--vary sise=1,2", "did you mean 'size'"),
        ("--vary seed=1,2", "--vary sim.seed"),
        ("--vary size=1 --wave", "the command of a row"),
        ("--vary size=1,,2", "a value is missing"),
        ("--vary size=1..x", "no range"),
        ("--vary size=1..9:0", "other than 0"),
        ("--vary size=0..9:x2", "above 0"),
        ("--vary size=1KiB..2us:1", "unit"),
        ("--vary host.memory_latency=1ns..9ns", "needs a step"),
        ("--vary size=1 --vary size=2", "twice"),
        ("--vary size=1 --set size=2", "also set"),
        ("--vary host.memory_latency=1ns --vary h*.memory_latency=2ns", "would override"),
        ("--vary size=1..1000 --vary mps=1..1000 --vary gen=1..1000", "1,000,000,000 points"),
        ("--vary size=1..1e15", "1,000,000,000,000,000 points"),
        ("--vary size=1..1000 --repeat 2000", "2,000,000 runs"),
        ("--vary size=1..9 --samples 1e9", "1,000,000,000 points"),
        ("--vary size=1 --repeat 0", "from 1"),
        ("--vary size=1 --require dma.latency<1GHz", "same kind of unit"),
        ("--vary op=read --minimize op", "not numbers"),
        ("--vary size=1 --while size>0", "--search"),
        ("--vary size=1 --timeout soon", "10min"),
        ("--vary size=1 --memory 4", "4GiB"),
        ("--vary size=1 --resume", "no sweep to resume"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(twinbed, options, words):
    assert words in refusal(twinbed, "sweep", *DMA, *options.split())


@quick_build
class TestStudies:
    """Each teaches what docs/exploring.md says."""

    def test_throughput_follows_the_line_from_256_bytes(self, twinbed):
        for row in sweep(twinbed, "vnx/throughput", "--set", "packets=5000"):
            share = float(row["throughput.payload"]) / payload_rate(int(row["payload"]))
            slow = {("2021", "64"), ("2021", "128"), ("2021", "192"), ("2025", "128")}
            assert share < 0.98 if (row["revision"], row["payload"]) in slow else share == pytest.approx(1, abs=0.005)

    def test_three_queues_and_four_lanes_lose_nothing(self, twinbed):
        assert [(row["queues"], row["lanes"]) for row in sweep(twinbed, "nic/rx") if row["pareto"] == "1"] == [
            ("3", "4")
        ]

    def test_direct_reads_scale_with_the_pairs_and_bounced_ones_do_not(self, twinbed):
        one, four, eight = (row for row in sweep(twinbed, "nvme/pcopybw") if row["size"] == str(16 << 20))
        assert float(eight["read.direct.bandwidth"]) > 7.9 * float(one["read.direct.bandwidth"])
        assert float(eight["read.bounce.bandwidth"]) < 1.1 * float(four["read.bounce.bandwidth"])

    def test_a_faster_accelerator_soon_stops_paying(self, twinbed):
        times = {row["qvanilla_timed.macs_per_cycle"]: float(row["time"]) for row in sweep(twinbed, "mcu/infer")}
        assert times["0.25"] > 1.8 * times["4"] and times["64"] > 0.94 * times["4"]

    def test_unrolling_and_the_clock_are_worth_the_same_until_the_memory_limits(self, twinbed):
        for row in sweep(twinbed, "aocl/vadd"):
            pipeline = 12 * min(int(row["unroll"]), 16) * float(row["fmax"])
            assert float(row["kernel.bandwidth"]) == pytest.approx(min(pipeline, 21.4e9), rel=0.01)
