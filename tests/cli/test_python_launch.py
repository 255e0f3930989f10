"""The launcher's checks, signals and environment. Shell scripts stand in for the installers."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SANITIZED
from python_helpers import DEADLINE, PACKAGE, has_ended, next_line, taken_port, variables

pytestmark = pytest.mark.skipif(SANITIZED, reason="these test Python code alone")

# It makes an environment whose Python notes how it is called, and fails while the file `broken` exists.
CONDA = """#!/bin/sh
echo "conda $*" >>{folder}/calls
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
cat >"$2/bin/python" <<'END'
#!/bin/sh
echo "python $*" >>{folder}/calls
[ ! -e {folder}/broken ] || {{ echo "the index is down"; exit 1; }}
END
chmod +x "$2/bin/python"
"""


def command(module, *arguments):
    return [sys.executable, "-m", f"twinbed.{module}", *map(str, arguments)]


def call(folder, module, *arguments, **changes):
    options = {"cwd": folder, "env": variables(**changes), "capture_output": True, "text": True, "timeout": DEADLINE}
    return subprocess.run(command(module, *arguments), **options)


def install_pynq(folder, version):
    (folder / "pynq.py").write_text(f"__version__ = '{version}'")
    (folder / f"pynq-{version}.dist-info").mkdir()
    (folder / f"pynq-{version}.dist-info/METADATA").write_text(f"Name: pynq\nVersion: {version}\n")


@pytest.fixture
def conda(tmp_path):
    """The variables that make it the installer."""
    (tmp_path / "micromamba").write_text(CONDA.format(folder=tmp_path))
    (tmp_path / "micromamba").chmod(0o755)
    return {"PATH": f"{tmp_path}:/usr/bin:/bin", "TWINBED_CACHE": tmp_path / "cache"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.py"], "there is no script or notebook nothing.py"),
        (["--set", "revision"], "--set takes KEY=VALUE"),
        (["--patience", "soon"], "a positive number of seconds"),
        (["--platform", "alveo-par"], "did you mean 'alveo-pair'"),
        (["--python", "no-such-python"], "--python names no-such-python"),
    ],
)
def test_bad_input_shows_before_anything_is_installed(tmp_path, conda, arguments, message):
    done = call(tmp_path, "launch", "--no-dask", *arguments, **conda)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not (tmp_path / "calls").exists()


def test_a_port_in_use(tmp_path, conda):
    listener, port = taken_port()
    with listener:
        done = call(tmp_path, "launch", "--dask-port", port, **conda)
    assert done.returncode == 2
    assert f"127.0.0.1:{port} (Address already in use); choose another --dask-port" in done.stderr


def test_a_pynq_that_cannot_work_is_refused(tmp_path):
    install_pynq(tmp_path, "3.1.2")
    for module, *arguments in (
        ("launch", "--no-dask", "--python", sys.executable),
        ("agent", "x", "--listen", "127.0.0.1:0"),
    ):
        done = call(tmp_path, module, *arguments)
        assert done.returncode == 2
        assert "pynq 3.1.2 cannot work with twinbed, which needs 3.0" in done.stderr


def test_sigterm_reaches_the_script_and_the_result_is_written(tmp_path):
    install_pynq(tmp_path, "3.0.1")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.customized = True")
    (tmp_path / "script.py").write_text(
        "import os, sys, time, twinbed\n"
        "print(os.getpid(), sys.customized, *twinbed.current().devices, *sys.argv[1:], flush=True)\n"
        f"time.sleep({DEADLINE})"
    )
    words = command("launch", "--no-dask", "--python", sys.executable, "--out", "files", "script.py", "--out", "-m")
    changed = variables(PYTHONPATH=f"{PACKAGE}:{tmp_path}")
    with subprocess.Popen(words, cwd=tmp_path, env=changed, stdout=subprocess.PIPE, bufsize=0) as launcher:
        pid, customized, *rest = next_line(launcher.stdout).split()
        launcher.terminate()
        assert launcher.wait(DEADLINE) == 128 + signal.SIGTERM
    assert (customized, rest[0], rest[-2:]) == ("True", "w0", ["--out", "-m"])
    assert has_ended(int(pid))
    assert json.loads((tmp_path / "files/result.json").read_text())["status"] == "passed"


def test_the_environment_is_set_up_once_and_part_by_part(tmp_path, conda):
    racing = [subprocess.Popen(command("environment"), env=variables(**conda), stdout=subprocess.PIPE) for _ in "ab"]
    (python,) = {process.communicate(timeout=DEADLINE)[0].decode().strip() for process in racing}
    assert Path(python).is_relative_to(tmp_path / "cache/python")
    calls = (tmp_path / "calls").read_text()
    assert calls.count("--override-channels --channel conda-forge python=3.10") == calls.count("core.txt") == 1
    assert "notebooks.txt" not in calls

    assert call(tmp_path, "environment", **conda).stderr == ""
    assert "SciPy" in call(tmp_path, "environment", "notebooks", **conda).stderr
    later = (tmp_path / "calls").read_text().removeprefix(calls)
    assert "notebooks.txt" in later and "core.txt" not in later


def test_a_set_up_that_failed_is_never_used(tmp_path, conda):
    (tmp_path / "broken").touch()
    failed = call(tmp_path, "environment", **conda)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "the index is down" in failed.stderr
    (tmp_path / "broken").unlink()
    assert call(tmp_path, "environment", **conda).returncode == 0
    assert (tmp_path / "calls").read_text().count("conda create") == 2
