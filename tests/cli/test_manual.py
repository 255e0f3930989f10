"""Follows each page of the manual with an installed twinbed, in a folder that has the files which a reader would."""

import re
import shlex
import shutil
import subprocess
import sys

import frames
import guests
import pytest
from helpers import ROOT, SANITIZED
from installed import call, install, path_with
from python_helpers import PYNQ_PYTHON

pytestmark = pytest.mark.skipif(SANITIZED, reason="the other tests take these paths under the sanitizers")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAM = r"(twinbed|tools/\w+|build/bin/\S+|cmake|gdb-multiarch|pip|python|ssh|sudo|source|cp|mlonmcu)( |$)"

# The first pattern that matches says how a command is run. With None, it is not.
HOW = {
    r"^tools/test": None,  # which this is a part of
    r"^tools/fuzz": None,  # takes an hour
    r"^(pip|ssh|source)|twinbed\.agent|remote=127.0.0.1:7421": None,  # on machines with cards; see test_agent.py
    r"cublas|measure-gpu|my-gpu": None,  # needs a GPU
    r"mlonmcu": None,  # downloads its models; see test_mlonmcu.py
    r"\.ipynb|--jupyter": None,  # installs Jupyter
    r"--dask": None,  # see test_sweep_dask.py
    r"^sudo": None,  # see test_live.py
    r"live/": "start {}; kill $!; wait $! || [ $? = 130 ]",
    r"remote=": "start twinbed serve vnx/rtt; {}; kill $!; wait $! || [ $? = 130 ]",
    r"--gdb": "start {}",
    r"^gdb": "{} -batch -ex continue; wait $!",
    r"mistakes/|defects/|server=original": "{} >said || [ $? = 1 ]; grep -q Findings said",
    r"": "{}",
}
PRELUDE = """
set -ex
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
start() {
  : >errors
  "$@" 2>errors &
  for _ in {1..600}; do grep -q 127.0.0.1 errors && return; sleep 0.1; done
  cat errors; return 1
}
"""
# What pages take for granted, besides the files below.
BEFORE = {
    "exploring": """
        twinbed run vnx/rtt-switch --set packets=1000 --out out/before
        twinbed run vnx/rtt-switch --set packets=1000 --exact --out out/after
        twinbed sweep gpu/memcpy --vary size=16KiB,1MiB --set direction=h2d --out out/sweep
        cp -r out/sweep out/earlier""",
    "opencl": "twinbed aoc mine.cl -o aocl.aocx",
    "simulating": "twinbed aoc mine.cl -o aocl.aocx",
}


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def commands_of(page):
    """Its indented lines that start with a program, and its Python that needs no notebook."""
    lines = re.findall(r"^    (\S.*)", prose_of(page).replace("\\\n", ""), re.M)
    commands = [re.sub(r" +# .*", "", line) for line in lines if re.match(PROGRAM, line)]
    scripts = [code for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S) if "current()" not in code]
    return commands + [shlex.join([sys.executable, "-c", code]) for code in scripts]


def as_run(command):
    how = next(how for pattern, how in HOW.items() if re.search(pattern, command))
    command = re.sub(r"^tools/run (?=sweep)|^build/bin/twinbed ", "twinbed ", command)
    command = re.sub(r"^twinbed python", 'twinbed python --python "$TWINBED_PYNQ_PYTHON"', command)
    # After &&, a failure would not end the script.
    return how and how.format(re.sub(r"^tools/run ", "twinbed run ", command).replace(" && ", "; "))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("manual"))


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    shutil.copytree(ROOT / "docs/examples", folder, dirs_exist_ok=True)
    shutil.copy(guests.build(folder, ""), folder / "firmware.elf")
    shutil.copy(ROOT / "tb/firmware/models/example-int8.tflite", folder / "my.tflite")
    shutil.copy(ROOT / "tests/cli/opencl/vadd.cl", folder / "mine.cl")
    call("cc", ROOT / "tests/cli/opencl/tvm_host.c", "-o", "host", "-lOpenCL", cwd=folder)
    (folder / "sample.bin").write_bytes(bytes(32 * 32 * 3))
    (folder / "mine.pcapng").write_bytes(frames.pcapng(frames.spaced([frames.udp_frame()] * 10)))
    (folder / "my.fio").write_text("[job]\nfilename=/dev/nvme0n1\ndirect=1\nrw=randread\nsize=1m\n")
    (folder / "my_script.py").write_text("import pynq\nassert len(pynq.Device.devices) == 2\n")
    (folder / "lab.csv").write_text(
        re.search(r"```\n(My V100.*?)```", (ROOT / "docs/exploring.md").read_text(), re.S)[1]
    )
    return folder


def own_network():
    """The manual's ports may be taken on this computer."""
    prefix = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    permitted = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if permitted else []


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(as_run, commands_of(page)))], ids=lambda p: p.stem)
def test_its_commands_work(page, prefix, own_files, tmp_path):
    script = "\n".join([PRELUDE, BEFORE.get(page.stem, ""), *filter(None, map(as_run, commands_of(page)))])
    if "twinbed python" in script and not PYNQ_PYTHON:
        pytest.skip("TWINBED_PYNQ_PYTHON is not set; tools/test installs pynq")
    if page.stem == "first-run":  # whose reader edits the copy
        edited = re.search(r"```yaml\n(.*?)```", page.read_text(), re.S)[1]
        script = script.replace("twinbed check", f"echo {shlex.quote(edited)} >mine.yaml\ntwinbed check")
    shutil.copytree(own_files, tmp_path, dirs_exist_ok=True)
    variables = {"PATH": path_with(prefix), "PYTHONPATH": str(prefix / "lib/twinbed/tools/python")}
    call(*own_network(), "bash", "-c", script, cwd=tmp_path, **variables)


def test_the_readme_quotes_what_its_first_command_prints(prefix, tmp_path):
    quoted = re.findall(r"^    (rtt\..*)", (ROOT / "README.md").read_text(), re.M)
    printed = call(prefix / "bin/twinbed", "run", "vnx/rtt", cwd=tmp_path).stdout
    assert quoted and set(quoted) <= {line.strip() for line in printed.splitlines()}


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere_and_every_page_is_linked():
    linked = {ROOT / "README.md"}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
            linked.add(target)
    assert set(PAGES) <= linked
