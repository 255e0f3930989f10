"""Files and values give the same result however they are saved or typed."""

import os
import subprocess
from pathlib import Path

import pytest
from explore_helpers import journal, refusal
from helpers import TIMEOUT, tool

HEAD = "twinbed: 1\nplatform: alveo-pair\n"
JOB = "[job]\nfilename=/dev/nvme0n1\ndirect=1\nrw=randread\ntime_based\nruntime={}\n"


def test_a_time_may_be_spelt_in_many_ways(twinbed):
    spellings = ["1.5us", "1.5 µs", "1.5 μs", "1.5 µs".upper(), "1.5\u00a0usec", "+15E\u22121 US", "1_500 nsec"]
    assert twinbed.play([{"wait": text} for text in spellings]).json["simulated_time_s"] == pytest.approx(10.5e-6)
    path = twinbed.folder / "ansi.yaml"
    path.write_bytes(f"{HEAD}steps: [wait: 2 µs]  # é".encode("cp1252"))
    assert twinbed.run(path).json["simulated_time_s"] == 2e-6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("set:\n  link.length: 1,5 m", "could mark decimals or thousands"),
        ("set: {link.length: 1,5 m}", "the comma in '1,5 m' ends the value"),
        ("vars: {packets: 1,000, gap: 2}", "the comma in '1,000' ends the value"),
        ("set: {link.length: 1 000 m}", "stand in groups"),
        ("set: {link.length: 1'000 m}", "stand in groups"),
        ("set: {w0.dma_rate: 12 Gb/s}", "b is bits, B is bytes"),
        ("steps: [buffer: {name: a, size: 1 Gb}]", "b is bits, B is bytes"),
        ("expect: [frames.sent < 1e308 TiB]", "is not a number"),
    ],
)
def test_an_ambiguous_value_is_refused_with_its_cause(twinbed, text, cause):
    (twinbed.folder / "typed.yaml").write_text(HEAD + text)
    message = refusal(twinbed, "check", "typed.yaml")
    assert "typed.yaml:" in message and cause in message


def test_a_merge_key_lends_what_a_map_lacks(twinbed):
    path = twinbed.folder / "merged.yaml"
    path.write_text(
        "twinbed: 1\nplatform:\n  components:\n"
        "    a: &a {model: ethernet.tester, mtu: 2000, pause: off}\n"
        "    b: &b {mtu: 3000, <<: *a}\n"
        "    c: {<<: [*b, *a], pause: on}\n"
    )
    settings = twinbed.run(path).json["config"]["set"]
    assert [settings[f"{name}.mtu"] for name in "abc"] == ["1.953125 KiB", "2.9296875 KiB", "2.9296875 KiB"]
    assert [settings[f"{name}.pause"] for name in "abc"] == ["off", "off", "on"]


def test_a_fio_job_may_have_a_micro_sign_and_no_decimals(twinbed):
    def run(text, encoding="utf-8", code=0):
        (twinbed.folder / "a jöb.fio").write_bytes(text.encode(encoding))
        return twinbed.call("run", "nvme/fio", "--set", "job=a jöb.fio", "--json", code=code)

    metrics = [
        run(JOB.format(time), encoding).stdout.split('"counters"')[0]
        for time, encoding in [("2ms", "ascii"), ("2000µs", "utf-16"), ("2000 µs", "cp1252")]
    ]
    assert "iops" in metrics[0] and metrics[1:] == metrics[:1] * 2
    assert "write 1500ms for 1.5 s" in run(JOB.format("1,5s"), code=2).stderr
    assert "write [global]" in run("[Global]\n" + JOB.format("2ms"), code=2).stderr


def test_a_sweep_resumes_with_names_that_are_not_utf_8(twinbed):
    name = os.fsdecode(b"m\xe9sure \xff.fio")
    home = twinbed.folder / os.fsdecode(b"r\xe9pertoire")
    home.mkdir()
    twinbed.folder = home
    (home / name).write_text(JOB.format("1ms"))

    def sweep(*words, code=0):
        process = subprocess.run([twinbed.binary, "sweep", *words], cwd=home, capture_output=True, timeout=TIMEOUT)
        assert process.returncode == code, process.stderr
        return process.stderr

    for out, keys in ("set", ["--set", f"job={name}", "--vary", "ssd=p4500"]), ("vary", ["--vary", f"job={name}"]):
        sweep("nvme/fio", *keys, "--out", out)
        (home / out / "journal.jsonl").write_text("")
        sweep("--resume", out)
        assert journal(home / out) == [0]
        sweep("nvme/fio", *keys, "--out", out)
    (home / name).write_text(JOB.format("2ms"))
    assert b"m\xe9sure \xff.fio has changed" in sweep("--resume", "set", code=2)


def test_a_locale_with_a_decimal_comma_changes_nothing(twinbed, monkeypatch):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the package locales is not installed")
    tool("localedef", "-i", "de_DE", "-f", "ISO-8859-1", twinbed.folder / "de_DE")
    settings = {"packets": 20, "cable": "1.5 m"}
    plain = twinbed.run("vnx/rtt", settings)
    monkeypatch.setenv("LOCPATH", str(twinbed.folder))
    monkeypatch.setenv("LC_ALL", "de_DE")
    assert tool("locale", "decimal_point") == ",\n"
    german = twinbed.run("vnx/rtt", settings)
    assert german.repeatable == plain.repeatable
    assert (german.folder / "rtt.csv").read_bytes() == (plain.folder / "rtt.csv").read_bytes()
    (twinbed.folder / "lab.csv").write_text(f"rtt.mean\n{plain['rtt.mean']}\n")
    twinbed.call("compare", german.folder, "lab.csv", "--tolerance", "1e-9")
