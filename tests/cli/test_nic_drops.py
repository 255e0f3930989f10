"""What the NIC drops under load, under which counter, and what the run names as the bottleneck."""

import struct

import frames as f
import pytest
from pytest import approx

CAUSES = ("out_of_buffer", "discards", "overwritten", "other")
GEN3_X8 = {"gen": 3, "lanes": 8}
FULL_RATE = 100e9 / (8 * (1504 + 20))  # frames of the default size in a second


def rx(twinbed, *options, packets=4000, **settings):
    """Runs nic/rx. Each frame that was offered must be delivered, or dropped for one cause."""
    result = twinbed.run("nic/rx", {"packets": packets, **settings}, *options)
    assert result["offered.packets"] == packets
    assert result["delivered.packets"] + sum(result[f"drops.{cause}"] for cause in CAUSES) == packets
    assert result["drops.out_of_buffer"] == result.counters["nic.rx_out_of_buffer"]
    assert result["drops.discards"] == result.counters["nic.rx_discards_phy"]
    return result


def causes(result):
    return {cause for cause in CAUSES if result[f"drops.{cause}"]}


def bottleneck(result):
    return "{where}.{resource}".format(**result.json["bottleneck"])


def gen3_x8_rate(size):
    """57.88 Gb/s are left for TLPs. Each costs 24 B and holds up to 256, and each frame has a completion of 64 B."""
    frame = size - 4
    return 57.88e9 / (8 * (frame + 24 * -(-frame // 256) + 88))


@pytest.mark.parametrize("consumer", ["cpu", "gpu"])
@pytest.mark.parametrize("size", [64, 1504])
def test_gen4_carries_the_line_rate(twinbed, consumer, size):
    result = rx(twinbed, size=size, consumer=consumer, **({"cost": "5ns"} if consumer == "cpu" else {}))
    assert not causes(result)
    assert result["delivered.packet_rate"] == approx(100e9 / (8 * (size + 20)), rel=0.002)
    assert bottleneck(result) == "link.a_to_b"


@pytest.mark.parametrize(("size", "packets"), [(1504, 8000), (1504, 1500), (64, 4000)])
def test_a_slow_thread_runs_out_of_buffers(twinbed, size, packets):
    result = rx(twinbed, size=size, packets=packets, cost="500ns")
    assert causes(result) == {"out_of_buffer"}
    assert result.codes == {"out-of-buffer"}
    assert bottleneck(result) == "host.core0"
    read_meanwhile = packets * 8 * (size + 20) / 100e9 / 500e-9
    assert result["delivered.packets"] == approx(1024 + read_meanwhile, abs=64)  # two bursts


@pytest.mark.parametrize(
    "settings",
    [
        {"copy_round": "200us", "ring": 8192, "packets": 20000},
        {"ring": 1024},
        {"ring": 4096, "size": 64, "packets": 9000},
    ],
    ids=["slow-copy", "long-window", "long-window-64B"],
)
def test_a_slow_gpu_block_runs_out_of_buffers(twinbed, settings):
    result = rx(twinbed, consumer="gpu", **settings)
    assert causes(result) == {"out_of_buffer"}
    assert result.json["bottleneck"]["where"] in ("gpu", "nic"), "the block or its ring is at fault"


@pytest.mark.parametrize(
    ("size", "packets", "settings"),
    [(1504, 4000, {}), (1504, 600, {}), (1504, 2000, {"consumer": "gpu"}), (64, 10000, {"cost": "5ns"})],
)
def test_gen3_x8_fills_the_port_buffer(twinbed, size, packets, settings):
    result = rx(twinbed, size=size, packets=packets, **GEN3_X8, **settings)
    assert causes(result) == {"discards"}
    assert result.codes == {"port-buffer-full"}
    assert bottleneck(result) == "nic_slot.up"
    assert result["delivered.packet_rate"] == approx(gen3_x8_rate(size), rel=0.02)
    written_meanwhile = packets * 8 * (size + 20) / 100e9 * gen3_x8_rate(size)
    assert result["delivered.packets"] == approx(256 * 1024 / size + written_meanwhile, rel=0.02)
    assert result.counters["nic.rx_buffer_passed_thres_phy"] in (1, 2)  # the rising level is a sawtooth


def test_gen3_x8_carries_half_the_line_rate(twinbed):
    result = rx(twinbed, rate="50Gb/s", **GEN3_X8)
    assert not causes(result)
    assert result["delivered.rate"] == approx(50e9, rel=0.002)
    assert result.counters["nic.rx_buffer_passed_thres_phy"] == 0


@pytest.mark.parametrize(
    ("queues", "flows", "cores", "readers"), [(4, 4, 8, 4), (4, 1, 8, 1), (1, 4, 8, 1), (2, 4, 8, 2), (4, 4, 2, 2)]
)
def test_queues_help_only_with_flows_and_cores(twinbed, queues, flows, cores, readers):
    settings = {"queues": queues, "flows": flows, "host.cores": cores}
    result = rx(twinbed, packets=8000, ring=128, cost="400ns", **settings)
    assert result["delivered.packets"] == approx(8000 * min(1, readers / 400e-9 / FULL_RATE), abs=4 * 128)
    assert causes(result) == (set() if readers == 4 else {"out_of_buffer"})
    assert result.json["bottleneck"]["where"] == ("link" if readers == 4 else "host")


def test_pause_frames_make_a_slow_slot_lossless(twinbed):
    result = rx(twinbed, "--pcap", packets=2000, pause="on", **GEN3_X8)
    assert not causes(result)
    assert result["delivered.packet_rate"] == approx(gen3_x8_rate(1504), rel=0.02)
    pauses, data = f.recorded(result, f.NIC_MAC), f.recorded(result, f.TESTER_MAC)
    assert len(pauses) == result.counters["nic.tx_pause_ctrl_phy"] == result.counters["tester.rx_pause_ctrl_phy"] > 2
    to = bytes.fromhex("0180c2000001")
    stop, go = (f.ethernet(struct.pack(">HH", 1, quanta), f.MAC_CONTROL, to, f.NIC_MAC) for quanta in (65535, 0))
    assert [pause.data for pause in pauses] == [f.padded(stop), f.padded(go)] * (len(pauses) // 2)
    spans = [(first.ns, second.ns) for first, second in zip(pauses[::2], pauses[1::2], strict=True)]
    assert not [frame.ns for frame in data for begin, end in spans if begin + 200 < frame.ns < end]
    paused = sum(end - begin for begin, end in spans) / 1000
    assert result.counters["nic.tx_global_pause_duration"] == approx(paused, abs=1.5)


def test_a_sender_with_pause_off_does_not_wait(twinbed):
    result = rx(twinbed, pause="on", **GEN3_X8, **{"tester.pause": "off"})
    assert result.counters["nic.tx_pause_ctrl_phy"] > 0
    assert result["offered.rate"] == approx(100e9)
    assert causes(result) == {"discards"}
    assert "did not heed" in result.finding("port-buffer-full")["message"]


def test_a_switch_neither_heeds_nor_forwards_a_pause(twinbed):
    models = {"host": "host", "nic": "nic", "tester": "ethernet.tester", "switch": "ethernet.switch"}
    links = {
        "slot": {"between": ["host.port0", "nic.pcie"], **GEN3_X8},
        "near": {"between": ["tester.port", "switch.port0"]},
        "far": {"between": ["switch.port1", "nic.port"]},
    }
    platform = {"components": {name: {"model": model} for name, model in models.items()}, "links": links}
    result = twinbed.play(["nic.receive", {"traffic.send": {"packets": 2000}}], platform=platform)
    assert result.codes == {"pause-ignored", "port-buffer-full"}
    assert result.counters["tester.rx_pause_ctrl_phy"] == 0
    assert result["delivered.packets"] + result["drops.discards"] == 2000


@pytest.mark.parametrize(
    ("settings", "expected", "pauses"),
    [
        ({"pause": "on"}, {"out_of_buffer"}, False),
        ({"pause": "on", "when_empty": "wait"}, set(), True),
        ({"pause": "off", "when_empty": "wait"}, {"discards"}, False),
        ({"pause": "on", "when_empty": "wait", "nic.delay_drop": "1us"}, {"out_of_buffer"}, False),
    ],
)
def test_an_empty_ring_pauses_the_port_only_with_delay_drop(twinbed, settings, expected, pauses):
    result = rx(twinbed, cost="500ns", **settings)
    assert causes(result) == expected
    assert (result.counters["nic.tx_pause_ctrl_phy"] > 0) == pauses
    assert bottleneck(result) == "host.core0"


def test_a_long_pause_is_renewed_before_it_ends(twinbed):
    result = rx(twinbed, packets=400, ring=64, cost="100us", when_empty="wait", pause="on")  # 3.2 ms for a burst
    assert not causes(result)
    assert result.counters["nic.tx_global_pause_duration"] > 10 * 336


@pytest.mark.parametrize("settings", [{"cost": "500ns"}, {"consumer": "gpu"}])
def test_a_cyclic_ring_loses_frames_that_no_counter_shows(twinbed, settings):
    result = rx(twinbed, when_empty="overwrite", ring=1024, **settings)
    assert causes(result) == {"overwritten"}
    assert result.codes == {"ring-overwritten"}
    assert result.counters["nic.rx_packets"] == 4000
    assert result.finding("ring-overwritten")["count"] == result["drops.overwritten"]


def test_a_cyclic_ring_with_a_fast_consumer_loses_nothing(twinbed):
    assert not rx(twinbed, when_empty="overwrite", ring=256).codes


@pytest.mark.parametrize(
    ("size", "mtu", "oversize"), [(1518, 1500, 0), (1523, 1500, 50), (9018, 1500, 50), (9018, 9000, 0)]
)
def test_the_mtu_limits_a_frame(twinbed, size, mtu, oversize):
    result = rx(twinbed, packets=50, size=size, **{"nic.mtu": mtu})
    assert result.counters["nic.rx_oversize_pkts_phy"] == result["drops.other"] == oversize


def test_bit_errors_are_counted_as_bad_crcs(twinbed):
    result = rx(twinbed, **{"link.bit_error_rate": 1e-5})
    assert causes(result) == {"other"}
    assert result.counters["nic.rx_crc_errors_phy"] == result["drops.other"]
    assert result["drops.other"] == approx(4000 * (1 - (1 - 1e-5) ** (8 * 1504)), abs=80)  # four sigma


@pytest.mark.parametrize(
    ("settings", "where"),
    [({"switch.peer_write": "5GB/s"}, "switch"), ({"switch.acs": "on", "host.peer_write": "5GB/s"}, "host")],
)
def test_a_peer_limit_holds_writes_to_the_gpu(twinbed, settings, where):
    result = rx(twinbed, consumer="gpu", **settings)
    assert causes(result) == {"discards"}
    assert result["delivered.packet_rate"] == approx(5e9 / (1500 + 64), rel=0.01)
    assert bottleneck(result) == f"{where}.peer_writes"
    assert not causes(rx(twinbed, consumer="cpu", **settings))


@pytest.mark.parametrize(
    ("setting", "words"),
    [("gpu.bar1=256MiB", ["512 MiB", "BAR1", "gpu.bar1"]), ("switch.peer_write=0B/s", ["switch.peer_write", "route"])],
)
def test_a_ring_that_the_nic_cannot_reach_is_refused(twinbed, setting, words):
    message = twinbed.call("run", "nic/rx", "--set", "consumer=gpu", "--set", setting, code=2).stderr
    assert all(word in message for word in words)


def test_more_blocks_than_sms_are_explained(twinbed):
    settings = ["consumer=gpu", "queues=16", "ring=64", "packets=100", "gpu.sms=8"]
    process = twinbed.call("run", "nic/rx", *(f"--set={setting}" for setting in settings), code=(1, 2))
    assert "SMs" in process.stdout + process.stderr


def test_a_run_that_is_too_short_to_fill_the_ring_says_so(twinbed):
    """512 threads in 100 us are 5.12 million frames a second, and the line brings 8.2."""
    result = rx(twinbed, consumer="gpu", copy_round="100 us")
    assert result.frames["dropped"] == 0
    assert "5.12 M/s" in result.finding("consumer-behind")["message"]
    assert not rx(twinbed, consumer="gpu", copy_round="60 us").codes
