"""twinbed compare, and the files of measurements that it and calibrate read."""

import bisect
import csv
import io
import json
import math
import random
import shutil

import pytest
from conftest import Twinbed
from explore_helpers import read_csv, refusal, sweep
from helpers import SANITIZED

SHORT = {"packets": 1000}


def compare(twinbed, *arguments, code=0):
    return json.loads(twinbed.call("compare", *arguments, "--json", "--no-report", code=code).stdout)


def figures(comparison):
    return {figure["name"]: figure for figure in comparison["figures"]}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    twinbed = Twinbed(tmp_path_factory.mktemp("runs"))
    return twinbed.run("vnx/rtt", SHORT), twinbed.run("vnx/rtt", {**SHORT, "link.length": "2.5m"})


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    twinbed = Twinbed(tmp_path_factory.mktemp("swept"))
    sweep(twinbed, "pcie/dma", "--set", "transfers=20", "--vary", "size=64,1024,65536", "--vary", "op=read,write")
    return twinbed.last


def test_two_results_differ_in_metrics_distributions_and_configuration(twinbed, runs):
    near, far = runs
    assert compare(twinbed, near.folder, twinbed.run("vnx/rtt", SHORT, "--exact").folder)["configuration"] == []
    comparison = compare(twinbed, near.folder, far.folder / "result.json", code=1)
    assert comparison["configuration"] == [{"key": "link.length", "a": "2 m", "b": "2.5 m"}]
    found = figures(comparison)
    assert found["rtt.mean"]["change"] == pytest.approx(far["rtt.mean"] / near["rtt.mean"] - 1)
    a, b = sorted(near.samples()), sorted(far.samples())
    assert (found["rtt.p99"]["a"], found["rtt.p50"]["b"]) == (a[989], b[499])
    gaps = [abs(bisect.bisect(a, value) - bisect.bisect(b, value)) / 1000 for value in a + b]
    assert found["rtt.distance"]["b"] == pytest.approx(max(gaps))


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--tolerance 0.4%", 1),  # two times half a metre are 5 ns of 1054
        ("--tolerance 0.005", 0),
        ("--tolerance rtt.mean=4.5ns --tolerance 50%", 1),
        ("--tolerance rtt.*=0 --tolerance rtt.mean=5.5ns", 0),
    ],
)
def test_the_tolerance_decides_the_exit_status(twinbed, runs, options, code):
    compare(twinbed, *(run.folder for run in runs), "--only", "rtt.mean", *options.split(), code=code)


def test_counters_findings_and_the_status_count_too(twinbed, runs):
    near, far = (run.folder for run in runs)
    compare(twinbed, near, far, "--ignore", "rtt.*")
    compare(twinbed, near, far, "--tolerance", "20%")
    compare(twinbed, near, far, "--tolerance", "20%", "--tolerance", "rtt.distance=0.1", code=1)
    lossy = twinbed.run("vnx/rtt", {**SHORT, "link.loss": 0.005}, code=1)
    comparison = compare(twinbed, near, lossy.folder, "--tolerance", "20%", code=1)
    beyond = {name for name, figure in figures(comparison).items() if not figure["within_tolerance"]}
    assert beyond == {"link.drop_link_loss", "findings.link-loss", "frames.dropped"}
    assert "passed and failed" in compare(twinbed, near, lossy.folder, "--only", "packets.sent", code=1)["problems"][0]
    assert "did you mean 'rtt.mean'" in refusal(twinbed, "compare", near, far, "--tolerance", "rtt.maen=1%")
    assert "2%" in refusal(twinbed, "compare", near, far, "--tolerance", "5")
    assert "no such file" in refusal(twinbed, "compare", near, "nowhere")


def test_a_result_is_compared_with_the_rows_that_have_its_settings(twinbed, runs):
    file = twinbed.folder / "lab.csv"
    file.write_text("cable,rtt.mean\n2 m,1000 ns\n30 m,9 us\n200 cm,1.04 us\n")
    comparison = compare(twinbed, runs[0].folder, file)
    assert [(one["name"], one["b"]) for one in comparison["figures"]] == [("rtt.mean", pytest.approx(1.02e-6))]
    assert figures(comparison)["rtt.mean"]["change"] == pytest.approx(runs[0]["rtt.mean"] / 1.02e-6 - 1)
    assert "cable=30m" in comparison["notes"][0]
    compare(twinbed, file, runs[0].folder, "--tolerance", "3%", code=1)
    file.write_text("cable,rtt.mean\n30 m,9 us\n")
    assert "same cable" in refusal(twinbed, "compare", runs[0].folder, file)
    file.write_text("Metric;Value;Unit\nrtt.mean;1,054;µs\nrtt.cycles.min;305;\n", encoding="cp1252")
    assert [one["b"] for one in compare(twinbed, runs[0].folder, file)["figures"]] == [1.054e-6, 305]


def test_measured_samples_are_compared_as_a_distribution(twinbed, runs):
    file = twinbed.folder / "lab.csv"
    file.write_text("RTT (us)\n" + "".join(f"{cycles / 292:.4f}\n" for cycles in runs[0].samples()))
    for measured in file, runs[0].folder / "rtt.csv":
        assert figures(compare(twinbed, runs[0].folder, measured, "--tolerance", "0"))["rtt.distance"]["b"] == 0
    compare(twinbed, runs[1].folder, file, "--tolerance", "0", code=1)


def with_samples(twinbed, run, edit):
    folder = shutil.copytree(run.folder, twinbed.folder / "edited")
    (folder / "rtt.csv").write_bytes(edit((folder / "rtt.csv").read_bytes()))
    return folder


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text + b"\n \n",
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "bom", "blank lines", "no last line end"],
)
def test_samples_that_an_editor_has_saved_are_the_same_samples(twinbed, runs, edit):
    comparison = compare(twinbed, runs[0].folder, with_samples(twinbed, runs[0], edit))
    assert figures(comparison)["rtt.distance"]["b"] == 0


@pytest.mark.parametrize("row", [b"7,x,y", b"7,308", b"7,nan,1", b"7,308,1054,8"])
def test_a_damaged_row_is_no_sample(twinbed, runs, row):
    edited = with_samples(twinbed, runs[0], lambda text: text + row)
    assert f"rtt.csv:1002: '{row.decode()}' is not" in refusal(twinbed, "compare", runs[0].folder, edited)


def test_samples_that_cannot_be_compared_are_named(twinbed, runs):
    edited = with_samples(twinbed, runs[0], lambda text: text.replace(b",", b";"))
    for sides in (runs[0].folder, edited), (edited, runs[0].folder):
        assert f"{edited} has no samples in rtt.csv" in " ".join(compare(twinbed, *sides)["notes"])


def test_two_sweeps_are_compared_point_by_point(twinbed, swept):
    turned = ["pcie/dma", "--set", "transfers=20", "--vary", "op=write,read"]
    sweep(twinbed, *turned, "--vary", "size=64KiB,64,1KiB")
    assert len(compare(twinbed, swept, twinbed.last)["figures"]) == 12
    sweep(twinbed, *turned, "--vary", "size=64")
    assert "4 of its settings" in compare(twinbed, swept, twinbed.last, code=1)["problems"][0]


def test_what_was_not_compared_does_not_pass(twinbed, swept):
    latency = next(row for row in read_csv(swept / "sweep.csv") if row["size"] == "64")["dma.latency"]
    (twinbed.folder / "lab.csv").write_text(f"size,op,dma.latency\n64,read,{latency}\n65,read,999\n")
    assert "size=65" in compare(twinbed, swept, "lab.csv", code=1)["problems"][0]
    sweep(twinbed, "pcie/dma", "--set", "transfers=20", "--vary", "lanes=8,999", code=1)
    assert "both are invalid" in compare(twinbed, twinbed.last, twinbed.last, code=1)["problems"][0]
    twinbed.call("run", "pcie/dma", "--set", "transfers=20", "--out", twinbed.last, "--overwrite")
    assert "both a run and a sweep" in refusal(twinbed, "compare", swept, twinbed.last)


TRUTH = [(64, "read", 12.5, 0.5375), (1024, "write", 48.125, 1.25), (65536, "read", 1234.5, 10.0)]  # Gb/s and us


def saved_as_people_do(chance):
    separator, comma = chance.choice(",;\t"), chance.random() < 0.5
    in_cells, grouped = chance.random() < 0.3, chance.random() < 0.3
    case = chance.choice([str, str.upper, str.lower])
    bracket = chance.choice(["{} ({})", "{} [{}]", "{}_{}", "{} in {}"])

    def number(value, unit):
        text = f"{value:,}" if grouped else str(value)
        text = text.translate(str.maketrans(",.", ".,")) if comma else text
        return f"{text} {unit}" if in_cells else text

    def title(name, unit):
        name = name.replace(".", chance.choice("._ "))
        return case(name if in_cells else bracket.format(name, unit))

    header = [title("size", "bytes"), case("op"), title("dma.bandwidth", "Gb/s"), title("dma.latency", "us"), "Who"]
    rows = [[number(s, "B"), case(op), number(b, "Gb/s"), number(t, "µs"), 'a "b", c; d'] for s, op, b, t in TRUTH]
    order = chance.sample(range(5), 5)
    rows = [[row[place] for place in order] for row in [header, *chance.sample(rows, 3)]]
    for _ in range(chance.randrange(3)):
        rows.insert(chance.randrange(5), chance.choice([[], [""] * 5, ["# a remark"]]))
    above = chance.choice([[], [["DMA latency, card 2; 3 March"], []], [["dma.latency"]], [[f"sep={separator}"]]])
    text = io.StringIO()
    ending = chance.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=chance.randrange(2)).writerows(above + rows)
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def test_measurements_read_the_same_however_they_were_saved(twinbed, swept):
    expected = {(size, "dma.bandwidth"): rate * 1e9 for size, _, rate, _ in TRUTH}
    expected |= {(size, "dma.latency"): time * 1e-6 for size, _, _, time in TRUTH}
    file = twinbed.folder / "lab.csv"
    for seed in range(10 if SANITIZED else 40):
        file.write_bytes(saved_as_people_do(random.Random(seed)))
        found = compare(twinbed, swept, file, code=1)["figures"]
        read = {(one["settings"]["size"]["value"], one["name"]): one["b"] for one in found}
        assert len(found) == 6 and read == pytest.approx(expected, rel=1e-12), seed


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("size;dma.bandwidth (Gb/s)\n64;49,231", "", 49.231e9),
        ("size\tdma.bandwidth (Gb/s)\n64\t49,231", "--decimal comma", 49.231e9),
        ("size\tdma.bandwidth (Mb/s)\n64\t49,231", "--decimal point", 49.231e9),
        ("size;dma.bandwidth (Mb/s)\n64;49 231,5", "", 49.2315e9),
        ("size,dma.bandwidth (GB/s)\n64,2", "", 16e9),
        ("size,dma.bandwidth\n[B],[Gb/s]\n64,2\n1024,n/a\nMean,2\nMeasured by Ann", "", 2e9),
        ("# size,dma.bandwidth\n6.400e+01,2.000e+09\n#1024,1", "", 2e9),  # as NumPy saves it
        ("size,dma.bandwidth (Gb/s),run\n64,2,90", "", 2e9),
        ("size,dma.bandwidth (Gb/s),remark\n64,2.5,90", "", 2.5e9),
        ("size,dma.bandwidth (Gb/s),remark\n64,2,90", "--decimal point", 2e9),
        ("size,dma.bandwidth (Gb/s),remark\n64,2,3 runs", "", 2e9),
        ("size,Bandwidth (Gbps)\n64,2", "", 2e9),
        ("Bytes,Speed (Gb/s)\n64,2", "--column bytes=size --column speed=dma.bandwidth", 2e9),
    ],
)
def test_other_forms(twinbed, swept, text, options, value):
    (twinbed.folder / "lab.csv").write_text(text)
    found = compare(twinbed, swept, "lab.csv", *options.split(), code=(0, 1))["figures"]
    assert found and all(math.isclose(one["b"], value) for one in found)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("size\tdma.bandwidth (Gb/s)\n64\t49,231", "lab.csv:2: the comma in '49,231' could mark decimals or thousands"),
        ("size,dma.bandwidth (Gb/s)\n64,49,231", "lab.csv:2: this row has 3 cells and the header 2"),
        ("size;dma.latency (us)\n64;1,5\n1024;2.5", "lab.csv:3: '2.5' is no number if the decimal mark is ','"),
        ("size,dma.latency (us),Remark\n16384,2,90", "lab.csv:2: the comma in '2,90' could mark decimals"),
        ("size,dma.latency,who\n64,1.5 us,Ann\n1024,2,90 us", "lab.csv:3: the comma in '2,90 us'"),
        ("size,dma.latency,dma.bandwidth,who\n64,2,90,12.5,Ann", "the comma in '2,90'"),
        ("metric,value,who\ndma.latency,1,\ndma.bandwidth,1,234.5", "the comma in '1,234.5'"),
        ("size,dma\n64,1", "could be dma.bandwidth or dma.latency"),
        ("size,dma.latency,DMA latency (us)\n64,1,1", "are both dma.latency"),
        ("tranfers,dma.latency\n64,1", "the setting 'transfers'"),
        ("Transfer size (B),dma.latency\n64,1", "the setting 'size'"),
        ("size,dma.bandwidth,dma.latancy\n64,1,1", "the metric 'dma.latency'"),
        ("size;dma.latency (ns)\n64;926\n1024;2.898", "lab.csv:3: the point in '2.898' could mark"),
        ('size,dma.latency,remark\n64,1,"3.5 inch\n1024,2,\n65536,3,ok"', "lab.csv:2: a quote in this row"),
        ("size,dma.latency (GHz)\n64,1", "'GHz' is no unit for dma.latency"),
        ("size,dma.latency\n64,slow", "lab.csv:2: 'slow' under 'dma.latency' is not a number"),
        ("dma.latency,size\n#DIV/0!,64", "is not a number"),
        ("size,dma.latency\n,1", "is empty"),
        ('size,dma.latency\n64,"1\n', "quote is not closed"),
        ("size,speed\n64,1", "no header names a metric"),
        ("size,dma.latency\n", "no row below"),
        ("PK\3\4\0\0", "save the sheet as CSV"),
    ],
)
def test_an_ambiguous_or_broken_file_is_refused_with_its_cause(twinbed, swept, text, words):
    (twinbed.folder / "lab.csv").write_text(text)
    assert words in refusal(twinbed, "compare", swept, "lab.csv")
