"""report.html, opened in headless Chromium and driven through its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess

import pytest
from explore_helpers import column, sweep
from helpers import SANITIZED
from python_helpers import DEADLINE

HOSTILE = "</script><img src=x onerror=alert(1)> & <!--"


class Browser:
    def __init__(self, profile):
        (commands, self.commands), (self.answers, answers) = os.pipe(), os.pipe()
        # It takes the two pipes as 3 and 4. No name resolves, so it reaches no other host.
        shell = f'exec chromium "$@" 3<&{commands} 4>&{answers}'
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--window-size=1280,900"]
        options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        words = ["bash", "-c", shell, "chromium", *options, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(words, pass_fds=(commands, answers), stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.inbox, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.inbox:
            assert select.select([self.answers], [], [], DEADLINE)[0], "Chromium does not answer"
            more = os.read(self.answers, 1 << 16)
            assert more, "Chromium has ended"
            self.inbox += more
        message, _, self.inbox = self.inbox.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        os.write(
            self.commands, json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0"
        )
        while "id" not in (answer := self.receive()):
            pass
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, folder):
        """The page must load nothing else, and raise no error."""
        self.events.clear()
        address = (folder / "report.html").as_uri()
        self.call("Page.navigate", url=address)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        requested = [one["request"]["url"] for one in self.seen("Network.requestWillBeSent")]
        assert [url for url in requested if not url.startswith("data:")] == [address]
        assert self("document.querySelectorAll('img').length") == 0

    def __call__(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert not answer.get("exceptionDetails") and not self.seen("Runtime.exceptionThrown")
        assert not self.seen("Log.entryAdded")
        return answer["result"].get("value")

    def texts(self, selector):
        return self(f"[...document.querySelectorAll({json.dumps(selector)})].map(one => one.textContent)")

    def charts(self):
        """Each chart's points by the label of their series. A chart must have drawn something."""
        inked = "chart.canvas.toDataURL() != chart.canvas.cloneNode().toDataURL()"
        points = "set.data.map(one => one.x === undefined ? one : [one.x, one.y])"
        series = f"chart.data.datasets.map(set => [set.label, {points}])"
        found = self(f"Object.values(Chart.instances).map(chart => [{inked}, Object.fromEntries({series})])")
        assert all(inked for inked, _ in found)
        return [chart for _, chart in found]

    def click(self, selector, text):
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        self(f"{matches}.findLast(one => one.textContent == {json.dumps(text)}).click()")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if SANITIZED or not shutil.which("chromium"):
        pytest.skip("the release build tests the pages, where Chromium is installed")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.process.terminate()
    started.process.wait()


def test_a_run_shows_its_platform_histogram_published_figures_and_latency_split(twinbed, browser):
    result = twinbed.run("vnx/rtt")
    browser.open(result.folder)
    assert {"w0", "w1"} <= set(browser.texts("svg .name"))
    assert f"{result.json['bottleneck']['utilization']:.0%}" in browser.texts("svg text")
    histogram, hops = browser.charts()
    samples = result.samples()
    assert dict(histogram["rtt"])[308] == samples.count(308) / len(samples)
    marks = browser("Object.values(Chart.instances)[0].config.options.plugins.annotations.marks.map(mark => mark.x)")
    assert marks == [305, 307.75, 308, 326]
    assert sum(hops["moving"] + hops["queued"]) == pytest.approx(result["rtt.mean"], rel=0.01)


@pytest.mark.parametrize("scenario", ["testbed/pipeline", "vnx/mistakes/arp-miss", "vnx/shared-switch", "mcu/infer"])
def test_other_runs_show_every_part_apart_and_every_finding(twinbed, browser, scenario):
    result = twinbed.run(scenario)
    browser.open(result.folder)
    assert set(result.json["config"]["platform"]["components"]) <= set(browser.texts("svg .name"))
    boxes = browser("[...document.querySelectorAll('svg .box')].map(box => box.getBoundingClientRect().toJSON())")
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    assert browser.texts(".finding p") == [finding["message"] for finding in result.json["findings"]]


def test_a_sweep_shows_curves_published_points_its_front_and_a_table_that_sorts(twinbed, browser):
    goals = ["--minimize", "size", "--maximize", "copy.bandwidth"]
    rows = sweep(
        twinbed, "gpu/memcpy", "--vary", "size=16000,1000,0,32000", "--vary", "direction=h2d,d2h", *goals, code=1
    )
    browser.open(twinbed.last)

    def points(wanted):
        return sorted([int(row["size"]), float(row["copy.bandwidth"])] for row in rows if wanted(row))

    curves, *_, front = browser.charts()
    assert curves["direction=d2h"] == points(lambda row: row["direction"] == "d2h" and row["status"] == "passed")
    assert [32000, 5.9e9] in curves["published"] and len(curves["published"]) == 6
    assert front["on the front"] == points(lambda row: row["pareto"] == "1")

    order = "section:last-of-type tbody td:first-child"
    assert browser.texts(order) == column(rows, "point")
    for _ in range(2):
        browser.click("th", "copy.bandwidth")
    assert browser.texts(order) == column(sorted(rows, key=lambda row: -float(row["copy.bandwidth"] or 0)), "point")
    browser.click(order, "5")
    assert browser.texts(".command code") == [rows[4]["command"] + " --wave"]
    assert rows[4]["note"] in browser.texts("p.bad")
    browser("{ const list = [...document.querySelectorAll('select')].at(-1); list.value = 'd2h'; list.onchange() }")
    assert [chart["twin"] for chart in browser.charts() if "published" in chart] == [curves["direction=d2h"]]


def test_searches_repeats_and_long_tables(twinbed, browser):
    dma = ["pcie/dma", "--set", "transfers=20"]
    sweep(twinbed, *dma, "--vary", "lanes=2,4", "--search", "size=1..8", "--while", "size * lanes < 13", "--repeat", 2)
    browser.open(twinbed.last)
    assert browser.charts()[0]["twin"] == [[2, 6], [4, 3]]
    sweep(twinbed, *dma, "--vary", "size=1..9999", "--vary", "lanes=1,2", "--samples", 60)
    browser.open(twinbed.last)
    assert sum(map(len, browser.charts()[0].values())) == 60
    browser.click("button", "Next")
    assert browser.texts("section:last-of-type tbody td:first-child") == [str(point) for point in range(51, 61)]


def test_a_comparison_and_a_calibration_show_both_sides(twinbed, browser):
    near, far = (twinbed.run("vnx/rtt", {"packets": 100, "cable": cable}) for cable in ("1m", "3m"))
    twinbed.call("compare", near.folder.name, far.folder.name, "--out", "both", code=1)
    browser.open(twinbed.folder / "both")
    shown = browser.charts()[-1]
    for label, result in ("A: ", near), ("B: ", far):
        assert {cycles for cycles, share in shown[label + result.folder.name] if share} == set(result.samples())
    assert "link.length" in browser.texts("td")

    (twinbed.folder / "lab.csv").write_text("size,dma.bandwidth (Gb/s)\n1024,13\n2048,13.1\n4096,13.2\n")
    twinbed.call("calibrate", "pcie/dma", "--set=transfers=20", "--measured=lab.csv", "--fit=lanes", "--out=fit")
    browser.open(twinbed.folder / "fit")
    (chart,) = browser.charts()
    assert (chart["measured"], chart["measured, held out"]) == ([[1024, 13e9], [4096, 13.2e9]], [[2048, 13.1e9]])
    assert len(chart["before"]) == len(chart["fitted"]) == 3


def test_a_users_text_stays_text(twinbed, browser):
    steps = [{"nvme.fio": {"job": "[a]\nfilename=/dev/nvme0n1\nsize=8k\ndescription=$text"}}]
    scenario = twinbed.scenario(steps, "ssd-host", title=HOSTILE, vars={"text": HOSTILE})
    sweep(twinbed, scenario, "--vary", f"text={HOSTILE},plain")
    for folder in twinbed.run(scenario).folder, twinbed.last:
        browser.open(folder)
        assert browser.texts("h1") == [HOSTILE] == [browser("document.title")]
        assert any(HOSTILE in chip for chip in browser.texts(".chip"))


def test_the_report_can_be_left_out(twinbed):
    assert not (twinbed.run("pcie/dma", {"transfers": 20}, "--no-report").folder / "report.html").exists()
