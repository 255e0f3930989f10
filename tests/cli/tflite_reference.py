"""Evaluates the models of tools/tflite_writer.py from the operators' definitions, and makes random ones.

    net = random_network(seed, "int8")
    values = net.random_input()
    encode(net.model), pack("int8", values)  # the .tflite file and input.bin
    evaluate(net.model, values)  # what unpack("int8", ...) should find in output.bin

Each layer works on real numbers, and only its result is rounded. The firmware's fixed-point factors may therefore put
an int8 value that lies at a half on the other side.
"""

import itertools
import math
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from tflite_network import Network, single
from tflite_writer import encode, pack, unpack

__all__ = ["Network", "encode", "evaluate", "pack", "random_network", "unpack"]

BOUNDS = {"NONE": (-math.inf, math.inf), "RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}


def indices(shape):
    return itertools.product(*map(range, shape))


def to_real(tensor, values):
    """A map from index to real number."""
    pairs = zip(indices(tensor.shape), values, strict=True)
    if not tensor.scales:
        return dict(pairs)
    several = len(tensor.scales) > 1
    return {at: (value - tensor.zero) * tensor.scales[at[tensor.axis] if several else 0] for at, value in pairs}


def from_real(op, tensor, real):
    if tensor.type == "float32":
        return single(real)
    steps = round(real / tensor.scales[0], 9) + tensor.zero  # so that an exact half stays one
    goes_down = steps < {"AVERAGE_POOL_2D": 0, "QUANTIZE": tensor.zero}.get(op.name, -math.inf)
    return min(max(math.ceil(steps - 0.5) if goes_down else math.floor(steps + 0.5), -128), 127)


def taps(op, image, kernel, out, y, x):
    """The places (r, s) of the kernel that lie in the image for an output pixel, each with the pixel (u, v) there."""
    axes = []
    for axis, position in enumerate((y, x)):
        size, stride, dilation = image[1 + axis], op.stride[axis], op.dilation[axis]
        overhang = (out[1 + axis] - 1) * stride + (kernel[axis] - 1) * dilation + 1 - size
        start = position * stride - max(overhang, 0) // 2
        axes.append([(k, start + k * dilation) for k in range(kernel[axis]) if 0 <= start + k * dilation < size])
    return [(r, s, u, v) for r, u in axes[0] for s, v in axes[1]]


def convolution(op, shapes, out, image, weights, bias=None):
    depth = shapes[0][3]
    for _, y, x, o in indices(out):
        places = taps(op, shapes[0], shapes[1][1:3], out, y, x)
        if op.name == "CONV_2D":
            total = sum(image[0, u, v, c] * weights[o, r, s, c] for r, s, u, v in places for c in range(depth))
        else:
            total = sum(image[0, u, v, o // op.multiplier] * weights[0, r, s, o] for r, s, u, v in places)
        yield total + (bias[o,] if bias else 0)


def pool(op, shapes, out, image):
    for _, y, x, c in indices(out):
        values = [image[0, u, v, c] for _, _, u, v in taps(op, shapes[0], op.pool, out, y, x)]
        yield max(values) if op.name == "MAX_POOL_2D" else sum(values) / len(values)


def rows_of(values, size):
    flat = list(values.values())
    return [flat[start : start + size] for start in range(0, len(flat), size)]


def fully_connected(op, shapes, out, values, weights, bias=None):
    units, depth = shapes[1]
    for row, unit in itertools.product(rows_of(values, depth), range(units)):
        yield sum(value * weights[unit, i] for i, value in enumerate(row)) + (bias[unit,] if bias else 0)


def add(op, shapes, out, *inputs):
    def broadcast(at, shape):
        return tuple(i % size for i, size in zip(at[len(at) - len(shape) :], shape, strict=True))

    for at in indices(out):
        yield sum(values[broadcast(at, shape)] for values, shape in zip(inputs, shapes, strict=True))


def softmax(op, shapes, out, values):
    for row in rows_of(values, out[-1]):
        powers = [math.exp(op.beta * (value - max(row))) for value in row]
        yield from (power / sum(powers) for power in powers)


def mean(op, shapes, out, values, axes):
    groups = {}
    for at, value in values.items():
        groups.setdefault(tuple(i for axis, i in enumerate(at) if axis not in axes.values()), []).append(value)
    return [sum(group) / len(group) for group in groups.values()]


def pad(op, shapes, out, values, amounts):
    return [values.get(tuple(i - amounts[axis, 0] for axis, i in enumerate(at)), 0) for at in indices(out)]


def unchanged(op, shapes, out, values, *_):
    return values.values()


LAYERS = {
    "ADD": add,
    "FULLY_CONNECTED": fully_connected,
    "MEAN": mean,
    "PAD": pad,
    "SOFTMAX": softmax,
    **dict.fromkeys(["CONV_2D", "DEPTHWISE_CONV_2D"], convolution),
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], pool),
    **dict.fromkeys(["DEQUANTIZE", "QUANTIZE", "RELU", "RELU6", "RESHAPE", "SQUEEZE"], unchanged),
}


def evaluate(model, input_values):
    """The values of all outputs, one after the other. They are integers for int8, like those of the input."""
    tensors = model.tensors
    values = {index: tensor.data for index, tensor in enumerate(tensors)} | {model.inputs[0]: input_values}
    for op in model.operators:
        inputs = [index for index in op.inputs if index >= 0]
        reals = [to_real(tensors[index], values[index]) for index in inputs]
        output = tensors[op.output]
        results = LAYERS[op.name](op, [tensors[index].shape for index in inputs], output.shape, *reals)
        low, high = BOUNDS.get(op.name, BOUNDS[op.activation])
        values[op.output] = [from_real(op, output, min(max(real, low), high)) for real in results]
    return [value for output in model.outputs for value in values[output]]


def random_convolution(net, dice, x, name, plain=False):
    """A plain one has a stride and a dilation of 1, as the accelerators want."""
    kernel = (dice.randint(1, 4), dice.randint(1, 4))
    stride, dilation = [(1, 1) if plain else (dice.randint(1, top), dice.randint(1, top)) for top in (3, 2)]
    fits = all((kernel[i] - 1) * dilation[i] < net[x].shape[1 + i] for i in (0, 1))
    layer, count = (net.conv, dice.randint(1, 9)) if name == "CONV_2D" else (net.depthwise, dice.randint(1, 2))
    return layer(
        x,
        count,
        kernel,
        stride=stride,
        dilation=dilation,
        activation=dice.choice(list(BOUNDS)),
        padding=dice.choice(["SAME", "VALID"]) if fits else "SAME",
        bias=dice.random() < 0.8,
        per_channel=dice.random() < 0.7,
    )


def random_layer(net, dice, x, name):
    """Adds a layer that takes an image and gives one."""
    shape, activation = net[x].shape, dice.choice(list(BOUNDS))
    if name.endswith("CONV_2D"):
        return random_convolution(net, dice, x, name, plain=dice.random() < 0.5)
    if name.endswith("POOL_2D"):
        size = (dice.randint(1, min(3, shape[1])), dice.randint(1, min(3, shape[2])))
        stride = (dice.randint(1, 2), dice.randint(1, 2))
        return net.pool(name, x, size, stride, activation=activation, padding=dice.choice(["SAME", "VALID"]))
    if name == "ADD":
        is_residual = dice.random() < 0.6
        other = net.conv(x, shape[3], (1, 1)) if is_residual else net.constant(shape[dice.randint(0, 3) :], net[x].type)
        return net.add(*dice.sample([x, other], 2), activation=activation)
    if name == "PAD":
        return net.pad(x, [(0, 0), *((dice.randint(0, 2), dice.randint(0, 2)) for _ in range(3))])
    return net.elementwise(name, x)


def random_network(seed, type_name, layers=3):
    """A convolution that an accelerator can take, `layers` random ones, and a classifier.

    The last image is an output too, since it shows far more of what went wrong than a few classes do.
    """
    dice = random.Random(seed)
    net = Network([1, dice.randint(4, 10), dice.randint(4, 10), dice.randint(1, 4)], type_name, seed)
    image = random_convolution(net, dice, net.input, "CONV_2D", plain=True)
    names = ["ADD", "AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D", "PAD", "RELU", "RELU6"]
    for name in dice.choices(names, k=layers):
        image = random_layer(net, dice, image, name)
    flat = net.mean(image, [1, 2]) if dice.random() < 0.3 else net.reshape(image, [1, math.prod(net[image].shape)])
    classes = net.softmax(net.dense(flat, dice.randint(2, 9), per_channel=dice.random() < 0.5))
    net.model.outputs = [image, classes]
    return net
