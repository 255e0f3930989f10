"""TFLite models as firmware. TWINBED_SEEDS sets how many random models are tried."""

import csv
import os
import shutil
import subprocess

import pytest
from helpers import TIMEOUT
from pytest import approx
from tflite_reference import Network, encode, evaluate, pack, random_network, unpack

SEEDS = range(max(3, int(os.environ.get("TWINBED_SEEDS", "10")) // 3))  # each is compiled several times
ACCELERATORS = {"float32": ["vanilla"], "int8": ["qvanilla", "qvanilla-timed"]}
COMPILER = os.environ.get("TWINBED_RISCV_GCC", "riscv64-unknown-elf-gcc")


def save(twinbed, net, values=None):
    """The settings that name the model and its input."""
    (twinbed.folder / "model.tflite").write_bytes(encode(net.model))
    (twinbed.folder / "input.bin").write_bytes(pack(net[net.input].type, values or net.random_input()))
    return {"model": "model.tflite", "input": "input.bin"}


def refusal(twinbed, settings):
    sets = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    return twinbed.call("run", "mcu/infer", "--out", "refused", *sets, code=2).stderr


def layers(result):
    return list(csv.DictReader((result.folder / "layers.csv").read_text().splitlines()))


def small(type_name="int8"):
    net = Network([1, 5, 6, 2], type_name, 1)
    net.conv(net.input, 3, (3, 3))
    return net


def check_output(result, net, values):
    type_name = net[net.model.outputs[0]].type
    expected = evaluate(net.model, values)
    tolerance = {"abs": 1} if type_name == "int8" else {"abs": 1e-5, "rel": 1e-5}
    assert unpack(type_name, result.saved("output")) == approx(expected, **tolerance)


@pytest.mark.parametrize("type_name", ACCELERATORS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_model_gives_the_reference_with_and_without_accelerators(twinbed, seed, type_name):
    net = random_network(seed, type_name)
    values = net.random_input()
    settings = {**save(twinbed, net, values), "optimization": "s13"[seed % 3]}
    plain = twinbed.run("mcu/infer", settings)
    check_output(plain, net, values)
    assert plain["accelerator.jobs"] == 0
    plain_ones = [op for op in net.model.operators if (op.name, *op.stride, *op.dilation) == ("CONV_2D", 1, 1, 1, 1)]
    for accelerator in ACCELERATORS[type_name]:
        offloaded = twinbed.run("mcu/infer", {**settings, "accelerator": accelerator})
        assert offloaded.saved("output") == plain.saved("output")
        assert offloaded.counters[f"{accelerator.replace('-', '_')}.jobs"] == len(plain_ones)
        assert not offloaded.codes


def test_a_model_may_be_float_at_its_ends_and_int8_inside(twinbed):
    net = Network([1, 5, 1, 3], "float32", 2)
    inside = net.conv(net.elementwise("QUANTIZE", net.input), 4, (2, 1))
    output = net.elementwise("DEQUANTIZE", net.squeeze(inside))
    values = net.random_input()
    result = twinbed.run("mcu/infer", {**save(twinbed, net, values), "accelerator": "qvanilla"})
    step = net[inside].scales[0]
    assert unpack(net[output].type, result.saved("output")) == approx(evaluate(net.model, values), abs=1.01 * step)


def test_the_notebooks_int8_shape_is_one_job_of_two_cycles_a_mac(twinbed):
    net = Network([1, 28, 28, 1], "int8", 3)
    image = net.conv(net.input, 4, (3, 3), activation="RELU")
    net.dense(net.dense(net.reshape(image, [1, 3136]), 32, activation="RELU"), 10)
    values = net.random_input()
    result = twinbed.run("mcu/notebook/int8-qvanilla-timed", save(twinbed, net, values))
    check_output(result, net, values)
    assert (result["accelerator.jobs"], result["accelerator.busy_cycles"]) == (1, 56_448)
    assert [int(layer["macs"]) for layer in layers(result)] == [28_224, 0, 100_352, 320]
    cycles = [int(layer["cycles"]) for layer in layers(result)]
    assert cycles == [result[f"layer.{number}.cycles"] for number in range(4)]
    assert cycles[0] > 56_448 and cycles[2] > 100_352
    assert 0 < result["run.cycles"] - sum(cycles) < 50 * len(cycles)  # the loop that calls and times them
    assert result["run.cycles"] < result["total.cycles"] < result["cycles"] == result["instructions"]
    assert result["rom.read_only"] > 100_352 + 320 + 36
    assert "527,262" in result.stdout


def test_the_notebooks_float_runs_differ_only_in_their_cycles(twinbed):
    net = Network([1, 12, 12, 3], "float32", 4)
    pooled = net.pool("MAX_POOL_2D", net.conv(net.input, 14, (3, 3), padding="VALID"), (2, 2), (2, 2))
    net.softmax(net.dense(net.reshape(net.conv(pooled, 6, (1, 1)), [1, 150]), 5, bias=False))
    values = net.random_input()
    cpu, vanilla = (twinbed.run(f"mcu/notebook/float-{run}", save(twinbed, net, values)) for run in ("cpu", "vanilla"))
    check_output(cpu, net, values)
    assert vanilla.saved("output") == cpu.saved("output")
    assert (cpu["accelerator.jobs"], vanilla["accelerator.jobs"], vanilla["accelerator.busy_cycles"]) == (0, 2, 0)
    assert vanilla["total.cycles"] < cpu["total.cycles"] / 2
    assert "4,055,888" in cpu.stdout and "4,055,888" in vanilla.stdout


@pytest.mark.parametrize("scenario", ["mcu/infer", "mcu/notebook/float-vanilla"])
def test_a_shipped_model_runs_without_a_file(twinbed, scenario):
    result = twinbed.run(scenario)
    output = result.saved("output")
    shares = [(q + 128) / 256 for q in unpack("int8", output)] if scenario == "mcu/infer" else unpack("float32", output)
    assert sum(shares) == approx(1, abs=len(shares) / 512)  # it ends in a softmax


def test_each_convolution_on_the_cpu_has_its_reason(twinbed):
    net = Network([1, 8, 8, 2], "int8", 5)
    x = net.conv(net.conv(net.input, 2, (3, 3)), 2, (3, 3), stride=(2, 2))
    x = net.depthwise(net.conv(x, 2, (2, 2), dilation=(2, 2)), 1, (3, 3))
    net.conv(net.conv(x, 2, (1, 1)), 2, (1, 1))
    settings = {**save(twinbed, net), "optimization": 1}
    result = twinbed.run("mcu/infer", {**settings, "accelerator": "qvanilla-timed", "on_cpu": 4})
    assert [layer["offloaded"] for layer in layers(result)] == list("100001")
    assert result["accelerator.busy_cycles"] == 2 * (8 * 8 * 2 * 2 * 9 + 4 * 4 * 2 * 2)
    for layer, word in zip(layers(result)[1:5], ["stride", "dilation", "depthwise", "request"], strict=True):
        assert word in layer["why_on_cpu"] and layer["why_on_cpu"] in result.stdout

    none, unused = (twinbed.run("mcu/infer", {**settings, "accelerator": name}) for name in ("none", "vanilla"))
    assert all("no accelerator" in layer["why_on_cpu"] for layer in layers(none))
    assert all("float32" in layer["why_on_cpu"] for layer in layers(unused))
    assert unused.json["metrics"] == none.json["metrics"]
    assert result.saved("output") == none.saved("output")


def test_a_cached_build_runs_no_compiler(twinbed, monkeypatch):
    calls, wrapper = twinbed.folder / "calls", twinbed.folder / "gcc"
    wrapper.write_text(f'#!/bin/sh\necho >>"{calls}"\nexec "{shutil.which(COMPILER)}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("TWINBED_RISCV_GCC", str(wrapper))
    monkeypatch.setenv("TWINBED_CACHE", str(twinbed.folder / "cache"))
    net = small()

    def builds_so_far():
        values = net.random_input()  # another each time
        check_output(twinbed.run("mcu/infer", {**save(twinbed, net, values), "optimization": 1}), net, values)
        return calls.read_text().count("\n")

    assert [builds_so_far(), builds_so_far()] == [1, 1]
    (cached,) = (twinbed.folder / "cache").rglob("firmware.elf")
    cached.write_bytes(cached.read_bytes()[:-1])
    assert [builds_so_far(), builds_so_far()] == [2, 2]
    weights = net[net.model.operators[0].inputs[1]]
    weights.data = [-weight for weight in weights.data]
    assert builds_so_far() == 3


def test_the_kept_files_rebuild_and_run_on_their_own(twinbed):
    first = twinbed.run("mcu/infer", {**save(twinbed, small()), "accelerator": "qvanilla-timed"})
    copy = shutil.copytree(first.folder, twinbed.folder / "a copy", ignore=shutil.ignore_patterns("*.elf", "output.*"))
    subprocess.run(["sh", copy / "build.sh"], check=True, timeout=TIMEOUT)
    assert (copy / "firmware.elf").read_bytes() == (first.folder / "firmware.elf").read_bytes()

    shutil.copy(twinbed.folder / "input.bin", copy)
    again = twinbed.run("mcu/elf", {"elf": copy / "firmware.elf", "folder": copy})
    assert (copy / "output.bin").read_bytes() == first.saved("output")
    for metric in ("cycles", "rom.total", "ram.total", "ram.stack", "accelerator.busy_cycles"):
        assert again[metric] == first[metric]


@pytest.mark.parametrize("part", [0, 0.01, 0.3, 0.6, 0.95])
def test_a_truncated_model_is_refused(twinbed, part):
    whole = encode(small().model)
    (twinbed.folder / "cut.tflite").write_bytes(whole[: int(part * len(whole))])
    assert "cut.tflite" in refusal(twinbed, {"model": "cut.tflite"})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": "input.bin"}, ["input.bin", "not a TensorFlow Lite model"]),
        ({"model": "absent.tflite"}, ["absent.tflite", "No such file"]),
        ({"input": "model.tflite"}, ["model.tflite", "5x6x2 int8", "60"]),
        ({"input": "absent.bin"}, ["absent.bin"]),
        ({"mcu.rom_size": 64}, ["model.tflite", "does not fit in ROM"]),  # its constants
        ({"mcu.rom_size": 1024}, ["model.tflite", "does not fit in ROM"]),  # its code
        ({"mcu.ram_size": 128}, ["model.tflite", "does not fit in RAM"]),
        ({"on_cpu": 1}, ["no layer 1"]),
    ],
)
def test_what_cannot_run_is_refused_by_name(twinbed, settings, words):
    message = refusal(twinbed, {**save(twinbed, small()), **settings})
    assert [word for word in words if word not in message] == [], message


def test_all_unsupported_operators_are_named_at_once(twinbed):
    net = small()
    net.elementwise("GELU", net.elementwise("LOGISTIC", net.model.outputs[0]))
    message = refusal(twinbed, save(twinbed, net))
    assert "model.tflite" in message and "GELU, LOGISTIC are not supported" in message


def test_a_missing_compiler_names_its_package(twinbed, monkeypatch):
    monkeypatch.setenv("TWINBED_RISCV_GCC", "absent-gcc")
    message = refusal(twinbed, {})
    assert "absent-gcc" in message and "gcc-riscv64-unknown-elf" in message


HOSTILE = '*/ "\n#error planted\n\x1b[2J%n{}\\'


def test_names_in_a_model_never_reach_the_firmware(twinbed):
    net = small()
    settings = save(twinbed, net)
    nameless = twinbed.run("mcu/infer", settings)
    net.model.description = net.model.operators[0].custom_name = HOSTILE
    for tensor in net.model.tensors:
        tensor.name = HOSTILE
    (twinbed.folder / "planted.tflite").write_bytes(encode(net.model))
    named = twinbed.run("mcu/infer", {**settings, "model": "planted.tflite"})
    for name in ("model.c", "constants.bin", "build.sh", "firmware.elf", "layers.csv", "output.bin"):
        assert (named.folder / name).read_bytes() == (nameless.folder / name).read_bytes()


def test_a_custom_operator_is_named_without_its_control_characters(twinbed):
    net = small()
    net.elementwise("CUSTOM", net.model.outputs[0])
    net.model.operators[-1].custom_name = HOSTILE
    message = refusal(twinbed, save(twinbed, net))
    assert "planted" in message and message.rstrip("\n").isprintable()
