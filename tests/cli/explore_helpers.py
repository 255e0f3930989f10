"""Runs sweeps, and reads their tables."""

import csv
import json
import subprocess

from python_helpers import eventually

LOSSY = ["--set", "packets=200", "--set", "link.loss=0.02"]


def read_csv(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def sweep(twinbed, *arguments, code=0, out=None):
    """The rows of sweep.csv. The folder is then `twinbed.last`."""
    twinbed.last = twinbed.folder / (out or f"sweep{next(twinbed.numbers)}")
    twinbed.said = twinbed.call("sweep", *arguments, "--out", twinbed.last, code=code)
    return read_csv(twinbed.last / "sweep.csv")


def start(twinbed, *arguments, **options):
    """In a process group of its own, as a shell would start it."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen([twinbed.binary, *map(str, arguments)], cwd=twinbed.folder, **streams, **options)


def journal(folder):
    """The numbers of the runs on whole lines."""
    file = folder / "journal.jsonl"
    return [json.loads(line)["run"] for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def await_runs(folder, count):
    assert eventually(lambda: len(journal(folder)) >= count)


def refusal(twinbed, *arguments):
    """The message for bad input, which must leave nothing behind."""
    before = set(twinbed.folder.iterdir())
    message = twinbed.call(*arguments, code=2).stderr
    assert set(twinbed.folder.iterdir()) == before
    return message


def column(rows, name, kind=str):
    return [kind(row[name]) for row in rows]
