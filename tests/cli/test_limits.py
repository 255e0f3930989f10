"""Input past a limit of docs/reference/limits.md is refused, in little memory, and so is what is no file."""

import json
import os
import resource
import shutil
import subprocess

import pytest
from frames import Record, pcap
from helpers import ROOT, SANITIZED, TIMEOUT

HEAD = "twinbed: 1\nplatform: alveo-pair\n"
FIO = "run nvme/fio --set job="


def refused(twinbed, command):
    def cap():
        if not SANITIZED:  # ASan reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    words = [twinbed.binary, *command.split()]
    process = subprocess.run(words, cwd=twinbed.folder, capture_output=True, text=True, timeout=TIMEOUT, preexec_fn=cap)
    assert process.returncode == 2, process.stderr
    return process.stderr


@pytest.fixture
def lab(twinbed):
    """With a result to compare measurements with."""
    twinbed.call("run", "pcie/dma", "--set", "transfers=2", "--no-report", "--out", "result")
    return twinbed


def listed(item, count):
    return "[" + ",".join([item] * count) + "]"


def variables(first, later, count):
    return HEAD + f"vars:\n  v0: {first}\n" + "".join(f"  v{n + 1}: {later(n)}\n" for n in range(count))


def repeated(loops):
    return f"twinbed: 1\nrepeat: {{r: {{for: {json.dumps(loops)}}}}}\n"


YAML = {
    "marks": (lambda: "[" * 8_000_000, "more than 500,000 lines, commas"),
    "values": (lambda: variables(f"&a {listed('x', 1000)}", lambda n: "*a", 300), "more than 250,000 values"),
    "nesting": (lambda: "[" * 65 + "]" * 65, "more than 64 levels"),
    "nesting by aliases": (lambda: variables("&a0 x", lambda n: f"&a{n + 1} [*a{n}]", 70), "more than 64 levels"),
    "anchors in anchors": (lambda: "&a [" * 60 + listed("x", 10_000) + "]" * 60, "anchors name more than 250,000"),
    "long paths": (
        lambda: f"a: &a {listed('x', 100)}\nb: " + f"{{{'k' * 250}: " * 60 + listed("*a,x", 2500) + "}" * 60,
        "more than 250,000 values",
    ),
    "variables": (lambda: variables("x", lambda n: "x", 1000), "more than 1,000 variables"),
    "doubling": (lambda: variables("x" * 1000, lambda n: f"$v{n}$v{n}", 40), "million values"),
    "nesting by variables": (
        lambda: variables("x", lambda n: "[" * 60 + f"$v{n}" + "]" * 60, 99),
        "more than 256 deep",
    ),
    "steps": (lambda: variables(listed("listen", 1000), str, 0) + f"steps: {listed('$v0', 101)}", "100,000 steps"),
    "figures": (lambda: HEAD + f"published: {listed('{}', 10_001)}", "more than 10,000 figures"),
    "branches": (lambda: HEAD + f"steps: [parallel: {listed('[]', 1001)}]", "1,000 parallel branches"),
    "expression": (lambda: HEAD + f"expect: ['{'(' * 100_000}']", "at most 500 characters"),
    "turns": (lambda: repeated({f"v{n}": "1..50000" for n in range(16)}), "more than 50,000 components"),
    "loops": (lambda: repeated({f"v{n}": "1" for n in range(17)}), "at most 16 variables"),
    "design in itself": (lambda: "twinbed: 1\nports: {}\ncomponents: {a: {design: big.yaml}}", "more than 8 deep"),
}


@pytest.mark.parametrize("name", YAML)
def test_yaml_past_a_limit(twinbed, name):
    text, words = YAML[name]
    (twinbed.folder / "big.yaml").write_text(text())
    message = refused(twinbed, "check big.yaml")
    assert "big.yaml" in message and words in message and len(message) < 400


def test_a_chain_of_extends_has_up_to_32_files(twinbed):
    (twinbed.folder / "1.yaml").write_text(HEAD)
    for number in range(2, 34):
        (twinbed.folder / f"{number}.yaml").write_text(f"twinbed: 1\nextends: {number - 1}.yaml\n")
    twinbed.call("check", "32.yaml")
    assert "more than 32 files" in refused(twinbed, "check 33.yaml")


READERS = {
    "scenario": ("run ", "8 MiB"),
    "preset": ("run nvme/fio --set ssd=", "8 MiB"),
    "job": (FIO, "4 MiB"),
    "trace": ("run nvme/fio --set options=read_iolog=", "1 GiB"),
    "measurements": ("compare result ", "64 MiB"),
    "firmware": ("run mcu/elf --set elf=", "1 GiB"),
    "model": ("run mcu/infer --set model=", "64 MiB"),
    "capture": ("run nic/rx --set pcap=", "as a capture"),
    "token": ("serve alveo-pair --listen 127.0.0.1:0 --token-file ", "4 KiB"),
}


@pytest.mark.parametrize("name", READERS)
def test_what_is_too_large_or_no_file(lab, name):
    command, words = READERS[name]
    with (lab.folder / "huge").open("wb") as file:
        file.truncate(3 << 30)  # which takes no room
    assert words in refused(lab, command + "huge")
    os.mkfifo(lab.folder / "pipe")
    (lab.folder / "folder").mkdir()
    for path in "/dev/zero", "pipe", "folder":
        assert path in refused(lab, command + path)


@pytest.fixture
def stored(twinbed):
    shutil.copytree(ROOT / "tests/compatibility/format-1", twinbed.folder, dirs_exist_ok=True)
    return twinbed


@pytest.mark.parametrize(
    ("name", "command"), [("result/rtt.csv", "compare result result"), ("sweep/journal.jsonl", "sweep sweep")]
)
def test_a_stored_file_with_an_endless_line_or_that_is_no_file(stored, name, command):
    file = stored.folder / name
    lines = file.read_text().count("\n")
    os.truncate(file, 3 << 30)
    assert f"{file.name}:{lines + 1}: this line is longer than 16 MiB" in refused(stored, command)
    assert file.stat().st_size == 3 << 30
    file.unlink()
    os.mkfifo(file)
    assert "is a pipe" in refused(stored, command)


def test_a_run_whose_line_in_the_journal_is_nested_too_deep_is_done_again(stored):
    file = stored.folder / "sweep/journal.jsonl"
    whole = file.read_text().splitlines()
    file.write_text(file.read_text().replace('"details":{', '"details":{"a":' + "[" * 10**6 + "]" * 10**6 + ",", 1))
    stored.call("sweep", "sweep")
    (added,) = file.read_text().splitlines()[len(whole) :]
    assert json.loads(added)["run"] == json.loads(whole[0])["run"]


def test_a_pipe_in_the_place_of_a_result_is_overwritten(twinbed):
    (twinbed.folder / "out").mkdir()
    os.mkfifo(twinbed.folder / "out/result.json")
    twinbed.call("run", "pcie/dma", "--set", "transfers=2", "--out", "out", "--overwrite")
    assert (twinbed.folder / "out/result.json").is_file()


def test_a_scenario_may_come_through_a_pipe(twinbed):
    words = [twinbed.binary, "run", "/dev/stdin", "--json", "--out", twinbed.folder / "out"]
    text = HEAD + "steps: [wait: 3 us]"
    process = subprocess.run(words, input=text, capture_output=True, text=True, timeout=TIMEOUT, check=True)
    assert json.loads(process.stdout)["simulated_time_s"] == 3e-6


OTHERS = {
    "trace lines": (FIO, lambda: "fio version 2 iolog" + "\n" * 20_000_001, "more than 20,000,000 lines"),
    "job line": (FIO, lambda: "[a]\nname=" + "x" * 9000, "more than 8,192 characters"),
    "include": ("run nvme/fio --set job=includes.", lambda: "include big", "too many includes"),
    "jobs": (FIO, lambda: "[a]\n" * 4097, "more than 4,096 jobs"),
    "files": (FIO, lambda: "[a]\nnumjobs=4096\nnrfiles=65\nfilesize=4k", "more than 262,144 files"),
    "names": (FIO, lambda: f"[a]\nnrfiles=65536\nfilesize=4k\ndirectory={'d' * 8000}", "more than 1,024 characters"),
    "rows": ("compare result ", lambda: "dma.latency\n" + "1\n" * 2_100_000, "more than 2,100,000 lines"),
    "cells": (
        "compare result ",
        lambda: "size,dma.latency\n" + "," * 40_000_000,
        "big:2: this row has more than 16,384",
    ),
    "cell": ("compare result ", lambda: "dma.latency\n" + "1" * 70_000, "one of over 64 KiB"),
    "rows to fit": (
        "calibrate pcie/dma --fit size --measured ",
        lambda: "dma.latency\n" + "1\n" * 50_000,
        "more than 50,000 lines",
    ),
    "result": ("compare result ", lambda: '{"a":' * 10**6 + "1" + ',"b":1}' * 10**6, "more than 512 levels"),
    "packet": ("run nic/rx --set pcap=", lambda: pcap([Record(0, bytes(60), 2**32 - 1)]), "limit is 262144"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_another_file_past_a_limit(lab, name):
    command, make, words = OTHERS[name]
    contents = make()
    (lab.folder / "big").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    (lab.folder / "includes.big").write_text("[a]\ninclude big")
    assert words in refused(lab, command + "big")
