"""Runs the binary that TWINBED names, by default build/bin/twinbed, in each test's own folder."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, TIMEOUT

BINARY = Path(os.environ.get("TWINBED", ROOT / "build/bin/twinbed")).resolve()


class Result:
    """What a run left in its folder. Indexing gives a metric's value."""

    def __init__(self, folder, process):
        self.folder = folder
        self.stdout = process.stdout
        self.json = json.loads((folder / "result.json").read_text())
        self.status = self.json["status"]
        self.counters = self.json["counters"]
        self.frames = self.json["frames"]
        self.codes = {finding["code"] for finding in self.json["findings"]}
        self.repeatable = {key: value for key, value in self.json.items() if key != "host"}

    def __getitem__(self, metric):
        return self.json["metrics"][metric]["value"]

    def finding(self, code):
        assert code in self.codes
        return next(finding for finding in self.json["findings"] if finding["code"] == code)

    def dropped(self, reason):
        return sum(drop["count"] for drop in self.frames["drops"] if drop["reason"] == reason)

    def samples(self):
        rows = (self.folder / "rtt.csv").read_text().splitlines()[1:]
        return [int(row.split(",")[1]) for row in rows]

    def saved(self, buffer):
        return (self.folder / f"{buffer}.bin").read_bytes()

    def check_accounting(self):
        frames = self.frames
        assert frames["sent"] == frames["delivered"] + frames["in_flight"] + frames["dropped"]
        assert frames["dropped"] == sum(drop["count"] for drop in frames["drops"])
        explained = {(finding["where"], finding["code"]) for finding in self.json["findings"]}
        assert {(drop["where"], drop["reason"]) for drop in frames["drops"]} <= explained


class Twinbed:
    def __init__(self, folder):
        self.binary = BINARY
        self.folder = folder
        self.numbers = itertools.count()

    def call(self, *arguments, code=0):
        """Runs any command, and checks its exit status against one code or a tuple of them."""
        process = subprocess.run(
            [BINARY, *map(str, arguments)], cwd=self.folder, capture_output=True, encoding="utf-8", timeout=TIMEOUT
        )
        assert process.returncode in (code if isinstance(code, tuple) else (code,)), process.stdout + process.stderr
        return process

    def run(self, scenario, settings=None, *options, code=0):
        """Runs a scenario. Whatever the test is about, the frames must add up."""
        out = self.folder / f"run{next(self.numbers)}"
        sets = [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]
        result = Result(out, self.call("run", scenario, "--out", out, *sets, *options, code=code))
        result.check_accounting()
        return result

    def scenario(self, steps, platform="alveo-pair", **keys):
        path = self.folder / f"scenario{next(self.numbers)}.yaml"
        path.write_text(json.dumps({"twinbed": 1, "platform": platform, "steps": steps, **keys}, indent=1))
        return path

    def play(self, steps, settings=None, *options, code=0, **keys):
        """Runs a list of steps."""
        return self.run(self.scenario(steps, **keys), settings, *options, code=code)


@pytest.fixture(scope="session", autouse=True)
def firmware_cache(tmp_path_factory):
    """The tests of one run share their builds, and leave the user's alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TWINBED_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def twinbed(tmp_path):
    assert BINARY.is_file(), f"{BINARY} is missing; build it, or set TWINBED"
    return Twinbed(tmp_path)


@pytest.fixture(params=[2021, 2025])
def revision(request):
    return request.param
