"""Each defect of the original server has a scenario, a finding and a symptom, and stays away where it should."""

import re

import frames as f
import pytest
from helpers import ROOT

NAMES = sorted(path.stem for path in (ROOT / "scenarios/gpu/defects").glob("*.yaml"))

# The run's status, the jobs completed, the other defects that it shows, and words of the finding.
DEFECTS = {
    1: ("passed", 1, {12}, ["136", "1496", "3960"]),
    2: ("stalled", 0, set(), ["Queue 3 has counted 20", "80"]),
    3: ("stalled", 0, set(), ["7 of B", "timeout"]),
    4: ("stalled", 0, set(), ["past the 80"]),
    5: ("passed", 2, {12}, ["overwrote"]),
    6: ("stalled", 1, {12}, ["semaphore 0"]),
    7: ("stalled", 0, set(), ["12", "40"]),
    8: ("stalled", 0, set(), ["READY", "FREE"]),
    9: ("stalled", 0, {4}, ["chunk_id 4294967295", "outside"]),
    10: ("stalled", 0, {12}, ["completion"]),
    11: ("stalled", 0, {10, 12}, ["4096"]),
    12: ("passed", 1, set(), ["logs a line"]),
    13: ("stalled", 0, {9}, ["26625", "dialect"]),
}
# What the repaired server can only explain.
EXPLAINED = {3: ("job-timeout", "7 of B"), 13: ("malformed-request", "other dialect")}


def number(code):
    return int(re.match(r"d(\d+)-", code)[1])


def defects(result):
    return {number(code) for code in result.codes if re.match(r"d\d+-", code)}


def original(twinbed, *options, code=0, server=None, **client):
    steps = [{"matmul.server": {"version": "original", **(server or {})}}]
    steps += [{"matmul.client": {"timeout": "0 s", **client}}]
    return twinbed.play(steps, {}, *options, platform="gpu-server", code=code)


def test_each_defect_has_one_scenario():
    assert sorted(map(number, NAMES)) == list(DEFECTS)


@pytest.mark.parametrize("name", NAMES)
def test_the_original_shows_the_defect(twinbed, name):
    status, completed, others, words = DEFECTS[number(name)]
    result = twinbed.run(f"gpu/defects/{name}", code=0 if status == "passed" else 1)
    assert result.status == status
    assert defects(result) == {number(name), *others}
    assert all(word in result.finding(name)["message"] for word in words)
    assert result["jobs.completed"] == completed
    assert result["result.correct"] == (number(name) == 12)
    assert result.frames["dropped"] == 0


@pytest.mark.parametrize("name", NAMES)
def test_the_repaired_server_serves_or_explains_the_same_traffic(twinbed, name):
    result = twinbed.run(f"gpu/defects/{name}", {"server": "repaired"})
    assert not defects(result)
    if number(name) in EXPLAINED:
        code, words = EXPLAINED[number(name)]
        assert words in result.finding(code)["message"]
    else:
        assert result["result.correct"] == 1


@pytest.mark.parametrize(
    ("server", "client"),
    [
        ({}, {"n": 181, "pad": "on"}),  # D1: every chunk is full
        ({"queues": 4}, {"flows": 1}),  # D2: one flow has one queue
        ({"queues": 1}, {"flows": 4}),
        ({}, {"reorder": 1}),  # D3 and D4: the order does not change the count
        ({"queues": 4}, {"jobs": 4, "new_ports": "on"}),  # D6: each job has a queue that was not used
        ({"stale_total": 40}, {}),  # D7: the stale total happens to be right
        ({"window": "10 us", "record_time": "500 us"}, {"rate": "1 Gb/s"}),  # D8: 1,024 semaphores are enough
        ({"copy_round": "8 us"}, {"n": 600}),  # D10: 1,000 chunks
        ({"copy_round": "8 us", "queues": 4}, {"n": 600}),
        ({"dialect": "v1"}, {"dialect": "v1"}),  # D13
    ],
    ids=str,
)
def test_the_original_is_right_where_no_defect_applies(twinbed, server, client):
    result = original(twinbed, server=server, **client)
    assert result["result.correct"] == 1
    assert defects(result) <= {12}


def test_the_cpu_path_has_none_of_the_senders_defects(twinbed):
    result = original(twinbed, server={"send": "cpu", "pacing": "0 s"}, n=660)
    assert result["result.correct"] == 1
    assert not defects(result)


def test_a_loss_leaks_into_the_next_job(twinbed):
    result = original(twinbed, withhold=47, jobs=2, timeout="10 ms")
    assert result["jobs.completed"] == 0
    assert all(words in result.finding("d3-lost-packet")["message"] for words in ("7 of B", "next job"))


def test_traffic_piles_up_and_is_lost_while_the_kernel_is_stopped(twinbed):
    server = {"send": "cpu", "ring": 128}  # the reply takes 40 ms, and each job has 80 packets
    result = original(twinbed, server=server, jobs=3, interval="10 ms", timeout="100 ms")
    assert "piled up" in result.finding("d5-ring-unread")["message"]
    assert result.counters["nic.rx_out_of_buffer"] == pytest.approx(2 * 80 - 128, abs=16)  # it posts 32 at a time


@pytest.mark.parametrize(("n", "reused"), [(607, False), (608, True)])
def test_send_buffers_are_reused_from_608(twinbed, n, reused):
    result = original(twinbed, "--pcap", server={"copy_round": "8 us"}, n=n, check="off", timeout="10 ms")
    sent = [reply.chunk for reply in f.replies(result)]
    assert len(sent) == -(-n * n // f.CHUNK)
    assert (10 in defects(result)) == (len(set(sent)) < len(sent)) == reused


def test_the_send_ring_holds_a_reply_of_1214(twinbed):
    assert 11 not in defects(original(twinbed, server={"copy_round": "1 us"}, n=1214, check="off", timeout="10 ms"))


def test_each_packet_that_the_gpu_sent_is_logged(twinbed):
    assert original(twinbed).finding("d12-log-per-packet")["count"] == 40
