"""Each way to install gives a twinbed that works with the checkout out of sight."""

import json
import re
import shutil
import sys

import pytest
from helpers import ROOT, SANITIZED, hiding
from installed import BUILD, call, call_without_checkout, install

pytestmark = pytest.mark.skipif(SANITIZED, reason="packages hold the release build")

RELEASE = re.search(r"project\(twinbed VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
FROM_PYTHON = "import twinbed; print(twinbed.run('vnx/rtt', packets=7)['packets.received'])"


def check_installation(prefix, folder):
    def twinbed(*arguments):
        return call_without_checkout(prefix / "bin/twinbed", *arguments, cwd=folder).stdout

    assert twinbed("--version") == f"twinbed {RELEASE}\n"
    assert twinbed("list") == call(BUILD / "bin/twinbed", "list", cwd=folder).stdout
    rtt = json.loads(twinbed("run", "vnx/rtt", "--set", "packets=1000", "--wave", "--json", "--out", "rtt"))
    assert rtt["metrics"]["rtt.cycles.mode"]["value"] == 308  # as upstream's notebook has it
    assert "-Applications" in (folder / "rtt/wave.gtkw").read_text()
    assert "new Chart(" in (folder / "rtt/report.html").read_text()
    assert json.loads(twinbed("run", "mcu/infer", "--json"))["status"] == "passed"
    assert json.loads(twinbed("run", "gpu/matmul", "--set", "gpu=a100-pcie", "--json"))["status"] == "passed"
    twinbed("new", "vnx/rtt")
    assert twinbed("completion", "bash") == (prefix / "share/bash-completion/completions/twinbed").read_text()
    assert (prefix / "share/man/man1/twinbed.1").read_text().startswith(".TH TWINBED")


def test_the_checkout_is_out_of_sight(tmp_path):
    if not hiding(ROOT):
        pytest.skip("needs a mount namespace; the other tests run with the checkout in sight")
    call_without_checkout("test", "-e", ROOT / "scenarios", cwd=tmp_path, code=1)


def test_cmake_installs_a_tree_that_can_be_moved(tmp_path):
    prefix = install(tmp_path)
    check_installation(prefix, tmp_path)
    (tmp_path / "link").symlink_to(prefix / "bin/twinbed")
    assert RELEASE in call_without_checkout("./link", "--version", cwd=tmp_path).stdout


def test_an_installation_compiles_and_runs_opencl(tmp_path):
    if not (BUILD / "opencl/twinbed.icd").exists():
        pytest.skip("tools/test installs what OpenCL needs")
    twinbed = install(tmp_path) / "bin/twinbed"
    call("cc", ROOT / "tests/cli/opencl/tvm_host.c", "-o", "host", "-lOpenCL", cwd=tmp_path)
    shutil.copy(ROOT / "tests/cli/opencl/vadd.cl", tmp_path)
    script = "aoc vadd.cl -o aocl.aocx && ./host 1000"
    done = call_without_checkout(twinbed, "opencl", "--json", "sh", "-c", script, cwd=tmp_path)
    assert json.loads(done.stdout)["metrics"]["kernel.time"]["value"] > 0


def test_the_debian_package(tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs Debian's tools")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob(f"twinbed_{RELEASE}_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends", cwd=tmp_path).stdout
    assert "libsystemc" in depends and "-dev" not in depends and "cuda" not in depends
    call("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    check_installation(tmp_path / "root/usr", tmp_path)
    as_debian = f"import site; site.addsitedir('root/usr/lib/python3/dist-packages'); {FROM_PYTHON}"
    assert float(call_without_checkout("/usr/bin/python3", "-c", as_debian, cwd=tmp_path).stdout) == 7


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    """Runs the pip of a new environment, which sees this Python's NumPy."""
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", "--system-site-packages", folder, cwd=folder)

    def run(*arguments, **variables):
        call(folder / "bin/pip", *arguments, "--no-deps", "--disable-pip-version-check", cwd=folder, **variables)
        return folder

    return run


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository that has the checkout's files as they are now."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build*", "out", ".*"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]:
        call("git", *command, cwd=folder)
    return f"git+{folder.as_uri()}"


def test_a_wheel_from_a_git_url(pip, git_url, tmp_path):
    # The wheel takes the program from this build. Without the setting, pip would compile it again.
    pip("wheel", git_url, "--wheel-dir", tmp_path, "--config-settings", f"cmake.define.TWINBED_BUILD={BUILD}")
    (wheel,) = tmp_path.glob(f"twinbed-{RELEASE}-py3-none-linux_*.whl")
    prefix = pip("install", "--force-reinstall", wheel)
    check_installation(prefix, tmp_path)
    assert float(call_without_checkout(prefix / "bin/python", "-c", FROM_PYTHON, cwd=tmp_path).stdout) == 7


def test_without_systemc_pip_installs_the_agent_and_the_command_says_why_no_more(pip, git_url, tmp_path):
    prefix = pip("install", "--force-reinstall", git_url, PKG_CONFIG_LIBDIR=str(tmp_path))
    assert "xclbin" in call(prefix / "bin/python", "-m", "twinbed.agent", "--help", cwd=tmp_path).stdout.lower()
    assert "libsystemc-dev" in call(prefix / "bin/twinbed", "run", "vnx/rtt", cwd=tmp_path, code=2).stderr
