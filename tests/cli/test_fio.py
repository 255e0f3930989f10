"""What fio jobs measure. TWINBED_SEEDS sets how many random jobs are tried."""

import random
import re

import pytest
from pytest import approx
from test_nvme import KIB, MIB, PRESETS, SEEDS, message

RAW = {"filename": "/dev/nvme0n1", "direct": 1, "ioengine": "libaio"}
LANE_RATES = {1: 2.5e9 / 10, 2: 5e9 / 10, 3: 1e9 * 128 / 130, 4: 2e9 * 128 / 130}  # bytes a second


def job_text(**jobs):
    """An option whose value is None stands alone."""
    lines = []
    for name, options in jobs.items():
        lines += [f"[{name}]", *(key if value is None else f"{key}={value}" for key, value in options.items())]
    return "\n".join(lines) + "\n"


def save(twinbed, text, name="job.fio"):
    (twinbed.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def fio(twinbed, settings=None, code=0, **jobs):
    return twinbed.run("nvme/fio", {"job": save(twinbed, job_text(**jobs)), **(settings or {})}, code=code)


def parse_log(path):
    """The microseconds, file, action, offset and length of each I/O."""
    rows = [line.split() for line in path.read_text().splitlines()[1:]]
    return [(int(row[0]), row[1], row[2], int(row[3]), int(row[4])) for row in rows if len(row) == 5]


def test_each_job_has_its_own_report(twinbed):
    small = {**RAW, "rw": "randread", "number_ios": 300, "percentile_list": "50:99.9"}
    result = fio(twinbed, small=small, large={**RAW, "rw": "write", "bs": "64k", "size": "1m", "numjobs": 2})
    report = (result.folder / "console.txt").read_text()
    assert re.findall(r"^(\w+): \(", report, re.M) == ["small", "large", "large"]
    assert re.findall(r"(\w+): IOPS=.* in (\d+) I/Os", report) == [("read", "300"), ("write", "16"), ("write", "16")]
    assert re.findall(r"p([\d.]+)=", report.split("large")[0]) == ["50", "99.9"]
    assert f"IOPS={result['job.small.iops']:.0f}," in report
    assert result["job.small.bandwidth"] == approx(4 * KIB * result["job.small.iops"])
    assert result["job.large.bandwidth"] == approx(64 * KIB * result["job.large.iops"])
    assert (result["ios"], result.counters["ssd.bytes_written"]) == (332, 2 * MIB)


@pytest.mark.parametrize(("rw", "depth", "jobs"), [("randread", 1, 1), ("randread", 64, 2), ("randrw", 16, 1)])
def test_littles_law_holds(twinbed, rw, depth, jobs):
    result = fio(twinbed, job={**RAW, "rw": rw, "iodepth": depth, "numjobs": jobs, "runtime": "50ms"})
    assert result["iops"] * result["latency.mean"] == approx(depth * jobs, rel=0.04)
    assert result["latency.p50"] <= result["latency.p99"] <= result["latency.max"]


def test_percentiles_see_a_slow_die_by_its_share(twinbed):
    drive = {"ssd.channels": 5, "ssd.dies": 4, "ssd.read_time": "100 us", "ssd.slowdown": 11}
    result = fio(twinbed, drive, job={**RAW, "rw": "randread", "number_ios": 4000})
    assert result["latency.p99"] - result["latency.p50"] == approx(1e-3, rel=0.01)
    assert result["latency.mean"] - result["latency.p50"] == approx(1e-3 / 20, rel=0.25)


@pytest.mark.parametrize(
    ("limit", "iops", "tolerance"),
    [
        ({"rate_iops": 5000}, 5000, 0.002),
        ({"rate": "8m"}, 2048, 0.002),
        ({"rate_iops": 1000, "numjobs": 3}, 3000, 0.002),
        ({"rate_iops": 5000, "rate_process": "poisson"}, 5000, 0.05),
        ({"thinktime": "10ms", "thinktime_blocks": 2}, 200, 0.03),
    ],
)
def test_a_job_keeps_to_its_rate(twinbed, limit, iops, tolerance):
    result = fio(twinbed, job={**RAW, "rw": "randread", "iodepth": 8, "runtime": 1, **limit})
    assert result["iops"] == approx(iops, rel=tolerance)


def test_the_ramp_is_run_but_not_counted(twinbed):
    result = fio(twinbed, job={**RAW, "rate_iops": 1000, "ramp_time": "300ms", "runtime": "200ms"})
    assert (result["ios"], result.counters["ssd.reads"]) == approx((200, 500), abs=1)
    assert result["iops"] == approx(1000, rel=0.01)


@pytest.mark.parametrize(
    ("order", "seconds"),
    [({}, 0.3), ({"stonewall": None}, 0.55), ({"wait_for": "short"}, 0.35), ({"startdelay": "200ms"}, 0.45)],
)
def test_a_job_starts_when_it_is_told_to(twinbed, order, seconds):
    short, long, last = ({**RAW, "rate_iops": 1000, "runtime": f"{time}ms"} for time in (100, 300, 250))
    result = fio(twinbed, short=short, long=long, last={**last, **order})
    assert result.json["simulated_time_s"] == approx(seconds, abs=2e-3)


@pytest.mark.parametrize("engine", [{"ioengine": "psync"}, {"ioengine": "sync"}, {"direct": 0}])
def test_a_synchronous_job_ignores_iodepth(twinbed, engine):
    job = {**RAW, "rw": "randread", "number_ios": 200, **engine}
    one, deep = (fio(twinbed, job={**job, "iodepth": depth}) for depth in (1, 32))
    assert one.json["metrics"] == deep.json["metrics"]
    assert any("iodepth" in finding["message"] for finding in deep.json["findings"])


def test_a_file_that_is_cached_is_read_from_the_drive_once(twinbed):
    result = fio(twinbed, job={"size": "4m", "loops": 3, "invalidate": 0})
    assert (result["ios"], result.counters["ssd.bytes_read"]) == (3 * 1024, 4 * MIB)


@pytest.mark.parametrize(("rw", "copied"), [("read", "gpu.h2d_bytes"), ("write", "gpu.d2h_bytes")])
def test_libcufile_copies_only_when_it_bounces(twinbed, rw, copied):
    job = {**RAW, "ioengine": "libcufile", "rw": rw, "bs": "1m", "size": "2m"}
    direct, bounce = (fio(twinbed, job={**job, "cuda_io": way}) for way in ("cufile", "posix"))
    assert (direct.counters[copied], bounce.counters[copied]) == (0, 2 * MIB)
    assert direct.counters[f"gpu_slot.{'down' if rw == 'read' else 'up'}.bytes"] > 2 * MIB
    assert bounce["latency.mean"] - direct["latency.mean"] > MIB / (16 * LANE_RATES[3]) / 2


@pytest.mark.parametrize("direct", [0, 1])
def test_verify_reads_back_from_the_drive(twinbed, direct):
    """fio syncs its files and drops them from the page cache before it verifies."""
    job = {**RAW, "direct": direct, "rw": "randwrite", "size": "1m", "verify": "crc32c"}
    result = fio(twinbed, job=job)
    assert (result["ios"], result["errors"]) == (512, 0)
    assert result.counters["ssd.bytes_read"] >= result.counters["ssd.bytes_written"] == MIB


@pytest.mark.parametrize(("policy", "code"), [("none", 1), ("io", 1), ("verify", 0), ("all", 0)])
def test_verify_sees_data_that_another_job_has_trimmed(twinbed, policy, code):
    job = {**RAW, "rw": "write", "size": "1m", "verify": "md5", "rate_iops": 1000, "continue_on_error": policy}
    trim = {**RAW, "rw": "trim", "offset": "8k", "size": "4k", "startdelay": "9ms"}
    assert "8192" in message(fio(twinbed, code=code, job=job, trim=trim), "data-mismatch")


@pytest.mark.parametrize(("policy", "code", "ios"), [("none", 1, 10), ("write", 1, 10), ("read", 0, 255)])
def test_a_job_ends_at_an_error_unless_it_is_to_continue(twinbed, policy, code, ios):
    bad = {"ssd.bad_offset": "40 KiB", "ssd.bad_size": 1}
    result = fio(twinbed, bad, code, job={**RAW, "size": "1m", "continue_on_error": policy})
    assert (result["ios"], result["errors"]) == (ios, 1)


def test_write_amplification_divides_the_rate_of_random_writes(twinbed):
    drive = {"ssd.channels": 2, "ssd.dies": 2, "ssd.program_size": "64 KiB", "ssd.program_time": "1 ms"}
    drive |= {"ssd.channel_rate": "100 GB/s", "ssd.write_amplification": 4, "ssd.write_buffer": "1 MiB"}
    for rw, amplification in (("write", 1), ("randwrite", 4)):
        result = fio(twinbed, drive, job={**RAW, "rw": rw, "iodepth": 8, "ramp_time": "50ms", "runtime": "200ms"})
        assert result["bandwidth"] == approx(4 * 64 * KIB / 1e-3 / amplification, rel=0.02)


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_no_job_beats_the_channels_the_dies_or_the_link(twinbed, seed):
    rng = random.Random(seed)
    channels, dies, gen, lanes = rng.randint(1, 16), rng.randint(1, 8), rng.randint(1, 4), rng.choice([1, 4, 8])
    rate, page = rng.choice([50, 400, 4000]) * 10**6, rng.choice([4, 16, 64]) * KIB
    read_us, program_us, buffered = rng.choice([3, 60, 300]), rng.choice([20, 2000]), 256 * KIB
    drive = {"channels": channels, "dies": dies, "pcie_gen": gen, "pcie_lanes": lanes, "channel_rate": f"{rate} B/s"}
    drive |= {"page_size": page, "program_size": page, "read_time": f"{read_us} us", "program_time": f"{program_us} us"}
    drive |= {"write_buffer": buffered, "read_rate": "1000 GB/s", "write_rate": "1000 GB/s"}
    drive |= {"read_ahead": rng.choice([0, MIB]), "mdts": rng.choice([0, 2, 5])}
    rw, block = rng.choice(["read", "randread", "write", "randwrite"]), rng.choice([4, 12, 64, 512]) * KIB
    job = {**RAW, "rw": rw, "bs": block, "iodepth": rng.choice([4, 128]), "numjobs": rng.randint(1, 4)}
    job |= {"size": "10g", "offset_increment": "10g", "io_size": "6m"}
    result = fio(twinbed, {f"ssd.{key}": value for key, value in drive.items()}, job=job)
    moved = result["ios"] * block
    assert moved == job["numjobs"] * 6 * MIB
    seconds = moved / result["bandwidth"]
    through_flash, die_us = (moved, read_us) if "read" in rw else (moved - buffered, program_us)
    assert moved / seconds <= lanes * LANE_RATES[gen] * 256 / (256 + 20)  # the least overhead of a TLP
    assert through_flash / seconds <= channels * rate
    assert through_flash / seconds <= channels * dies * page / (die_us * 1e-6)


def random_job(rng):
    engine = rng.choice(["psync", "libaio", "libaio", "io_uring", "spdk", "libcufile"])
    job = {**RAW, "ioengine": engine, "rw": rng.choice(["read", "write", "randread", "randwrite", "randrw", "rw"])}
    job |= {"bsrange": rng.choice(["4k-4k", "4k-64k", "128k-512k"]), "size": "8m", "number_ios": rng.randint(20, 200)}
    job |= {"iodepth": rng.choice([1, 8, 64]), "numjobs": rng.randint(1, 3), "continue_on_error": "all"}
    if engine in ("psync", "libaio"):
        job |= {"direct": rng.randint(0, 1), "filename": rng.choice(["/dev/nvme0n1", "one", "one:two"])}
    job |= {"io_uring": {"hipri": 1}, "libcufile": {"cuda_io": rng.choice(["cufile", "posix"])}}.get(engine, {})
    extras = [{"rate_iops": 20000, "rate_process": "poisson"}, {"fsync": 8}, {"thinktime": 30}, {"stonewall": None}]
    return job | rng.choice([*extras, {"runtime": "2ms"}, {"iodepth_batch": 4}, {"end_fsync": 1}])


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_both_modes_give_the_same_jobs(twinbed, seed):
    rng = random.Random(seed)
    text = job_text(**{f"job{n}": random_job(rng) for n in range(rng.randint(1, 4))})
    fault = rng.choice([{"failed": "on"}, {"read_errors": 0.2}, {"write_errors": 0.2}, {"slowdown": 50}])
    faults = [{"at": f"{rng.randint(200, 2000)} us", "for": "2 ms", "target": "ssd", **fault}]
    scenario = twinbed.scenario([{"nvme.fio": {"job": text}}], "ssd-host", faults=faults)
    settings = {"ssd": rng.choice(PRESETS), "host.cores": rng.choice([2, 8])}
    default, exact = (twinbed.run(scenario, settings, "--seed", seed, *mode) for mode in ([], ["--exact"]))
    assert default.repeatable == exact.repeatable
    assert default["ios"] > 0
