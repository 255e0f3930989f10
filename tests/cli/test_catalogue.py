"""Everything that is shipped can be listed, described, checked and run, and matches what was published."""

import re

import pytest
from helpers import BEAT, ROOT, SANITIZED


def shipped(folder, pattern):
    return sorted(str(path.relative_to(ROOT / folder).with_suffix("")) for path in (ROOT / folder).glob(pattern))


FILES = shipped("scenarios", "**/*.yaml") + shipped("platforms", "*.yaml") + shipped("platforms/designs", "*.yaml")

# Each scenario is named after its finding. The words are from its cause, and from its remedy.
MISTAKES = {
    "arp-miss": ("192.168.0.10", "ARP discovery"),
    "collector-not-started": ("not running", "Start the collector"),
    "fec-mismatch": ("w0.cmac_1 has RS-FEC on", "same FEC"),
    "generator-in-loopback": ("LOOPBACK", "reset_fsm"),
    "generator-in-reset": ("reset_fsm", "Write 0"),
    "no-socket-match": ("60512", "mirror"),
    "rx-overflow": ("w1.krnl_s2mm_1", "Start"),
    "size-not-multiple-of-64": ("1000", "1024"),
    "socket-index-too-high": ("socket 4", "0 to 3"),
    "unmapped-register": ("0x88", "revision"),
}


def test_everything_listed_can_be_described(twinbed):
    names = re.findall(r"^  (\S+)  ", twinbed.call("list").stdout, re.MULTILINE)
    assert {*FILES, "alveo", "ethernet.switch", "vnx.cmac", "vnx.rtt", "poll"} <= set(names)
    for name in names:
        assert name in twinbed.call("describe", name).stdout


@pytest.mark.parametrize("name", FILES)
def test_check_accepts_what_is_shipped_and_runs_nothing(twinbed, name):
    twinbed.call("check", name)
    assert not list(twinbed.folder.iterdir())


def test_the_reference_is_up_to_date(twinbed):
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert page == twinbed.call("reference").stdout, "run: twinbed reference > docs/reference.md"


@pytest.mark.parametrize("name", shipped("scenarios/vnx/mistakes", "*.yaml"))
def test_a_mistake_raises_a_finding_with_cause_and_remedy(twinbed, name):
    result = twinbed.run(f"vnx/mistakes/{name}")
    assert result.codes == {name}
    finding = result.finding(name)
    assert set(finding) >= {"code", "where", "time_s", "count", "message"}
    assert " ".join(finding["message"].split()) in " ".join(result.stdout.split())
    for words in MISTAKES[name]:
        assert words in finding["message"]


@pytest.mark.parametrize("name", ["driver-sequence", "rtt", "rtt-switch", "throughput", "throughput-switch"])
def test_a_sound_scenario_has_no_findings(twinbed, name, revision):
    result = twinbed.run(f"vnx/{name}", {"packets": 300, "revision": revision})
    assert result["packets.received"] == 300
    assert not result.codes
    assert result.frames["in_flight"] == 0


@pytest.mark.skipif(SANITIZED, reason="takes minutes under the sanitizers, where the next two tests stand in for it")
def test_validate_meets_every_published_figure_and_none_has_drifted(twinbed):
    page = twinbed.call("validate", "--markdown").stdout
    assert page == (ROOT / "docs/fidelity.md").read_text(encoding="utf-8"), "if that is meant: validate --markdown"
    rows = page[page.index("## vnx/rtt") :].splitlines()
    assert sum("throughput.reported" in row for row in rows) == 2 * 23
    assert sum("rtt.cycles." in row for row in rows) == 2 * 5
    assert not any("known miss" in row for row in rows)


@pytest.mark.skipif(not SANITIZED, reason="the whole of validate covers it")
def test_validate_meets_the_figures_of_all_but_vnx(twinbed):
    for name in shipped("scenarios", "**/*.yaml"):
        if not name.startswith(("vnx/rtt", "vnx/throughput")):
            twinbed.call("validate", name)


@pytest.mark.skipif(not SANITIZED, reason="the whole of validate covers it")
@pytest.mark.parametrize("beats", range(1, 24))
def test_each_published_row_of_vnx_throughput_runs(twinbed, beats, revision):
    # The smallest and the largest payload keep their length, because some overflows need a long run.
    packets = 1_000_000 if beats in (1, 23) else 10_000
    result = twinbed.run("vnx/throughput", {"payload": beats * BEAT, "packets": packets, "revision": revision})
    assert result["packets.received"] == packets


def test_validate_fails_on_a_figure_that_is_missed(twinbed):
    figure = {"metric": "rtt.cycles.mean", "value": 400, "tolerance": "1%", "role": "predicted", "source": "none"}
    steps = [{"vnx.rtt": {"packets": 100}}]
    twinbed.call("validate", twinbed.scenario(steps, published=[figure]), code=1)
    twinbed.call("validate", twinbed.scenario(steps, published=[{**figure, "known_miss": "on purpose"}]))
