"""Builds models layer by layer, with seeded random weights that keep every tensor's values at about 1."""

import dataclasses
import math
import random

from tflite_writer import Model, Operator, Pair, Tensor, pack, unpack


def single(value: float) -> float:
    """The nearest float32, so that a model in memory equals its file."""
    return unpack("float32", pack("float32", [value]))[0]


def positions(size: int, kernel: int, stride: int, dilation: int, padding: str) -> int:
    return math.ceil((size if padding == "SAME" else size - (kernel - 1) * dilation) / stride)


class Network:
    """Each method adds a layer, and returns the number of its output tensor. That is the model's output so far."""

    def __init__(self, shape: list[int], type_name: str, seed: int) -> None:
        self.random = random.Random(seed)
        self.model = Model()
        self.input = self.add_tensor(self.new_values(shape, type_name))
        self.model.inputs = [self.input]

    def conv(
        self,
        x: int,
        channels: int,
        kernel: Pair,
        *,
        activation: str = "NONE",
        padding: str = "SAME",
        stride: Pair = (1, 1),
        dilation: Pair = (1, 1),
        bias: bool = True,
        per_channel: bool = True,
    ) -> int:
        inputs = self.weights(x, [channels, *kernel, self[x].shape[3]], 0, bias, per_channel)
        op = Operator("CONV_2D", inputs, 0, activation, padding, stride, dilation)
        return self.append(op, self.new_values(self.window_output(op, kernel, channels), self[x].type))

    def depthwise(
        self,
        x: int,
        multiplier: int,
        kernel: Pair,
        *,
        activation: str = "NONE",
        padding: str = "SAME",
        stride: Pair = (1, 1),
        dilation: Pair = (1, 1),
        bias: bool = True,
        per_channel: bool = True,
    ) -> int:
        channels = self[x].shape[3] * multiplier
        inputs = self.weights(x, [1, *kernel, channels], 3, bias, per_channel)
        op = Operator("DEPTHWISE_CONV_2D", inputs, 0, activation, padding, stride, dilation, multiplier=multiplier)
        return self.append(op, self.new_values(self.window_output(op, kernel, channels), self[x].type))

    def dense(
        self, x: int, units: int, *, activation: str = "NONE", bias: bool = True, per_channel: bool = False
    ) -> int:
        *rows, depth = self[x].shape
        op = Operator("FULLY_CONNECTED", self.weights(x, [units, depth], 0, bias, per_channel), 0, activation)
        return self.append(op, self.new_values([math.prod(rows), units], self[x].type))

    def pool(
        self, name: str, x: int, size: Pair, stride: Pair, *, activation: str = "NONE", padding: str = "VALID"
    ) -> int:
        op = Operator(name, [x], 0, activation, padding, stride, pool=size)
        return self.append(op, self.like(x, self.window_output(op, size, self[x].shape[3])))

    def add(self, a: int, b: int, *, activation: str = "NONE") -> int:
        shape = max(self[a].shape, self[b].shape, key=lambda shape: (len(shape), math.prod(shape)))
        return self.append(Operator("ADD", [a, b], 0, activation), self.new_values(shape, self[a].type))

    def reshape(self, x: int, shape: list[int]) -> int:
        return self.append(Operator("RESHAPE", [x, self.integers([len(shape)], shape)], 0), self.like(x, shape))

    def squeeze(self, x: int) -> int:
        return self.append(Operator("SQUEEZE", [x], 0), self.like(x, [size for size in self[x].shape if size > 1]))

    def softmax(self, x: int, beta: float = 1.0) -> int:
        output = self.like(x, self[x].shape)
        if output.type == "int8":
            output.scales, output.zero = [1 / 256], -128
        return self.append(Operator("SOFTMAX", [x], 0, beta=beta), output)

    def mean(self, x: int, axes: list[int]) -> int:
        shape = [size for axis, size in enumerate(self[x].shape) if axis not in axes]
        op = Operator("MEAN", [x, self.integers([len(axes)], axes)], 0)
        return self.append(op, self.new_values(shape, self[x].type))

    def pad(self, x: int, amounts: list[tuple[int, int]]) -> int:
        shape = [size + sum(pair) for size, pair in zip(self[x].shape, amounts, strict=True)]
        listed = self.integers([len(amounts), 2], [amount for pair in amounts for amount in pair])
        return self.append(Operator("PAD", [x, listed], 0), self.like(x, shape))

    def elementwise(self, name: str, x: int) -> int:
        type_name = {"QUANTIZE": "int8", "DEQUANTIZE": "float32"}.get(name, self[x].type)
        return self.append(Operator(name, [x], 0), self.new_values(self[x].shape, type_name))

    def constant(self, shape: list[int], type_name: str) -> int:
        """A tensor of random values, to add to another."""
        tensor = self.new_values(shape, type_name)
        tensor.data = self.draw(math.prod(shape), type_name)
        return self.add_tensor(tensor)

    def random_input(self) -> list[float]:
        return self.draw(math.prod(self[self.input].shape), self[self.input].type)

    def __getitem__(self, index: int) -> Tensor:
        return self.model.tensors[index]

    def draw(self, count: int, type_name: str, limit: float = 2.0) -> list[float]:
        """Only random() is used, since Python keeps no other method's sequence from release to release."""
        units = [2 * self.random.random() - 1 for _ in range(count)]
        return [round(127 * unit) if type_name == "int8" else single(limit * unit) for unit in units]

    def new_values(self, shape: list[int], type_name: str) -> Tensor:
        if type_name != "int8":
            return Tensor(list(shape), type_name)
        scale = single((1 + self.random.random()) / 64)
        return Tensor(list(shape), type_name, scales=[scale], zero=round(80 * self.random.random()) - 40)

    def like(self, x: int, shape: list[int]) -> Tensor:
        return dataclasses.replace(self[x], shape=list(shape))

    def integers(self, shape: list[int], values: list[int]) -> int:
        return self.add_tensor(Tensor(shape, "int32", list(values)))

    def weights(self, x: int, shape: list[int], axis: int, bias: bool, per_channel: bool) -> list[int]:
        """The inputs of a layer whose output channels lie along `axis` of its weights."""
        channels = shape[axis]
        limit = math.sqrt(3 * channels / math.prod(shape))
        weights = Tensor(shape, self[x].type, self.draw(math.prod(shape), self[x].type, limit))
        offsets = Tensor([channels], "float32", self.draw(channels, "float32", 0.5))
        if weights.type == "int8":
            count = channels if per_channel else 1
            weights.scales = [single(limit / 127 * (0.5 + self.random.random())) for _ in range(count)]
            weights.axis = axis
            offsets.type = "int32"
            offsets.scales = [single(scale * self[x].scales[0]) for scale in weights.scales]
            offsets.data = [round(real / offsets.scales[i % count]) or 1 for i, real in enumerate(offsets.data)]
        return [x, self.add_tensor(weights), self.add_tensor(offsets) if bias else -1]

    def window_output(self, op: Operator, kernel: Pair, channels: int) -> list[int]:
        image = self[op.inputs[0]].shape[1:3]
        return [
            1,
            *(positions(image[i], kernel[i], op.stride[i], op.dilation[i], op.padding) for i in (0, 1)),
            channels,
        ]

    def add_tensor(self, tensor: Tensor) -> int:
        self.model.tensors.append(tensor)
        return len(self.model.tensors) - 1

    def append(self, op: Operator, output: Tensor) -> int:
        op.output = self.add_tensor(output)
        self.model.operators.append(op)
        self.model.outputs = [op.output]
        return op.output
