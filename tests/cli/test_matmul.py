"""The matrix service with its own client: products, losses and times. TWINBED_SEEDS sets how many seeds are tried."""

import os
import random

import frames as f
import pytest
from pytest import approx

SEEDS = range(max(8, int(os.environ.get("TWINBED_SEEDS", "8"))))
PARTS = ("request", "backlog", "window", "copy", "signal", "stop", "setup", "sgemm", "reply")


def matmul(twinbed, *options, code=0, **settings):
    return twinbed.run("gpu/matmul", {"n": 120, **settings}, *options, code=code)


def service(twinbed, server, client, *options, code=0, **keys):
    steps = [{"matmul.server": server}, {"matmul.client": client}]
    return twinbed.play(steps, {}, *options, platform="gpu-server", code=code, **keys)


def assert_right(result, jobs=1):
    assert (result["jobs.completed"], result["result.correct"]) == (jobs, 1)
    assert result.codes <= {"rough-estimate"}


def chunks(n):
    return -(-n * n // f.CHUNK)


@pytest.mark.parametrize("n", [1, 18, 19, 64, 120, 608])
def test_the_repaired_server_is_right(twinbed, n):
    result = matmul(twinbed, n=n)
    assert_right(result)
    assert (result.counters["nic.rx_packets"], result.counters["nic.tx_packets"]) == (2 * chunks(n), chunks(n))


@pytest.mark.parametrize("send", ["gpu", "cpu"])
@pytest.mark.parametrize("dialect", ["v2", "v1"])
@pytest.mark.parametrize("queues", [1, 2, 3, 4])
def test_it_is_right_over_several_flows_and_jobs(twinbed, queues, dialect, send):
    n = random.Random(f"{queues} {dialect} {send}").randint(40, 150)
    mischief = {"reorder": 0.5, "duplicate": 0.3}
    result = matmul(twinbed, n=n, queues=queues, dialect=dialect, send=send, flows=16, jobs=3, **mischief)
    assert_right(result, 3)
    assert all(result.counters[f"nic.rx{queue}_packets"] for queue in range(queues))
    assert result.counters["server.duplicates"] == result.counters["nic.rx_packets"] - 3 * 2 * chunks(n) > 0


@pytest.mark.parametrize("interval", ["1 us", "300 us", "1.1 ms", "5 ms"])
@pytest.mark.parametrize(("flows", "new_ports"), [(1, "off"), (4, "off"), (1, "on")])
def test_it_is_right_for_jobs_at_an_interval(twinbed, interval, flows, new_ports):
    client = {"n": 64, "jobs": 5, "interval": interval, "flows": flows, "new_ports": new_ports}
    assert_right(service(twinbed, {"queues": 4}, client), 5)


@pytest.mark.parametrize(("withhold", "missing"), [(0, "0 of A"), (39, "39 of A"), (47, "7 of B")])
def test_it_names_a_withheld_chunk_and_serves_the_next_job(twinbed, withhold, missing):
    result = matmul(twinbed, withhold=withhold, jobs=2, code=1)
    assert result.status == "failed"
    assert f" {missing}," in result.finding("job-timeout")["message"]
    assert result["jobs.completed"] == 1
    assert result.codes - {"rough-estimate"} == {"job-timeout", "no-reply"}


def test_it_names_the_chunks_that_a_cut_cable_lost(twinbed):
    cut = {"at": "500 us", "for": "100 us", "target": "link", "loss": 1}
    result = service(twinbed, {}, {"rate": "1 Gb/s"}, faults=[cut])
    lost = result.dropped("link-loss")
    assert lost in (8, 9)  # a packet takes 12.2 us
    message = result.finding("job-timeout")["message"]
    runs = [run.split("..") for run in message.replace(",", " ").split() if ".." in run]
    assert sum(int(last) - int(first) + 1 for first, last in runs) == lost


@pytest.mark.parametrize("n", [1, 18, 19, 59, 60, 61, 64, 120, 180])
def test_the_original_is_right_only_up_to_18_and_at_multiples_of_60(twinbed, n):
    right = n <= 18 or n % 60 == 0
    result = matmul(twinbed, server="original", n=n, code=0 if right else 1)
    assert (result["jobs.completed"], result["result.correct"]) == (1, right)
    assert ("d1-chunk-misplaced" in result.codes) == ("wrong-product" in result.codes) == (not right)


def test_a_loss_stalls_the_original_at_once(twinbed):
    result = matmul(twinbed, server="original", loss=0.05, code=1)
    assert result.status == "stalled"
    assert result.json["simulated_time_s"] < 3e-3
    counted = 80 - result.dropped("link-loss")
    message = result.finding("stall")["message"]
    for words in ("client waits", "'server'", "semaphores", "receive kernel", f"counted {counted} ", "exactly 80"):
        assert words in message
    assert "d3-lost-packet" in result.codes


def test_requests_and_the_reply_take_their_time_on_the_wire(twinbed):
    result = matmul(twinbed, n=600, copy_round="1us", compute="off")
    assert result["server.time.request"] == approx(0.244e-3, rel=0.005)
    assert 0.122e-3 < result["server.time.reply"] < 0.122e-3 + 20e-6
    assert result["server.time.copy"] == approx(4e-6, rel=0.01)  # 2,000 packets are four rounds of 512


@pytest.mark.parametrize("queues", [1, 2, 4])
def test_queues_share_the_rounds_of_copying(twinbed, queues):
    result = matmul(twinbed, n=600, queues=queues, flows=4, copy_round="100us", compute="off")
    assert result["server.time.copy"] == approx(400e-6 / queues, rel=0.01)


@pytest.mark.parametrize("window", [100e-6, 1e-3, 5e-3])
def test_the_original_waits_for_one_more_window(twinbed, window):
    repaired, original = (matmul(twinbed, server=name, window=f"{window}s") for name in ("repaired", "original"))
    assert window - 50e-6 < repaired["server.time.window"] < window  # the job comes as the first window begins
    assert repaired["server.time.stop"] == repaired["server.time.setup"] == 0
    assert original["server.time.stop"] == approx(window, abs=10e-6)
    assert original["job.time"] - repaired["job.time"] == approx(window + 0.3e-3, abs=20e-6)


def test_a_batch_limit_ends_the_window_early(twinbed):
    assert matmul(twinbed, batch=80)["server.time.window"] < 2e-6


@pytest.mark.parametrize("server", ["repaired", "original"])
def test_the_cpu_sends_a_chunk_each_millisecond_in_order(twinbed, server):
    result = matmul(twinbed, "--pcap", server=server, send="cpu", queues=2)
    assert [reply.chunk for reply in f.replies(result)] == list(range(40))
    assert f.gaps(f.recorded(result, f.NIC_MAC)) == approx([1e6] * 39, rel=0.002)
    assert result["server.time.reply"] == approx(39e-3, rel=0.005)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"server": "original"},
        {"send": "cpu"},
        {"jobs": 3, "queues": 4, "flows": 4},
        {"jobs": 4, "interval": "50us"},
    ],
)
def test_the_parts_add_up_to_what_the_client_sees(twinbed, settings):
    result = matmul(twinbed, **settings)
    assert sum(result[f"server.time.{part}"] for part in PARTS) == approx(result["server.time"], rel=1e-9)
    assert 0 < result["job.time"] - result["server.time"] < 2e-6  # the cable and the NIC, both ways


def test_the_timing_is_the_same_without_computing(twinbed):
    assert matmul(twinbed, compute="off")["job.time"] == matmul(twinbed)["job.time"]


def random_settings(rng):
    pick = rng.choice
    return {
        "n": rng.randint(1, 200),
        "jobs": rng.randint(1, 3),
        "queues": rng.randint(1, 4),
        "flows": pick([1, 1, 3, 8]),
        "send": pick(["gpu", "gpu", "cpu"]),
        "gpu": pick(["a100-pcie", "v100-pcie", "h100-pcie"]),
        "reorder": pick([0, 0.3]),
        "duplicate": pick([0, 0, 0.1]),
        "window": pick(["1ms", "10us"]),
        "batch": pick([0, 0, 7]),
        "pacing": pick(["1ms", "0s"]),
        "gen": rng.randint(1, 4),
        "lanes": pick([4, 16]),
        "switch.acs": pick(["on", "off"]),
        "host.cores": pick([1, 2, 8]),
        "nic.port_buffer": pick(["32KiB", "256KiB"]),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_random_settings_are_right_and_the_same_in_both_modes(twinbed, seed):
    settings = random_settings(random.Random(seed))
    default, exact = (matmul(twinbed, "--seed", seed, *mode, **settings) for mode in ([], ["--exact"]))
    assert_right(default, settings["jobs"])
    assert default.repeatable == exact.repeatable


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_go_wrong_in_the_same_way(twinbed, seed):
    rng = random.Random(seed)
    settings = random_settings(rng) | {"server": rng.choice(["original", "original", "repaired"]), "pause": "off"}
    settings |= {"loss": rng.choice([0, 0, 0.02]), "interval": rng.choice(["0s", "20us", "1.5ms"])}
    default, exact = (matmul(twinbed, "--seed", seed, *mode, code=(0, 1), **settings) for mode in ([], ["--exact"]))
    assert default.repeatable == exact.repeatable


@pytest.mark.parametrize("seed", range(int(os.environ.get("TWINBED_SEEDS", "24"))))
def test_duplicates_that_trail_a_job_never_spoil_the_next(twinbed, seed):
    """Slow senders and short windows put the end of a batch between a job's duplicates and the next job's chunks."""
    pick = random.Random(seed).choice
    server = {"queues": pick([1, 3]), "window": pick(["1 ms", "10 us"]), "batch": pick([0, 1]), "threads": 4}
    client = {
        "n": pick([1, 18, 19, 27]),
        "jobs": 5,
        "flows": 4,
        "duplicate": pick([0.5, 1]),
        "reorder": pick([0, 1]),
        "interval": pick(["0 s", "1 us", "990 us"]),
        "rate": pick(["100 Gb/s", "100 Mb/s", "10 Mb/s"]),
    }
    steps = [{"matmul.server": server}, {"matmul.client": client}]
    assert twinbed.play(steps, {}, "--seed", seed, platform="gpu-server")["result.correct"] == 1


def test_a_block_that_cannot_keep_up_costs_the_repaired_server_time_and_no_packet(twinbed):
    steps = [{"matmul.server": {"ring": 512, "copy_round": "200 us"}}, {"matmul.client": {"n": 600}}]
    result = twinbed.play(steps, platform="gpu-server")
    assert result["result.correct"] == 1
    assert result.frames["dropped"] == 0
    assert result.counters["nic.tx_pause_ctrl_phy"] > 0


def test_time_behind_earlier_batches_is_no_part_of_the_window(twinbed):
    result = twinbed.run("gpu/matmul", {"n": 600, "window": "100 us", "copy_round": "2 ms"})
    assert result["server.time.window"] == approx(100e-6)
    assert result["server.time.backlog"] > 2e-3


def test_replies_after_a_lost_job_are_credited_to_their_own(twinbed):
    result = twinbed.run("gpu/matmul", {"n": 120, "jobs": 4, "interval": "200 ms", "withhold": 7}, code=1)
    assert result.codes - {"rough-estimate"} == {"job-timeout", "no-reply"}
    assert result.finding("no-reply")["message"].startswith("Job 1 ")
    assert result["jobs.completed"] == 3
    assert result["job.time"] < 2e-3
