"""Writes the first inputs of each fuzz target, and the words of its language, into FOLDER/TARGET."""

import json
import re
import struct
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/cli"), str(ROOT / "tools")]

import frames as net  # noqa: E402
import guests  # noqa: E402
from tflite_network import Network  # noqa: E402
from tflite_writer import encode  # noqa: E402

YAML = sorted([*ROOT.glob("scenarios/**/*.yaml"), *ROOT.glob("platforms/**/*.yaml")])
FIRST_KERNEL = 0x180_0000


def quantities():
    text = "".join(path.read_text() for path in YAML)
    yield from set(re.findall(r": (-?\d[^,}\n#]{0,20})", text))
    yield from set(re.findall(r"- (.* [<>=]=? .*)", text.replace("$", "")))
    yield from ["-(a + 1e-3 s) / 2 != x * 5%", "1 µs..1ms:x2", '64..1KiB:64,"a,b",[1,2]', "1..1e6:log10", "0.1..0.3"]
    yield from ["0x1_00", "192.168.0.5", "00:0a:35:02:9d:05", "6d:5a" * 20]


def scenarios():
    yield from (path.read_bytes() for path in YAML)
    yield "twinbed: 1\nextends: a\nset: {w0.preset: b}\ftwinbed: 1\nplatform: gpu-host\ftwinbed: 1\nextends: p3700\n"
    yield "twinbed: 1\nvars: {a: &a {x: $b}, b: {by: c, 1: $(c)x, else: *a}, c: 1, d: {<<: *a}}\nplatform: ssd-host\n"
    yield "twinbed: 1\nplatform: alveo-switch\nset: {w0.remote: a, w0.interface: b, w1.shadow: c}\n"
    yield "twinbed: 1\nscenario: pcie/dma\nfitted: {size: 1 KiB}\n".encode("utf-16")


def tables():
    for options in [
        "rw=randrw bssplit=4k/50:8k/ rwmixread=70 percentage_random=50 ioengine=libaio direct=1 iodepth=8",
        "rw=write:4k bsrange=4k-16k offset=10% offset_increment=1m numjobs=2 fsync=2 end_fsync=1 verify=md5",
        "rw=randread random_distribution=zipf:1.2 nrfiles=3 file_service_type=random runtime=1s time_based",
        "rw=randtrimwrite random_distribution=zoned:60/10:40/90 io_size=(2*$pagesize)^2 loops=2 rate=1m,2m",
        "rw=read:-8k filename=/dev/nvme0n1:x filesize=1m number_ios=7 cpus_allowed=0-3 percentile_list=50:99.9",
        "rw=randwrite:8 random_distribution=pareto:0.2 ba=512 ioengine=libcufile direct=1 gpu_dev_ids=0:1",
    ]:
        yield "f[global]\nsize=1m\n[one]\n" + options.replace(" ", "\n") + "\n[two]\nstonewall\nwait_for=one\n"
    trace = "fio version 2 iolog\nx add\nx open\nx write 0 4096\nx wait 20 0\nx read 512 512\nx sync\nx close\n"
    yield f"f[job]\ninclude a\fread_iolog=b\nreplay_skip=trim\nreplay_time_scale=50\nreplay_redirect=y\n\f{trace}"
    yield "ffio version 3 iolog\n0 x add\n5 x trim 0 4096\n"
    yield "cA title\nSize (KiB);Op;Copy bandwidth (GB/s);Who\n16;h2d;3,91;Ann\n1.024;h2d;1 011,85;Ann\nMean;;2\n"
    yield 'c# size,dma.latency,iops,remark\n[B],[µs],k\n0x40,1.5e0,n/a,"a ""b""\nc"\n128,2 ms,3,90\n'
    yield b"c" + "Metric\tValue\tUnit\tseed\nrtt.cycles.min\t305\t\t1\nlatency\t1,054\tusec\t2\n".encode("utf-16")


def frames():
    card = {"source": "192.168.0.10", "to": "192.168.0.5"}
    chunk = bytes(2) + struct.pack(">4I", 0, 0, 1, 4) + bytes(16)
    kinds = [
        net.ethernet(net.arp(1, net.TESTER_MAC, card["source"], bytes(6), card["to"]), net.ARP, net.BROADCAST),
        net.ethernet(net.arp(1, net.TESTER_MAC, net.TESTER_IP, bytes(6), net.NIC_IP), net.ARP, net.BROADCAST),
        net.ethernet(net.ipv4(net.udp(), **card), to=net.BROADCAST),
        net.ethernet(net.ipv4(net.echo(b"ping"), net.ICMP, **card), to=net.BROADCAST),
        net.ethernet(net.ipv4(net.echo(b"ping"), net.ICMP, options=bytes(4))),
        net.ethernet(net.ipv6(net.udp(), "::1", "::2"), net.IPV6, vlan=5),
        net.ethernet(struct.pack(">HH", 1, 10), net.MAC_CONTROL, bytes.fromhex("0180c2000001")),
        net.udp_frame(chunk),
    ]
    yield from (net.pcap(net.spaced([frame])) for frame in kinds)
    yield net.pcapng(net.spaced(kinds), ">")
    yield net.pcap(net.spaced([net.ipv4(net.udp())]), link=101)
    yield net.pcap(net.spaced([bytes(14) + b"\x08\x00" + net.ipv4(net.udp())]), link=113)


def request(operation, body=b"", device=0, address=0, count=0):
    return struct.pack("<IHHQQQ", len(body), operation, device, 0, address, count) + body


def protocols():
    hello = struct.pack("<8sI", b"TWINBED", 1) + request(1, b"secret")
    for operation, body in (2, b""), (3, bytes(8)), (4, b""), (9, b""), (10, struct.pack("<5Q", 1, 1, 0, 5, 0)):
        yield hello + request(operation, body, address=FIRST_KERNEL, count=4) + request(11)
    for device in 0, 1:
        use = request(8, b"data", device) + request(7, b"", device, count=4)
        yield hello + request(5, b"", device, count=4096) + use + request(6, b"", device)
    loop = {"place": "a", "parent": -1, "unroll": 1, "ii": 1, "accumulating_ii": 1, "latency": 9, "cause": ""}
    launch = {"kernel": "k", "is_ndrange": False, "items": 1, "lanes": 1, "fmax": 0, "interleaved": True}
    launch |= {"loops": [loop | {"iterations": 8, "trips": 1}], "streams": [{"address": 0, "size": 64, "words": 1}]}
    for command in [
        *({"do": name} for name in ["findings", "status", "stop", "stop_trace", "aocl.describe"]),
        {"do": "set", "parameter": "link?.loss", "value": "1%"},
        {"do": "start_trace", "wave": True, "signals": ["w0.*"]},
        {"do": "aocl.enqueue", "after": [], "kind": "write", "address": 0, "size": 64},
        {"do": "aocl.enqueue", "after": [], "kind": "kernel", **launch},
    ]:
        yield hello + request(5, device=1, count=4096) + request(12, json.dumps(command).encode())
    register = {"name": "r", "offset": 0, "bytes": 4, "count": 1, "stride": 4}
    register["fields"] = [{"name": "f", "shift": 0, "bits": 1}]
    kernel = {"name": "k", "base": 0, "size": 64, "registers": [register]}
    device = {"name": "w0", "model": "alveo", "clock_hz": 3e8, "nominal_clock_hz": 3e8, "kernels": [kernel]}
    yield json.dumps({"time": "paced", "devices": [device]})
    yield json.dumps({"findings": [{"code": "a", "where": "b", "time_s": 1e-6, "count": 1, "message": "c"}]})
    yield json.dumps({"still": True, "bridged": False, "stall": "a"})
    entries = (
        struct.pack("<qQIHBB", 0, 0, size, 0, kind, 0) + bytes(size) for kind, size in [(0, 4), (128, 8), (129, 0)]
    )
    yield b"twinbed recording 1\n" + b"".join(entries)
    yield "qSupported\nqXfer:features:read:target.xml:0,80\n?\ng\np21\nP341=08000000\nm0,8\nM800000,2:0102\nD"
    yield "Z0,6,2\nc\nz0,6,2\nZ2,800000,4\nc\ns\nS05\nZ3,800000,4\nc4\nG" + "00" * 132 + "\n$?#00\n-\nk"


def firmware():
    body = "la a0, word; 1: lw a1, (a0); addi a1, a1, 1; sw a1, (a0); call _Z1fv; j 1b"
    rest = ".type _Z1fv, @function; _Z1fv: fadd.s f0, f1, f2; ret; .size _Z1fv, 6; .data; word: tohost: .word 1"
    with tempfile.TemporaryDirectory() as folder:
        yield from (guests.build(Path(folder), body, rest, layout).read_bytes() for layout in guests.LAYOUTS)
    for type_name in "int8", "float32":
        for layers in [
            lambda n, x: n.conv(x, 2, (3, 3), activation="RELU"),
            lambda n, x: n.add(x, n.depthwise(x, 1, (2, 2))),
            lambda n, x: n.pool("MAX_POOL_2D", n.pool("AVERAGE_POOL_2D", x, (2, 2), (1, 1)), (2, 2), (2, 2)),
            lambda n, x: n.softmax(n.dense(n.reshape(x, [1, 32]), 2)),
            lambda n, x: n.squeeze(n.mean(n.pad(x, [(0, 0), (1, 1), (1, 0), (0, 0)]), [1, 2])),
            lambda n, x: n.elementwise("DEQUANTIZE", n.elementwise("QUANTIZE", n.elementwise("RELU6", x))),
        ]:
            network = Network([1, 4, 4, 2], type_name, seed=1)
            layers(network, network.input)
            model = encode(network.model)
            yield from (model + bytes(accelerator) for accelerator in range(4))  # the length chooses one


def words_in(*patterns):
    """The words in a parser's quotes."""
    text = "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(set(re.findall(r"[\w/%$.]{2,30}", " ".join(re.findall(r'"(.*?)"', text)), re.ASCII)))


TARGETS = {
    quantities: words_in("models/core/quantity.cpp"),
    scenarios: words_in("platforms/*.cpp", "tb/scenario/scenario.cpp", "tb/bridge/remote/placing.cpp"),
    tables: words_in(
        "tb/workloads/fio/vocabulary.cpp", "tb/workloads/fio/layout.cpp", "tb/explore/measured/numbers.cpp"
    ),
    frames: [],
    protocols: words_in("tb/bridge/control/*commands.cpp"),
    firmware: words_in("tb/workloads/mcu/sizes.cpp"),
}

if __name__ == "__main__":
    for target, words in TARGETS.items():
        folder = Path(sys.argv[1]) / target.__name__
        (folder / "corpus").mkdir(parents=True, exist_ok=True)
        (folder / "words").write_text("".join(f'"{word}"\n' for word in [*words, "\\x00"]))
        for number, seed in enumerate(target()):
            (folder / "corpus" / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
