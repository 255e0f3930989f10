"""Bad input exits 2 before anything runs, and says where the mistake is and how to mend it."""

import codecs

import pytest

GOOD = """\
twinbed: 1
title: Two cards, 2 µs apart
vars: {packets: 20}
platform:
  components:
    w0: {model: alveo, design: vnx-benchmark, clock: 300 MHz}
    w1: {model: alveo, design: vnx-benchmark, revision: 2025}
  links:
    link: {between: [w0.qsfp1, w1.qsfp1], length: 400 m}
steps:
  - write: {w0.networklayer_1.ip_mask: 255.255.255.0}
  - vnx.rtt: {packets: $packets}
faults:
  - {at: 1 s, target: link, loss: 0.5}
expect:
  - packets.received == 20
"""


def refusal(twinbed, *arguments):
    before = set(twinbed.folder.iterdir())
    process = twinbed.call(*arguments, code=2)
    assert process.stdout == ""
    assert set(twinbed.folder.iterdir()) == before
    return process.stderr


@pytest.mark.parametrize(
    ("good", "bad", "line", "words"),
    [
        ("twinbed: 1", "twinbed: 2", 1, ["twinbed"]),
        ("steps:", "stepz:", 10, ["stepz", "steps"]),
        ("length:", "lenght:", 9, ["lenght", "length"]),
        ("alveo, design: vnx-benchmark, c", "alvoe, design: vnx-benchmark, c", 6, ["alvoe", "alveo"]),
        ("vnx-benchmark, r", "vnx-benchmrk, r", 7, ["vnx-benchmrk", "vnx-benchmark"]),
        ("vnx.rtt", "vnx.rt", 12, ["vnx.rtt"]),
        ("{packets: $", "{packtes: $", 12, ["packtes", "packets"]),
        ("$packets", "$packtes", 12, ["packtes", "packets"]),
        ("ip_mask", "ip_maks", 11, ["ip_maks", "ip_mask"]),
        ("w1.qsfp1", "w1.qsp1", 9, ["qsp1", "qsfp1"]),
        ("target: link", "target: lnik", 14, ["lnik", "link"]),
        ("packets.received", "packets.recieved", 16, ["packets.recieved", "packets.received"]),
        ("faults:", "title: Again\nfaults:", 13, ["title"]),
        ("400 m", "400 m, length: 3 m", 9, ["length"]),
        ("300 MHz", "300 ns", 6, ["clock", "Hz"]),
        ("300 MHz", "300", 6, ["clock", "Hz"]),
        ("400 m", "-1 m", 9, ["length", "0 m"]),
        ("2025", "2023", 7, ["revision", "2021", "2025"]),
        ("loss: 0.5", "loss: 1.5", 14, ["loss"]),
        ("loss: 0.5", "length: 1 m", 14, ["length"]),
        ("at: 1 s", "at: 1 m", 14, ["at"]),
        ("255.255.255.0", "0x1_0000_0000", 11, ["ip_mask", "32 bits"]),
        ("w1.qsfp1", "w0.qsfp1", 9, ["w0.", "already connected"]),
        ("== 20", "= 20", 16, ["=="]),
        ("  - vnx.rtt", "\t- vnx.rtt", 12, []),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_a_mistake_in_a_file_is_located(twinbed, command, good, bad, line, words):
    assert GOOD.count(good) == 1
    (twinbed.folder / "bad.yaml").write_text(GOOD.replace(good, bad), encoding="utf-8")
    message = refusal(twinbed, command, "bad.yaml")
    for word in [f"bad.yaml:{line}:", *words]:
        assert word in message


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("run vnx/rt", "vnx/rtt"),
        ("run missing.yaml", "missing.yaml"),
        ("run vnx/rtt --set pakets=1", "packets"),
        ("run vnx/rtt --set link.lenght=1m", "link.length"),
        ("run vnx/rtt --set packets", "KEY=VALUE"),
        ("run vnx/rtt --set packets=0", "packets"),
        ("run vnx/rtt --set packets=1.5", "packets"),
        ("run vnx/rtt --set clock=nanMHz", "clock"),
        ("run vnx/rtt --set fec=on", "2025"),
        ("run vnx/throughput --set payload=100", "128"),
        ("run vnx/transfer --set design=vnx-benchmark", "vnx-basic"),
        ("run vnx/rtt --seed many", "seed"),
        ("run vnx/rtt --wave --window 2ms..1ms", "window"),
        ("run vnx/rtt --wave --signals nothing*", "nothing*"),
        ("run vnx/rtt --wav", "--wave"),
        ("describe vnx.cmak", "vnx.cmac"),
        ("validate nothing*", "nothing*"),
        ("rnu vnx/rtt", "run"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(twinbed, arguments, word):
    assert word in refusal(twinbed, *arguments.split())


def test_an_unconnected_port_is_refused(twinbed):
    (twinbed.folder / "open.yaml").write_text(GOOD.replace("vnx-benchmark, c", "vnx-stack, c"), encoding="utf-8")
    message = refusal(twinbed, "run", "open.yaml")
    assert "w0.networklayer_" in message
    assert "connect" in message


def test_an_extends_cycle_is_refused(twinbed):
    for name, parent in ("ab", "ba"):
        (twinbed.folder / f"{name}.yaml").write_text(f"twinbed: 1\nextends: {parent}.yaml\n")
    message = refusal(twinbed, "run", "a.yaml")
    assert "a.yaml" in message
    assert "b.yaml:2:" in message


def test_aliases_cannot_blow_a_file_up(twinbed):
    levels = [f"  v{n}: &v{n} [{', '.join([f'*v{n - 1}'] * 10)}]" for n in range(1, 12)]
    text = "\n".join(["twinbed: 1", "platform: alveo-pair", "vars:", "  v0: &v0 [x]", *levels])
    (twinbed.folder / "bomb.yaml").write_text(text)
    assert "bomb.yaml" in refusal(twinbed, "run", "bomb.yaml")


@pytest.mark.parametrize("contents", [b"", b"- a list", b"[" * 10_000, bytes(range(256))], ids=range(4))
def test_a_file_that_is_no_scenario_is_refused(twinbed, contents):
    (twinbed.folder / "odd.yaml").write_bytes(contents)
    assert "odd.yaml" in refusal(twinbed, "run", "odd.yaml")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_file_saved_on_windows_reads_the_same(twinbed, mark, encoding):
    path = twinbed.folder / "saved.yaml"
    path.write_bytes(GOOD.encode())
    plain = twinbed.run(path)
    windows = GOOD.replace("\n", "\r\n")
    path.write_bytes(mark + windows.encode(encoding))
    assert twinbed.run(path).repeatable == plain.repeatable
    path.write_bytes(mark + windows.replace("length", "lenght").encode(encoding))
    assert "saved.yaml:9:" in refusal(twinbed, "check", path)


def test_lines_may_end_in_a_carriage_return_alone(twinbed):
    path = twinbed.folder / "old.yaml"
    path.write_bytes(GOOD.replace("\n", "\r").encode())
    assert twinbed.run(path)["packets.received"] == 20


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("extends: vnx/rtt\nvars: {clok: 250 MHz}", "did you mean 'clock'"),
        ("platform: alveo-pair\nvars: {revison: 2021}", "did you mean 'revision'"),
        ("platform: alveo-pair\nsteps: [read: w0.cmac_1.0x20000]", "outside its kernel"),
        ("platform: alveo-pair\nsteps: [read: w0.krnl_mm2s_1.size]", "no kernel 'krnl_mm2s_1'"),
        ("platform: alveo-pair\nsteps: [vnx.throughput: {near_socket: 15, generators: 2}]", "needs a socket"),
        ("platform: alveo-pair\nsteps: [vnx.connect: {far_ip: 192.168.0.5}]", "same octet"),
        ("platform:\u00a0alveo-pair\nsteps: []", "no-break space"),
    ],
)
def test_a_setting_that_would_quietly_do_something_else_is_refused(twinbed, text, advice):
    path = twinbed.folder / "quiet.yaml"
    path.write_bytes(f"twinbed: 1\n{text}\n".encode())
    message = refusal(twinbed, "check", path)
    assert "quiet.yaml:" in message
    assert advice in message
