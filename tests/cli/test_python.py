"""The Python package, as far as it needs the standard library alone: runs, served platforms and stand-ins."""

import concurrent.futures
import json
import os
import pickle
import random
import signal
import subprocess
import sys
import threading

import pytest
from helpers import LATENCY
from python_helpers import DEADLINE, eventually, has_ended, taken_port, variables
from twinbed import ConnectionLost, InputError, Refused, Result, RunFailed, Stalled, connect, current, run, serve
from twinbed.xclbin import stand_in, write_stand_in

GENERATOR = "traffic_generator_1_0"


@pytest.fixture(scope="module")
def shared():
    with serve("alveo-pair") as twin:
        yield twin


@pytest.fixture
def twin():
    with serve("alveo-pair", settle="1ms") as twin:
        twin.patience = 0.05
        yield twin


def send(card, packets):
    card.write(f"{GENERATOR}.number_packets", packets)
    card.write(f"{GENERATOR}.number_beats", 1)
    card.write(f"{GENERATOR}.CTRL.AP_START", 1)


def test_run_gives_what_the_command_line_does(twinbed):
    result = run("vnx/rtt", {"link.length": "30m"}, packets=200, seed=5)
    expected = twinbed.run("vnx/rtt", {"packets": 200, "link.length": "30m"}, "--seed", 5)
    assert result.metrics == {name: metric["value"] for name, metric in expected.json["metrics"].items()}
    assert (result["packets.received"], result.units["rtt.mean"]) == (200, "s")
    assert result.counters == expected.counters
    assert Result(expected.folder).metrics == result.metrics
    with pytest.raises(InputError, match=r"did you mean 'rtt\.mean'"):
        result["rtt.maen"]
    assert (result.folder / "rtt.csv").read_text() == (expected.folder / "rtt.csv").read_text()


def test_files_last_as_long_as_their_result_unless_a_folder_is_named(tmp_path):
    temporary = run("vnx/rtt", packets=1).folder
    kept = run("vnx/rtt", packets=1, out=tmp_path / "kept", pcap=True).folder
    assert not temporary.exists()
    assert (kept / "link.pcap").exists()
    with pytest.raises(InputError, match="--overwrite"):
        run("vnx/rtt", packets=1, out=tmp_path / "kept")


def test_a_run_that_does_not_pass_raises(twinbed):
    with pytest.raises(InputError, match="did you mean 'vnx/rtt'"):
        run("vnx/rt")
    with pytest.raises(RunFailed, match="expected last == 2, but that is 0 == 2"):
        run(twinbed.scenario([{"read": {"register": f"w0.{GENERATOR}.mode", "as": "last"}}], expect=["last == 2"]))
    stalling = twinbed.scenario([{"poll": {"register": f"w0.{GENERATOR}.mode", "until": 1}}])
    with pytest.raises(Stalled, match=f"w0.{GENERATOR}.mode") as caught:
        run(stalling)
    assert caught.value.result.status == run(stalling, check=False).status == "stalled"
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.findings) == (Stalled, str(caught.value), caught.value.findings)


def test_says_what_is_missing(monkeypatch):
    monkeypatch.setenv("TWINBED", "/no/such/program")
    monkeypatch.delenv("TWINBED_SERVER", raising=False)
    with pytest.raises(InputError, match="TWINBED names /no/such/program"):
        run("vnx/rtt")
    with pytest.raises(InputError, match="start it with `twinbed python`"):
        current()


def test_registers_by_name(shared):
    card = shared["w0"]
    assert card.read("networklayer_1.mac_address") == card.peek("networklayer_1.mac_address") == 0x000A35029DE5
    assert card.read(f"{GENERATOR}.CTRL.AP_IDLE") == 1
    card.write("networklayer_1.udp_myPort_offset[3]", 777)
    assert [card.read(f"networklayer_1.udp_myPort_offset[{index}]") for index in (2, 3, 4)] == [0, 777, 0]
    base = card.description.kernel("networklayer_1").base
    assert card.read_registers(base + 0x920 + 3 * 8, 4) == (777).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("mode", 0, "write kernel.register"),
        ("cmac_2.mode", 0, "no kernel of w0 'cmac_2'"),
        (f"{GENERATOR}.mod", 0, "did you mean 'mode'"),
        (f"{GENERATOR}.CTRL.AP_STRT", 0, "did you mean 'AP_START'"),
        (f"{GENERATOR}.CTRL.AP_START", 2, "does not fit"),
        (f"{GENERATOR}.mode", -1, "does not fit"),
        ("networklayer_1.udp_myPort_offset[16]", 0, "the last index is 15"),
    ],
)
def test_bad_register(shared, name, value, message):
    with pytest.raises(InputError, match=message):
        shared["w0"].write(name, value)


def test_a_buffer_larger_than_one_message(shared):
    card = shared["w1"]
    data = random.Random(1).randbytes((16 << 20) + 4099)
    address = card.allocate(len(data), bank=2)
    card.write_buffer(address, data)
    card.read_buffer(address, copy := bytearray(len(data)))
    assert copy == data
    card.free(address)
    with pytest.raises(Refused):
        card.read_buffer(address, bytearray(4))
    assert card.read(f"{GENERATOR}.CTRL.AP_IDLE") == 1


def test_threads_share_a_connection(shared):
    def exercise(index):
        name = f"networklayer_0.udp_theirIP_offset[{index}]"
        return [shared["w0"].write(name, index << 16 | n) or shared["w0"].read(name) for n in range(100)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(exercise, range(4))) == [[index << 16 | n for n in range(100)] for index in range(4)]


def test_waiting_moves_simulated_time(shared):
    before = shared.now
    shared.wait(2.5)
    assert shared.now - before == pytest.approx(2.5)
    assert not shared["w0"].wait_until(f"{GENERATOR}.mode", 1, timeout=0.035)
    assert shared.now - before == pytest.approx(2.535, abs=1e-4)


def test_a_wait_outlasts_a_silence_that_will_end(twin):
    twin["w0"].write(f"{GENERATOR}.mode", LATENCY)
    send(twin["w0"], 1)
    assert twin["w0"].wait_until(f"{GENERATOR}.CTRL.AP_IDLE", 1)
    assert twin.now == pytest.approx(0.5, abs=0.02)  # the generator gives up on its reply


def test_a_stall_raises_with_its_cause(twin):
    send(twin["w0"], 10)
    with pytest.raises(Stalled, match=f"waits for {GENERATOR}.in_traffic_packets to be at least 10") as caught:
        twin["w1"].wait_until(f"{GENERATOR}.in_traffic_packets", 10, at_least=True)
    stall, cause = caught.value.findings
    assert (stall.code, stall.where, cause.where, cause.count) == ("stall", "w1", "w0.networklayer_1", 10)
    assert twin.stop().findings == [cause]


def test_a_real_peer_gets_longer():
    with serve("alveo-host", {"listen": "127.0.0.12:0"}) as twin:
        twin.patience = 0.02
        with pytest.raises(Stalled, match=r"nothing has happened in the twin for 0\.2 s"):
            twin["w0"].wait_until("networklayer_0.udp_in_packets", 1)
        assert twin.messages[0].startswith("bridge: UDP on 127.0.0.12:")


def test_pulls_a_cable_and_traces(twin):
    link = "cmac_1.stat_rx_status.link"
    assert twin["w0"].wait_until(link, 1)
    with twin.trace(wave=True, pcap=True) as files:
        twin["w0"].write("networklayer_1.arp_discovery", 1)
    assert {file.suffix for file in files} >= {".vcd", ".pcap"}
    assert next(file for file in files if file.suffix == ".pcap").stat().st_size > 256 * 60
    assert twin.counters()["w1.cmac_1.rx_packets"] >= 256
    twin.unplug()
    assert twin["w1"].wait_until(link, 0)
    twin.plug()
    assert twin["w1"].wait_until(link, 1, timeout=float("inf"))
    with pytest.raises(Refused, match="lnk"):
        twin.unplug("lnk")


def test_ctrl_c_cancels_a_wait_and_keeps_the_buffers():
    with serve("alveo-pair", time="paced") as twin:
        address = twin["w0"].allocate(4)
        twin["w0"].write_buffer(address, b"kept")
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
            twin.wait(DEADLINE)
        assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
        assert twin.now < DEADLINE
        twin["w0"].read_buffer(address, data := bytearray(4))
        assert data == b"kept"


def test_stopping(twin):
    with connect(twin.address) as other:
        result = twin.stop()
        assert (result.status, twin.stop()) == ("passed", result)
        with pytest.raises(ConnectionLost, match=twin.address):
            other.findings()
    with pytest.raises(ConnectionLost, match="has been closed"):
        twin.findings()


def test_a_platform_that_cannot_start():
    with pytest.raises(InputError, match="did you mean 'alveo-pair'"):
        serve("alveo-par")
    listener, port = taken_port()
    with listener, pytest.raises(InputError, match=str(port)):
        serve("alveo-pair", listen=f"127.0.0.1:{port}")


def test_a_drive_has_registers_but_is_no_card():
    with serve("ssd-host") as twin:
        assert twin["ssd"].description.kernels
        assert twin.cards == []


def test_a_remote_card_is_a_card(twin):
    with serve("alveo-pair", {"w0.remote": twin.address, "w1.remote": twin.address}) as relay:
        assert [card.name for card in relay.cards] == ["w0", "w1"]
        relay["w1"].write(f"{GENERATOR}.dest_id", 9)
    assert twin["w1"].read(f"{GENERATOR}.dest_id") == 9


@pytest.mark.parametrize("saved", [b"open sesame\n", b"\xef\xbb\xbfopen sesame\r\n"], ids=["unix", "windows"])
def test_token(tmp_path, saved):
    (tmp_path / "token").write_bytes(saved)
    with serve("alveo-pair", token_file=tmp_path / "token") as twin:
        connect(twin.address, "open sesame").close()
        with pytest.raises(ConnectionLost, match="token"):
            connect(twin.address, "open barley")


def test_a_platform_outlives_its_thread_but_not_its_program(tmp_path):
    script = f"""
import concurrent.futures, os, signal, sys, time, twinbed
with concurrent.futures.ThreadPoolExecutor() as pool:
    twin = pool.submit(twinbed.serve, "alveo-pair", out={str(tmp_path)!r}).result()
time.sleep(0.05)
print(twin._process._child.pid, twin.findings(), "numpy" in sys.modules, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    done = subprocess.run([sys.executable, "-c", script], env=variables(), capture_output=True, timeout=DEADLINE)
    pid, findings, has_numpy = done.stdout.split()
    assert (findings, has_numpy) == (b"[]", b"False")
    assert eventually(lambda: has_ended(int(pid)))
    assert json.loads((tmp_path / "result.json").read_text())["status"] == "interrupted"


def test_a_stand_in_replaces_nothing_but_a_stand_in(shared, tmp_path):
    card = shared["w0"].description
    ours, real, link = tmp_path / "new/ours.xclbin", tmp_path / "real.xclbin", tmp_path / "link.xclbin"
    write_stand_in(card, ours)
    write_stand_in(card, ours)
    assert os.listdir(ours.parent) == [ours.name]
    contents = stand_in(card).replace(b"twinbed stand-in", b"xilinx_u280_xdma")
    real.write_bytes(contents)
    link.symlink_to("nowhere")
    for path in (real, link, tmp_path):
        with pytest.raises(InputError, match="is no stand-in"):
            write_stand_in(card, path)
    assert real.read_bytes() == contents
