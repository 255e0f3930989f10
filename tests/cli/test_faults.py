"""Faults at a rate, reordering, a switch that heeds PAUSE, and random schedules of faults on the pipeline.

TWINBED_SEEDS=1000 plays that many schedules.
"""

import itertools
import os
import random

import frames as f
import pytest
from helpers import CONNECT, NEAR, PRODUCER, SANITIZED, start, until_idle, wait

RARE_SEEDS = [703, 768]  # a narrowed PCIe link lets frames queue behind PAUSE, past the server's timeout
SEEDS = sorted({*range(int(os.environ.get("TWINBED_SEEDS", 3 if SANITIZED else 12))), *RARE_SEEDS})
EVERY_US = [CONNECT, start(NEAR, PRODUCER, packets=20_000, gap=299), until_idle(NEAR), wait()]


def test_faults_at_a_rate_are_a_poisson_process_of_the_seed(twinbed):
    flaps = {"at": "1 ms", "every": "20 us", "for": "10 us", "until": "19 ms", "target": "link", "up": "off"}
    scenario = twinbed.scenario(EVERY_US, faults=[flaps])
    first, again, other = (twinbed.run(scenario, None, "--seed", seed) for seed in (1, 1, 2))
    # The link is down unless no fault has begun in the last 10 us, for which the chance is e^-0.5.
    for result in first, other:
        assert result.dropped("link-down") == pytest.approx(18_000 * (1 - 0.6065), rel=0.1)
        assert result.finding("link-down")["time_s"] > 1e-3
    assert first.repeatable == again.repeatable
    assert first.dropped("link-down") != other.dropped("link-down")

    unrelated = {"every": "1 ms", "for": "1 us", "until": "19 ms", "target": "w0_slot", "lanes": 8}
    assert twinbed.play(EVERY_US, faults=[unrelated, flaps]).dropped("link-down") == first.dropped("link-down")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "has no time"),
        ({"every": "1 ms", "for": "1 us"}, "'until'"),
        ({"every": "1 ms", "until": "1 s"}, "'for'"),
        ({"at": "1 ms", "until": "1 s"}, "write 'for'"),
        ({"every": "0 s", "for": "1 us", "until": "1 s"}, "more than 0"),
        ({"every": "1 ps", "for": "1 us", "until": "1000 s"}, "100,000"),
        ({"at": "2 s", "every": "1 ms", "for": "1 us", "until": "1 s"}, "later"),
    ],
)
def test_a_rate_that_makes_no_sense_is_refused(twinbed, keys, words):
    scenario = twinbed.scenario([wait()], faults=[{"target": "link", "up": "off", **keys}])
    assert words in twinbed.call("check", scenario, code=2).stderr


def test_a_link_that_reorders_delays_some_frames_and_loses_none(twinbed):
    steps = [CONNECT, {"set": {"link.reorder": 0.1, "link.reorder_delay": "2.5 us"}}]
    scenario = twinbed.scenario([*steps, start(NEAR, PRODUCER, packets=2000, gap=299), until_idle(NEAR), wait()])
    result = twinbed.run(scenario, None, "--pcap")
    records = [record for record in f.recorded(result, link="link") if len(record.data) == 106]
    ids = [int.from_bytes(record.data[42:47], "little") for record in records]
    assert sorted(ids) == list(range(2000))
    assert any(earlier > later for earlier, later in itertools.pairwise(ids))
    delays = [record.ns - 1000 * number for number, record in zip(ids, records, strict=True)]
    late = [delay - min(delays) for delay in delays if delay > min(delays) + 100]
    assert len(late) == result.finding("reordered")["count"] == pytest.approx(200, abs=50)
    assert all(delay == pytest.approx(2500, abs=30) for delay in late)
    assert twinbed.run(scenario, None, "--exact").repeatable == result.repeatable


@pytest.mark.parametrize("pause", ["on", "off"])
def test_a_switch_that_heeds_pause_holds_what_a_slow_nic_would_lose(twinbed, pause):
    steps = [{"nic.receive": {"ring": 8192}}, {"traffic.send": {"packets": 3000}}, wait("5 ms")]
    result = twinbed.play(steps, {"network.pause": pause}, platform="testbed")
    assert (result["delivered.packets"] == 3000) == (pause == "on")
    assert ("pause-ignored" in result.codes) == (pause == "off")


@pytest.mark.parametrize(("packets", "backlog"), [(1500, False), (4500, True)])
def test_a_wait_of_a_millisecond_behind_pause_is_named(twinbed, packets, backlog):
    """Frames of 1,500 B come at 100 Gb/s, and four lanes of gen3 carry over 16 and under 31.5 of them."""
    steps = [{"nic.receive": {"ring": 8192}}, {"traffic.send": {"packets": packets}}, wait("5 ms")]
    assert ("pause-backlog" in twinbed.play(steps, platform="testbed").codes) == backlog


def test_heeding_pause_changes_no_time_while_none_comes(twinbed):
    settings = {"packets": 2000, "switch.mode": "store-and-forward"}
    plain, heeding = (twinbed.run("vnx/rtt-switch", {**settings, "switch.pause": on}) for on in ("off", "on"))
    assert heeding.samples() == plain.samples()


def random_fault(rng, loaded):
    cable = rng.choice(["w0_link", "w1_link", "link"])
    slot = rng.choice(["uplink", "nic_slot", "gpu_slot", "ssd_slot", "fpga_slot", "w0_slot"])
    changes = [
        (cable, {"loss": rng.choice([0.001, 0.02, 1])}),
        (cable, {"bit_error_rate": rng.choice([1e-7, 1e-5, 1e-3])}),
        (cable, {"reorder": rng.choice([0.01, 0.5]), "reorder_delay": f"{rng.choice([1, 50, 3000, 9000])} us"}),
        (cable, {"up": "off"}),
        (slot, {"lanes": rng.choice([1, 2]), "gen": rng.randint(1, 3)}),
        ("gpu", {"clock": f"{rng.choice([20, 210, 700])} MHz"}),
        ("ssd", {rng.choice(["read_errors", "write_errors"]): rng.choice([0.05, 1])}),
        ("ssd", {"slow_die": rng.randrange(4), "slowdown": rng.choice([2, 20])}),
    ]
    if not loaded:  # the driver takes 30 s to notice, for which the load would go on
        changes.append(("ssd", {"failed": "on"}))
    target, change = rng.choice(changes)
    when = rng.choice(
        [
            {"at": f"{rng.randrange(8000)} us"},
            {"at": f"{rng.randrange(1000)} us", "for": f"{rng.randint(1, 5000)} us"},
            {"every": f"{rng.randint(100, 3000)} us", "for": f"{rng.randint(1, 500)} us", "until": "50 ms"},
        ]
    )
    return {"target": target, **change, **when}


CAUSES = {"link-loss", "link-down", "bad-fcs", "arp-miss", "media-error", "command-timeout", "drive-removed"}
CAUSES |= {"address-forgotten", "reordered", "switch-overflow", "port-buffer-full", "out-of-buffer", "pause-backlog"}


@pytest.mark.parametrize("seed", SEEDS)
def test_under_random_faults_a_job_is_right_or_its_loss_is_explained(twinbed, seed):
    rng = random.Random(seed)
    loaded = rng.random() < 0.3
    variables = {"n": rng.choice([8, 50, 128]), "jobs": rng.randint(1, 4), "background": "on" if loaded else "off"}
    faults = [random_fault(rng, loaded) for _ in range(rng.randint(1, 4))]
    scenario = twinbed.folder / "faulty.yaml"
    scenario.write_text(str({"twinbed": 1, "extends": "testbed/pipeline", "vars": variables, "faults": faults}))
    result = twinbed.run(scenario, None, "--seed", seed, code=(0, 1))

    assert not result.codes & {"aborted", "stall", "time-limit", "frames-unaccounted"}
    if "wrong-result" in result.codes:
        # Only a chunk that comes after the server's timeout of 2 ms can go into another job.
        held_back = any(fault.get("reorder_delay") in ("3000 us", "9000 us") for fault in faults)
        narrowed = any(fault["target"] in ("uplink", "nic_slot") for fault in faults)
        assert (held_back and "reordered" in result.codes) or (loaded and narrowed and "pause-backlog" in result.codes)
        assert (result.status, result["result.correct"]) == ("failed", 0)
        return
    lost = result.finding("job-lost")["count"] if "job-lost" in result.codes else 0
    assert result["jobs.completed"] + lost == variables["jobs"]
    assert (result.status == "passed") == (lost == 0) == (result["result.correct"] == 1)
    assert lost == 0 or result.codes & CAUSES
    if seed % 4 == 0:
        assert twinbed.run(scenario, None, "--seed", seed, "--exact", code=(0, 1)).repeatable == result.repeatable
