"""Job files and iologs: how they are read, and that they mean what they mean to fio."""

import pytest
from helpers import tool
from pytest import approx
from test_fio import RAW, fio, job_text, parse_log, save
from test_nvme import KIB, message

V2 = "fio version 2 iolog\ndata add\ndata open\n"
V3 = "fio version 3 iolog\n0 data add\n0 data open\n"
STAMPED = V3 + "0 data write 0 4096\n2000 data read 8192 512\n7000 data trim 0 4096\n"
WAITING = V2 + "data write 0 4096\ndata wait 2000 0\ndata read 8192 512\ndata wait 5000 0\ndata trim 0 4096\n"
JOB = "; é\n[global]\ndirect=1\nsize=64k\n\n[one]\nrw=randread # a comment\n"


def refusal(twinbed, text, name="job.fio"):
    return twinbed.call("run", "nvme/fio", "--set", f"job={save(twinbed, text, name)}", code=2).stderr


def replay(twinbed, trace, **options):
    job = {"ioengine": "libaio", "direct": 1, "iodepth": 8, "read_iolog": save(twinbed, trace, "in.iolog")}
    result = fio(twinbed, again={**job, "write_iolog": "log", **options})
    return parse_log(result.folder / "again.iolog")


@pytest.mark.parametrize(
    "options",
    [
        "rw=read bs=12k size=100k",
        "rw=write bs=8k size=64k offset=16k io_size=160k",
        "rw=read:4k size=64k io_size=24k",
        "rw=write size=32k loops=2",
        "rw=read size=1m number_ios=7",
        "rw=read size=48k nrfiles=3",
        "rw=read size=48k nrfiles=3 file_service_type=sequential",
        "rw=write bs=8k,16k size=64k",
        "rw=read bs=4KiB size=20KiB",
        "rw=randread bs=8k size=256k",
        "rw=randwrite size=128k offset=64k",
    ],
)
def test_a_job_issues_what_real_fio_does(twinbed, options):
    job = {"directory": twinbed.folder, **dict(option.split("=") for option in options.split())}
    real_log = twinbed.folder / "real.iolog"
    real_job = save(twinbed, job_text(job={**job, "ioengine": "null", "write_iolog": real_log}), "real.fio")
    tool("fio", twinbed.folder / real_job)
    twin_log = fio(twinbed, job={**job, "write_iolog": "log"}).folder / "job.iolog"
    real, twin = ([row[1:] for row in parse_log(log)] for log in (real_log, twin_log))
    if "rand" in options:
        assert twin != sorted(twin)
        real, twin = sorted(real), sorted(twin)
    assert twin == real != []


@pytest.mark.parametrize(
    ("trace", "options", "times"),
    [
        (STAMPED, {}, [0, 2000, 7000]),
        (STAMPED, {"replay_time_scale": 200}, [0, 1000, 3500]),
        (STAMPED, {"replay_no_stall": 1}, [0, 0, 0]),
        (WAITING, {}, [0, 2000, 7000]),
    ],
    ids=["v3", "scaled", "no-stall", "v2"],
)
def test_a_trace_is_replayed_on_time(twinbed, trace, options, times):
    log = replay(twinbed, trace, **options)
    assert [row[2:] for row in log] == [("write", 0, 4096), ("read", 8192, 512), ("trim", 0, 4096)]
    assert [row[0] for row in log] == approx(times, abs=10)


def test_a_written_iolog_replays_as_the_job_ran(twinbed):
    job = {**RAW, "rw": "randrw", "bsrange": "4k-32k", "number_ios": 100, "rate_iops": 500, "write_iolog": "log"}
    path = fio(twinbed, first=job).folder / "first.iolog"
    first, again = parse_log(path), replay(twinbed, path.read_text())
    assert len(first) == 100
    assert [row[1:] for row in again] == [row[1:] for row in first]
    assert [row[0] for row in again] == approx([row[0] for row in first], abs=10)


def test_an_iolog_needs_no_job_file(twinbed):
    result = twinbed.run("nvme/fio", {"job": save(twinbed, V2 + "data read 0 8192\ndata write 0 512\n", "a.log")})
    assert (result.counters["ssd.bytes_read"], result.counters["ssd.bytes_written"]) == (8192, 512)


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("iodeph=4", "iodepth"),
        ("iodepth=many", "many"),
        ("iodepth=-1", "iodepth"),
        ("rw=sideways", "sideways"),
        ("bs=0", "bs"),
        ("ioengine=rbd", "rbd"),
        ("zonemode=zbd", "zonemode"),
        ("rate_min=1m", "rate_min"),
        ("exec_prerun=true", "exec_prerun"),
        ("wait_for=nobody", "nobody"),
        ("include missing.fio", "missing.fio"),
        ("bs=${TWINBED_UNSET}", "TWINBED_UNSET"),
        ("[unclosed", "]"),
    ],
)
def test_a_bad_line_of_a_job_is_refused_with_its_number(twinbed, line, word):
    text = refusal(twinbed, f"; a comment\n\n[job]\nsize=1m\n{line}\ndirect=1\n")
    assert "job.fio:5:" in text
    assert word in text


@pytest.mark.parametrize(
    "trace",
    [
        V2 + "data jump 0 4096",
        V2 + "data read 0",
        V2 + "data read -1 4096",
        V2 + "data read 0 4k",
        V2 + "other read 0 4096",
        V2 + f"data read {2**50} 4096",
        V3 + "data read 0 4096",
        V3 + "5 data wait 100 0",
    ],
    ids=lambda trace: trace.splitlines()[-1],
)
def test_a_bad_line_of_a_trace_is_refused_with_its_number(twinbed, trace):
    assert "bad.iolog:4:" in refusal(twinbed, trace + "\n", "bad.iolog")


def test_an_option_that_cannot_matter_gets_a_note(twinbed):
    job = {**RAW, "size": "64k"}
    plain, noted = fio(twinbed, job=job), fio(twinbed, job={**job, "refill_buffers": None})
    assert plain.json["metrics"] == noted.json["metrics"]
    assert not plain.codes
    assert "refill_buffers" in message(noted, "fio-note")
    assert noted.finding("fio-note")["where"].endswith("job.fio:6")


def test_a_job_wins_over_global_and_options_win_over_both(twinbed):
    jobs = {"global": {**RAW, "bs": "8k", "number_ios": 3}, "one": {}, "two": {"bs": "16k"}}
    assert fio(twinbed, **jobs).counters["ssd.bytes_read"] == 3 * (8 + 16) * KIB
    assert fio(twinbed, {"options": "bs=1k"}, **jobs).counters["ssd.bytes_read"] == 3 * 2 * KIB


def test_a_misaligned_job_says_what_is_wrong(twinbed):
    result = fio(twinbed, {"ssd.block_size": 4096}, code=1, job={**RAW, "bs": 512, "size": "64k"})
    assert "length" in message(result, "io-error")


def test_a_job_touches_no_file_of_the_host(twinbed):
    folder = twinbed.folder / "mine"
    folder.mkdir()
    (folder / "precious").write_text("keep")
    job = {"rw": "write", "size": "64k", "filename": f"{folder}/precious:{folder}/new", "unlink": 1, "end_fsync": 1}
    result = fio(twinbed, job={**job, "write_iolog": folder / "log", "write_bw_log": folder / "bw"})
    assert result.counters["ssd.bytes_written"] == 64 * KIB
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"precious": "keep"}


@pytest.mark.parametrize("text", [JOB, V2 + "data read 0 65536\n"], ids=["job", "iolog"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_files_from_windows_are_read(twinbed, text, encoding, newline):
    result = twinbed.run("nvme/fio", {"job": save(twinbed, text.replace("\n", newline).encode(encoding))})
    assert result.counters["ssd.bytes_read"] == 64 * KIB
