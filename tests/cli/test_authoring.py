"""`new`, the JSON Schema, completion and the manual page."""

import json
import re
import subprocess

import pytest
from conftest import BINARY
from helpers import ROOT, tool

SHIPPED = sorted([*(ROOT / "scenarios").rglob("*.yaml"), *(ROOT / "platforms").rglob("*.yaml")])


def test_a_copy_runs_as_the_original_does_but_has_no_published_figures(twinbed):
    assert "twinbed run" in twinbed.call("new", "vnx/rtt").stdout
    copy, original = (twinbed.run(name, {"packets": 100}) for name in ("rtt.yaml", "vnx/rtt"))
    assert copy.json["config"] == original.json["config"]
    text = (twinbed.folder / "rtt.yaml").read_text()
    assert "published" not in text
    assert (twinbed.folder / re.search(r"\$schema=(\S+)", text)[1]).read_text() == twinbed.call("schema").stdout


@pytest.mark.parametrize("name", ["nic/rx", "testbed/faults/narrow-slot", "alveo-switch", "vnx-basic", "p4800x"])
def test_each_kind_of_copy_is_valid(twinbed, name):
    twinbed.call("new", name, "mine/é 1")
    assert "is a valid" in twinbed.call("check", "mine/é 1.yaml").stdout


def test_new_replaces_nothing(twinbed):
    (twinbed.folder / "rtt.yaml").write_text("mine")
    assert "exists" in twinbed.call("new", "vnx/rtt", code=2).stderr
    assert (twinbed.folder / "rtt.yaml").read_text() == "mine"
    assert "did you mean 'vnx/rtt'" in twinbed.call("new", "vnx/rt", code=2).stderr


@pytest.fixture(scope="module")
def validator():
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(subprocess.run([BINARY, "schema"], capture_output=True, check=True).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def as_json(text):
    """Editors take keys for text."""
    return json.loads(json.dumps(pytest.importorskip("yaml").safe_load(text)))


def test_the_schema_accepts_the_shipped_files_and_those_of_the_manual(validator):
    pages = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    for text in [*(file.read_text() for file in SHIPPED), *re.findall(r"```yaml\n(.*?)```", pages, re.S)]:
        if "model: uppercase" not in text:  # which is a plugin's
            validator.validate({"twinbed": 1} | as_json(text))


@pytest.mark.parametrize(
    "text",
    [
        "step: []",
        "steps: [{vnx.rt: {}}]",
        "steps: [{parallel: [[{vnx.rtt: {packet: 1}}]]}]",
        "steps: [{gpu.launch: {kernel: saxpy, nn: 1}}]",
        "platform: {components: {a: {model: alveoo}}}",
        "components: {a: {model: alveo, design: {components: {k: {model: vnx.mm2s, clok: 1}}}}}",
        "repeat: {r: {links: {a: {lenght: 1m}}}}",
    ],
)
def test_the_schema_finds_a_misspelt_name(validator, text):
    assert not validator.is_valid({"twinbed": 1} | as_json(text))


def test_the_schema_has_what_the_declarations_say(validator):
    cable = validator.schema["definitions"]["link"]["properties"]
    assert cable["up"]["anyOf"][0]["enum"] == ["on", "off"]
    assert cable["length"]["default"] == "2 m"


BASH = """
source <("$0" completion bash)
COMP_WORDS=("$0" "$@") COMP_CWORD=$#
_twinbed "$0"
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["s"], "sweep serve schema"),
        (["run", "vnx/rt"], "vnx/rtt vnx/rtt-switch"),
        (["--plugin", "missing.so", "run", "mi"], "mine.yaml"),
        (["run", "vnx/rtt", "--w"], "--wave --window"),
        (["run", "vnx/rtt", "--wave", "--set", "c"], "clock= cable="),
        (["run", "vnx/rtt", "--out", ""], ""),
        (["describe", "vnx.mm"], "vnx.mm2s"),
    ],
)
def test_bash_completes(twinbed, monkeypatch, words, offers):
    monkeypatch.chdir(twinbed.folder)
    (twinbed.folder / "mine.yaml").touch()
    assert tool("bash", "-c", BASH, BINARY, *words) == offers + "\n"


def test_the_manual_page_has_every_command_and_option(twinbed):
    (twinbed.folder / "page").write_text(twinbed.call("manual").stdout)
    assert tool("sh", "-c", 'groff -man -ww -z "$0" 2>&1', twinbed.folder / "page") == ""
    page = tool("groff", "-man", "-Tascii", "-P-cbou", "-rHY=0", twinbed.folder / "page")
    for command in twinbed.call("complete", "").stdout.split():
        assert f"twinbed {command}\n" in page
        assert all(option in page for option in twinbed.call("complete", command, "--").stdout.split())
