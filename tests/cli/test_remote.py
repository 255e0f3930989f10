"""Remote cards and shadows, with a second twinbed in the card's place, and their recordings."""

import contextlib
import json
import signal
import socket
import threading
import time

import peers as p
import pytest
from helpers import CONNECT, NEAR, PRODUCER, SANITIZED, START, expect, read, start, until_idle, wait, write
from peers import serving

FEW = {"packets": 3000}


def remote(server, *cards):
    return {f"{card}.remote": server.address for card in cards or ("w0", "w1")}


def test_round_trips_take_the_same_cycles_on_remote_cards(twinbed, revision):
    settings = {**FEW, "revision": revision}
    local = twinbed.run("vnx/rtt", settings)
    with serving(twinbed, "vnx/rtt", settings) as server:
        far = twinbed.run("vnx/rtt", settings | remote(server), "--record")
        served = server.interrupt()
    assert far.samples() == local.samples()
    assert far.json["metrics"] == local.json["metrics"]
    assert far.json["simulated_time_s"] == local.json["simulated_time_s"]
    assert served.counters["link.a_to_b.frames"] == local.counters["link.a_to_b.frames"]
    assert far.json["bridges"] == [{"where": card, "kind": "remote", "time": "lockstep"} for card in ("w0", "w1")]
    assert not far.codes

    offline = p.replay(twinbed, far)
    assert offline.repeatable == far.repeatable and offline.samples() == far.samples()


@pytest.mark.parametrize("scenario", ["vnx/transfer", "vnx/driver-sequence", "vnx/rtt-switch"])
def test_other_scenarios_drive_remote_cards_too(twinbed, scenario):
    settings = FEW if "rtt" in scenario else {}
    with serving(twinbed, scenario, settings) as server:
        far = twinbed.run(scenario, settings | {"w*.remote": server.address})
    assert far.json["metrics"] == twinbed.run(scenario, settings).json["metrics"]


def test_one_line_of_yaml_replaces_a_card_on_a_paced_server(twinbed):
    with serving(twinbed, "alveo-pair", {"clock": "292 MHz"}, "--time", "paced") as server:
        cards = {"w0": {"remote": server.address}, "w1": {"model": "remote", "address": server.address}}
        platform = {"extends": "alveo-pair", "components": cards}
        result = twinbed.play([{"vnx.rtt": FEW}], None, "--record", platform=platform)
    assert result["packets.received"] == FEW["packets"]
    assert "292" in result.finding("remote-differs")["message"]
    assert result.json["bridges"][0]["time"] == "paced"
    assert result.json["host"]["bridges"][0]["lag_s"] > 0
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_a_remote_wait_lets_parallel_steps_go_on(twinbed):
    endless = start(NEAR, PRODUCER, packets=0, gap=1000)
    steps = [CONNECT, endless, {"parallel": [until_idle(NEAR), [wait("1 ms"), write(NEAR, reset_fsm=1)]]}]
    steps.append(read(f"{NEAR}.out_traffic_packets", "sent"))
    with serving(twinbed) as server:
        assert twinbed.play(steps, remote(server))["sent"] == pytest.approx(300_000 / 1001, abs=3)


def test_a_remote_stall_ends_the_run_with_its_cause(twinbed):
    with serving(twinbed, "vnx/transfer") as server:
        result = twinbed.play([{"vnx.transfer": {"arp": "off"}}], remote(server), code=1)
    assert result.status == "stalled"
    assert "w1.krnl_s2mm_1" in result.finding("stall")["message"]
    assert result.finding("arp-miss")["where"] == "w0.networklayer_1"


def test_a_stall_is_reported_through_a_twin_that_serves_remote_cards(twinbed):
    with serving(twinbed) as far, serving(twinbed, "alveo-pair", remote(far)) as near:
        assert p.Client(near).poll("w0.cmac_1.version", 0).status == p.STALLED


def test_the_clients_of_a_twin_get_signs_of_life_while_its_shadow_is_silent(twinbed):
    with serving(twinbed) as card, failing_after(card, 1, b"") as address:
        settings = {"w0.shadow": address, "w0_shadow.timeout": "2 s"}
        with serving(twinbed, "alveo-pair", settings) as server:
            client = p.Client(server)
            assert client.read("w0.cmac_1.version") == 0x0301
    assert client.signs_of_life > 0


@pytest.mark.parametrize("role", ["remote", "shadow"])
def test_ctrl_c_ends_a_wait_with_partial_results_that_replay(twinbed, role):
    with serving(twinbed, "vnx/throughput") as server:
        out = twinbed.folder / "cut"
        command = [
            twinbed.binary,
            "run",
            "vnx/throughput",
            *p.sets({"packets": 10**12, f"w*.{role}": server.address}),
            "--record",
        ]
        with p.subprocess.Popen([*command, "--out", out], stdout=p.subprocess.PIPE) as run:
            watcher = p.Client(server)
            while watcher.command("counters")["counters"]["link.a_to_b.frames"] < (1000 if role == "remote" else 1):
                assert run.poll() is None
            time.sleep(0.1)
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=p.PATIENCE)
        assert run.returncode == 130
    result = p.Result(out, run)
    assert "packets.sent" in result.json["metrics"] and (role == "shadow" or result["packets.sent"] > 0)
    assert p.replay(twinbed, result).repeatable == result.repeatable


@contextlib.contextmanager
def failing_after(server, requests, misdeed, again=b""):
    """Passes some requests on to a server. Then it sends the misdeed, or with none hangs up, and `again` for ever."""

    def relay():
        with listener.accept()[0] as peer, contextlib.suppress(OSError):
            behind = p.Client(server, greet=False)
            peer.sendall(p.GREETING)
            behind.socket.sendall(p.take(peer, len(p.GREETING)))
            for _ in range(requests):
                header = p.take(peer, p.REQUEST.size)
                behind.socket.sendall(header + p.take(peer, p.REQUEST.unpack(header)[0]))
                *fields, body = behind.reply()
                peer.sendall(p.REPLY.pack(len(body), *fields) + body)
            if misdeed is not None:
                peer.sendall(misdeed)
                while again:
                    peer.sendall(again)
                    time.sleep(0.02)
                while peer.recv(4096):
                    pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(p.PATIENCE)
        thread = threading.Thread(target=relay)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        thread.join()


FAULTS = {
    "connect": None,  # closed, or reset
    "silent for 2 s": b"",
    "does not have": bytes([255]) * 32,
    "0 bytes, where 4": p.REPLY.pack(0, p.OK, 0, 0, 0),
    "a time that cannot be": p.REPLY.pack(4, p.OK, 2**64 - 1, 2**63, 0) + bytes(4),
}
ONE_CARD = {"components": {"w0": {"model": "alveo", "design": "vnx-benchmark"}}}
TWO_READS = [read("w0.cmac_1.version", "first"), read("w0.cmac_1.version", "second")]


@pytest.mark.parametrize("words", FAULTS)
def test_a_server_that_fails_is_named_and_what_was_measured_is_kept(twinbed, words):
    with serving(twinbed) as server, failing_after(server, 2, FAULTS[words]) as address:
        settings = {"w0.remote": address, "w0.timeout": "2 s"}
        result = twinbed.play(TWO_READS, settings, "--record", platform=ONE_CARD, code=1)
    message = result.finding("peer-failed")["message"]
    assert address in message and words in message
    assert list(result.json["metrics"]) == ["first"]
    assert p.replay(twinbed, result).repeatable == result.repeatable


@pytest.mark.skipif(SANITIZED, reason="its short timeout needs a server that answers hello quickly")
@pytest.mark.parametrize("words", ["signs of life", "slow"])
def test_a_server_cannot_keep_a_request_open_for_ever(twinbed, words):
    message = b"1" if words == "slow" else p.REPLY.pack(0, p.WORKING, 0, 0, 0)
    with serving(twinbed) as server, failing_after(server, 2, b"", again=message) as address:
        result = twinbed.play(TWO_READS, {"w0.remote": address, "w0.timeout": "0.3 s"}, platform=ONE_CARD, code=1)
    assert words in result.finding("peer-failed")["message"]


def test_what_cannot_be_connected_is_refused_before_the_run(twinbed):
    def refusal(settings):
        return twinbed.call("run", "vnx/rtt", *p.sets(settings), code=2).stderr

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "cannot be reached" in refusal({"w*.remote": f"127.0.0.1:{unheard.getsockname()[1]}"})
    with serving(twinbed, "vnx/transfer") as server:
        assert "w1.interface" in refusal(remote(server, "w1"))
        assert "no card 'u280'" in refusal(remote(server) | {"w0.device": "u280"})
        assert "vnx-benchmark" in refusal(remote(server))
        assert "no kernel" in refusal({"w0.shadow": server.address})
    with serving(twinbed) as server:
        assert "revision" in refusal({"w0.shadow": server.address})
    assert "no bridge" in twinbed.call("run", "vnx/rtt", "--record", code=2).stderr


def test_a_token_file_lies_beside_its_scenario_and_is_not_recorded(twinbed):
    folder = twinbed.folder / "lab"
    folder.mkdir()
    (folder / "token").write_text("open sesame\n")
    with serving(twinbed, "alveo-pair", None, "--token-file", "lab/token") as server:
        card = {"model": "remote", "address": server.address, "token_file": "token"}
        scenario = twinbed.scenario(TWO_READS, {"components": {"w0": card}}).rename(folder / "reads.yaml")
        result = twinbed.run(scenario, None, "--record")
        assert "token" in twinbed.call("run", scenario, "--set", "w0.token_file=", code=2).stderr
    assert not any(b"sesame" in file.read_bytes() for file in result.folder.iterdir())


def test_a_shadow_that_is_the_same_twin_differs_nowhere(twinbed):
    with serving(twinbed, "vnx/rtt") as server:
        other = p.Client(server)
        other.call(p.ALLOCATE, count=1 << 20)  # so that the card's buffer is not where the twin's is
        result = twinbed.run("vnx/rtt", {**FEW, "w*.shadow": server.address}, "--record")
    assert result.counters["w0_shadow.compared"] > 5
    assert not result.codes
    assert result.samples() == twinbed.run("vnx/rtt", FEW).samples()
    assert p.replay(twinbed, result).repeatable == result.repeatable


def test_a_shadow_names_the_registers_waits_and_buffers_that_differ(twinbed):
    with serving(twinbed, "vnx/transfer", {"link.loss": 0.02}) as server:
        result = twinbed.run("vnx/transfer", {"w*.shadow": server.address})
    assert result["data.match"] == 1
    rows = (result.folder / "w1_shadow.csv").read_text()
    for words in "w1.networklayer_1.app_in_bytes", "140800 (0x22600)", "w1.krnl_s2mm_1.CTRL.AP_IDLE", "bytes differ":
        assert words in rows and words in result.stdout
    assert "shadow-differs" in result.codes


def test_the_twin_goes_on_without_a_shadow_that_has_died(twinbed):
    with serving(twinbed) as server, failing_after(server, 2, None) as address:
        result = twinbed.play(TWO_READS, {"w0.shadow": address}, platform=ONE_CARD, code=1)
    assert result["second"] == 0x0301
    assert address in result.finding("peer-failed")["message"]


@pytest.fixture
def recorded(twinbed):
    with serving(twinbed) as server:
        steps = [write(NEAR, dest_id=3), expect(f"{NEAR}.dest_id", 3), write(NEAR, CTRL=START)]
        return twinbed.play(steps, remote(server), "--record")


def test_a_replay_notices_a_run_that_asks_for_something_else(twinbed, recorded):
    changed = recorded.json
    changed["config"]["steps"][0] = write(NEAR, dest_id=2)
    (recorded.folder / "result.json").write_text(json.dumps(changed))
    assert "w0" in p.replay(twinbed, recorded, code=1).finding("replay-differs")["message"]


def test_a_damaged_recording_is_refused(twinbed, recorded):
    file = recorded.folder / "bridges.rec"
    whole = file.read_bytes()
    assert "own recording" in twinbed.call("replay", file, "--out", recorded.folder, "--overwrite", code=2).stderr
    cases = [(whole[:-1], "cut short"), (whole[:50], "cut short"), (b"", "no recording")]
    for data, words in [*cases, (whole.replace(b"recording 1", b"recording 2"), "later release")]:
        file.write_bytes(data)
        assert words in twinbed.call("replay", recorded.folder, code=2).stderr
