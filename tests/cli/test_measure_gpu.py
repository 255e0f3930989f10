"""twinbed-measure-gpu without a device. Any GPU of this machine is hidden from it."""

import os
import subprocess

import pytest
from helpers import TIMEOUT


@pytest.fixture
def measure(twinbed):
    program = twinbed.binary.with_name("twinbed-measure-gpu")
    if not program.is_file():
        pytest.skip("twinbed-measure-gpu is built only with the CUDA toolkit")

    def call(*arguments, code=2):
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        process = subprocess.run(
            [program, *arguments], cwd=twinbed.folder, env=environment, capture_output=True, text=True, timeout=TIMEOUT
        )
        assert process.returncode == code, process.stdout + process.stderr
        return process

    return call


def test_without_a_device_it_says_so_and_writes_nothing(measure, tmp_path):
    process = measure("gpu.yaml")
    assert "NVIDIA driver" in process.stderr
    assert process.stdout == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("options", "message"), [([], "add --overwrite"), (["--overwrite"], "NVIDIA driver")])
def test_an_earlier_preset_survives(measure, tmp_path, options, message):
    preset = tmp_path / "gpu.yaml"
    preset.write_text("earlier")
    assert message in measure("gpu.yaml", *options).stderr
    assert preset.read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "FILE is required"), (["gpu.yaml", "--device", "first"], "--device"), (["no/gpu.yaml"], "cannot write")],
)
def test_bad_arguments_are_explained(measure, arguments, message):
    assert message in measure(*arguments).stderr


def test_help_needs_no_device(measure):
    assert "--overwrite" in measure("--help", code=0).stdout
