"""The two examples, built against an installation as their page says, and plugins that are wrong."""

import json
import math
import re
import shutil

import pytest
from explore_helpers import column, sweep
from helpers import ROOT
from installed import call, call_without_checkout, install, path_with

EXAMPLES = ROOT / "docs/examples"

# Beside the examples: a card with registers, a target that never answers, one that complains, and a name that is taken.
OTHERS = """
#include <tlm_utils/simple_target_socket.h>
#include "models/pcie/card.h"
#include "models/pcie/tlm_card.h"
using namespace twinbed;
struct Doubler : pcie::Card {
    explicit Doubler(const sc_core::sc_module_name& name) : Card(name) { expose(bank); }
    RegisterBank bank{this, 0x100};
    Register in{bank, 0, "in", ""};
    Register out{bank, 4, "out", "", Register::shows([this](Time) { return 2 * *in; })};
};
struct Mute : pcie::TlmCard {
    explicit Mute(const sc_core::sc_module_name& name) : TlmCard(name, 4_KiB) {
        socket.register_b_transport(this, &Mute::serve);
        attach(socket);
    }
    void serve(tlm::tlm_generic_payload&, sc_core::sc_time&) { wait(never); }
    tlm_utils::simple_target_socket<Mute> socket{"socket"};
    sc_core::sc_event never;
};
struct Noisy : pcie::TlmCard {
    explicit Noisy(const sc_core::sc_module_name& name) : TlmCard(name, 4_KiB) {
        socket.register_b_transport(this, &Noisy::serve);
        attach(socket);
        if (getenv("UNBOUND")) port.emplace("forgotten");
    }
    void serve(tlm::tlm_generic_payload& access, sc_core::sc_time&) {
        access.set_response_status(tlm::TLM_OK_RESPONSE);
        if (access.get_address() == 0) SC_REPORT_WARNING("noisy", "getting warm");
        if (access.get_address() == 4) SC_REPORT_ERROR("noisy", "too hot");
        sc_assert(access.get_address() != 8);
        if (access.get_address() == 12) throw std::runtime_error("thrown");
        if (access.get_address() == 16) sc_core::sc_stop();
    }
    tlm_utils::simple_target_socket<Noisy> socket{"socket"};
    std::optional<tlm_utils::simple_target_socket<Noisy>> port;
};
const Models::Add<Noisy> noisy{"noisy", ""};
const Models::Add<Doubler> doubler{"doubler", ""};
const Models::Add<Mute> mute{"mute", ""};
const Models::Add<Mute> taken{getenv("TAKEN") ? getenv("TAKEN") : "mute", ""};
"""
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(all CXX)
add_subdirectory(uppercase)
add_subdirectory(tlm-target)
find_package(twinbed 0.1 REQUIRED)
add_library(others MODULE others.cpp)
target_link_libraries(others PRIVATE twinbed::plugin)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    prefix = install(folder)
    shutil.copytree(prefix / "share/doc/twinbed/docs/examples", folder, dirs_exist_ok=True)
    (folder / "CMakeLists.txt").write_text(PROJECT)
    # All the installed headers must compile with nothing beside them.
    headers = prefix / "include/twinbed"
    includes = "".join(f'#include "{header.relative_to(headers)}"\n' for header in sorted(headers.rglob("*.h")))
    (folder / "others.cpp").write_text(includes + OTHERS)
    options = ["-G", "Ninja", f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}", "-DCMAKE_UNITY_BUILD=ON"]
    call_without_checkout("cmake", "-B", "build", *options, cwd=folder, PATH=path_with(prefix))
    call_without_checkout("cmake", "--build", "build", "--parallel", 1, cwd=folder)
    return folder


@pytest.fixture
def shout(built):
    return built / "uppercase/shout.yaml", "--plugin", built / "libuppercase.so"


@pytest.fixture
def gcd(built, twinbed):
    def run(settings=None, *options, steps=None, code=0):
        scenario = built / "tlm-target/gcd.yaml"
        if steps:
            scenario = twinbed.scenario(steps, {"components": {"card": {"model": "gcd_card"}}})
        return twinbed.run(scenario, settings, "--plugin", built / "libgcd.so", *options, code=code)

    return run


def test_the_example_is_under_100_lines():
    assert sum(len(file.read_text().splitlines()) for file in (EXAMPLES / "uppercase").glob("*.*")) < 100


def test_the_public_headers_are_installed(built):
    page = next((ROOT / "docs").rglob("compatibility.md")).read_text()
    (headers,) = built.glob("*/include/twinbed")
    rows = re.findall(r"^\| `(\S+/)` \| (.*) \|$", page, re.M)
    named = [headers / folder / name for folder, names in rows for name in re.findall(r"`(\w+\.h)`", names)]
    assert len(named) >= 19 and all(header.exists() for header in named)


def test_the_installed_program_runs_the_example(built, shout, tmp_path):
    (program,) = built.glob("*/bin/twinbed")
    said = call_without_checkout(program, *shout[1:], "run", shout[0], cwd=tmp_path).stdout
    assert "HELLO FROM A PLUGIN" in said


def test_it_is_checked_and_described(twinbed, shout):
    assert "takes 1 to 1000" in twinbed.call("check", *shout, "--set", "card.upper.latency=0", code=2).stderr
    assert "Pipeline depth" in twinbed.call(f"--plugin={shout[2]}", "describe", "uppercase").stdout
    assert "shout.time" in twinbed.call("describe", "shout", *shout[1:]).stdout
    assert "shout" in json.loads(twinbed.call("schema", *shout[1:]).stdout)["definitions"]["step"]["properties"]
    assert "--plugin" in twinbed.call("check", shout[0], code=2).stderr


def test_it_has_a_waveform_and_the_same_result_without_shortcuts(twinbed, shout):
    result = twinbed.run(shout[0], {"text": "abc DEF"}, *shout[1:], "--wave")
    assert result.counters["card.upper.letters"] == 3
    assert "card.upper.in.transfer" in (result.folder / "wave.gtkw").read_text()
    assert twinbed.run(shout[0], {"text": "abc DEF"}, *shout[1:], "--exact").repeatable == result.repeatable


def test_it_can_be_swept(twinbed, shout):
    rows = sweep(twinbed, *shout, "--vary", "text=a,ab,abc", "--column", "card.upper.letters")
    assert column(rows, "card.upper.letters", float) == [1, 2, 3]
    assert "--plugin" in rows[0]["command"]


def test_the_environment_names_plugins_too(twinbed, built, shout, monkeypatch):
    monkeypatch.setenv("TWINBED_PLUGINS", f"{built}/libgcd.so:{shout[2]}")
    listed = twinbed.call("list", *shout[1:]).stdout
    assert "gcd_card" in listed and "uppercase" in listed


@pytest.mark.parametrize(("a", "b"), [(1071, 462), (2971215073, 1836311903), (12, 0)])
def test_a_plain_target_computes(gcd, a, b):
    result = gcd({"a": a, "b": b})
    assert result["gcd"] == math.gcd(a, b)
    assert gcd({"a": a, "b": b}, "--exact").repeatable == result.repeatable


def test_the_time_that_it_waits_passes(gcd):
    steps = [{"parallel": [{"read": {"register": f"card.bar.{4 * n}", "as": f"r{n}"}} for n in range(3)]}]
    short, long = (gcd({"card.step": step}, "--wave", steps=steps) for step in ("1ms", "2ms"))
    assert long.json["simulated_time_s"] - short.json["simulated_time_s"] == pytest.approx(3e-3)
    assert "card.address" in (long.folder / "wave.gtkw").read_text()


def test_its_errors_are_findings(gcd):
    result = gcd(steps=[{"read": {"register": "card.bar.0x40", "as": "word"}}])
    assert result["word"] == 0xFFFFFFFF
    assert "0x40" in result.finding("access-refused")["message"]


def test_a_poll_that_never_holds_ends(gcd):
    poll = {"register": "card.bar.0", "until": 5}
    endless = gcd({"card.patience": "1ms"}, steps=[{"poll": poll}], code=1)
    assert "card.patience" in endless.finding("aborted")["message"]
    assert gcd({"card.patience": "1ms"}, steps=[{"poll": poll | {"timeout": "2ms"}}], code=1).codes == {"poll-timeout"}


def test_a_card_with_registers_and_a_target_that_never_answers(twinbed, built):
    platform = {"components": {"card": {"model": "doubler"}, "mute": {"model": "mute"}}}
    steps = [
        {"write": {"card.bar.in": 21}},
        {"read": {"register": "card.bar.out", "as": "out"}},
        {"read": "mute.bar.8"},
    ]
    result = twinbed.play(steps, None, "--plugin", built / "libothers.so", platform=platform, code=1)
    assert result["out"] == 42
    assert "does not answer an access at 0x8" in result.finding("aborted")["message"]


@pytest.mark.parametrize(
    ("offset", "words"),
    [(0, None), (4, "noisy: too hot"), (8, "!= 8"), (12, "thrown"), (16, "sc_stop"), (None, "card.forgotten")],
)
def test_what_a_model_reports_through_systemc_comes_in_plain_words(twinbed, built, monkeypatch, offset, words):
    if offset is None:
        monkeypatch.setenv("UNBOUND", "1")
    scenario = twinbed.scenario([{"read": f"card.bar.{offset or 0}"}], {"components": {"card": {"model": "noisy"}}})
    process = twinbed.call("run", scenario, "--plugin", built / "libothers.so", "--json", code=int(bool(words)))
    messages = [finding["message"] for finding in json.loads(process.stdout)["findings"]]
    assert not re.search(r"\([EWFI]\d+\)", process.stdout + process.stderr)
    assert words in messages[0] if words else not messages and "Warning: noisy: getting warm" in process.stderr


def test_wrong_plugins_are_refused(twinbed, built, monkeypatch):
    def refusal(file):
        return twinbed.call("--plugin", file, "list", code=2).stderr

    good = (built / "libgcd.so").read_bytes()
    at = good.index(b"twinbed_headers_") + len("twinbed_headers_")
    (twinbed.folder / "stale.so").write_bytes(good[:at] + b"x" + good[at + 1 :])
    (twinbed.folder / "empty.c").write_text("")
    call("cc", "-shared", "empty.c", "-o", "empty.so", cwd=twinbed.folder)
    assert "another release" in refusal("stale.so")
    assert "adds nothing" in refusal("empty.so")
    assert "cannot be loaded" in refusal("empty.c")
    assert "no such file" in refusal("missing.so")
    monkeypatch.setenv("TAKEN", "alveo")
    assert "there is a model 'alveo' already" in refusal(built / "libothers.so")
