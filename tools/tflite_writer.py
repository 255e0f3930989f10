"""Writes TensorFlow Lite files. Nothing is checked, so that tests can write faulty ones too."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

# The code of each type in the file, and its letter for `struct`.
TYPES = {"float32": (0, "f"), "int32": (2, "i"), "uint8": (3, "B"), "int16": (7, "h"), "int8": (9, "b")}
ACTIVATIONS = ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH"]
OPERATORS = {
    "ADD": 0,
    "AVERAGE_POOL_2D": 1,
    "CONV_2D": 3,
    "DEPTHWISE_CONV_2D": 4,
    "DEQUANTIZE": 6,
    "FULLY_CONNECTED": 9,
    "LOGISTIC": 14,
    "MAX_POOL_2D": 17,
    "RELU": 19,
    "RELU6": 21,
    "RESHAPE": 22,
    "SOFTMAX": 25,
    "TANH": 28,
    "CUSTOM": 32,
    "PAD": 34,
    "MEAN": 40,
    "SQUEEZE": 43,
    "QUANTIZE": 114,
    "GELU": 150,
}

Pair = tuple[int, int]  # height, width


@dataclass
class Tensor:
    shape: list[int]
    type: str
    data: list[float] = field(default_factory=list)  # empty unless it is a constant
    scales: list[float] = field(default_factory=list)
    zero: int = 0
    axis: int = 0  # along which there are several scales
    name: str = ""


@dataclass
class Operator:
    name: str
    inputs: list[int]
    output: int
    activation: str = "NONE"
    padding: str = "SAME"
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    pool: Pair = (1, 1)
    multiplier: int = 1
    beta: float = 1.0
    custom_name: str = ""


@dataclass
class Model:
    tensors: list[Tensor] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    description: str = ""


class Vector(NamedTuple):
    count_: int
    data: bytes


# A table maps field numbers to packed scalars, or to what they point to.
Table = dict[int, "bytes | Vector | Table | list[Table]"]


def pack(type_name: str, values: list[float]) -> bytes:
    """A tensor's bytes, as they are in a model and in input.bin."""
    return struct.pack(f"<{len(values)}{TYPES[type_name][1]}", *values)


def unpack(type_name: str, data: bytes) -> list[float]:
    return [value for (value,) in struct.iter_unpack(f"<{TYPES[type_name][1]}", data)]


def byte(value: int) -> bytes:
    return struct.pack("<B", value)


def word(value: int) -> bytes:
    return struct.pack("<i", value)


def vector(letter: str, values: list[int] | list[float]) -> Vector:
    return Vector(len(values), struct.pack(f"<{len(values)}{letter}", *values))


def string(text: str) -> Vector:
    return Vector(len(text.encode()), text.encode() + b"\0")


class FlatBuffer:
    """Offsets may only point forwards, so each object is written before those that it points to."""

    def __init__(self, root: Table) -> None:
        self.data = bytearray(b"\0\0\0\0TFL3")
        self.link(0, root)

    def align(self, size: int, ahead: int = 0) -> int:
        self.data += bytes(-(len(self.data) + ahead) % size)
        return len(self.data)

    def link(self, slot: int, child: Vector | Table | list[Table]) -> None:
        if isinstance(child, Vector):
            start = self.align(16, ahead=4)  # the format wants that of a tensor's data
            self.data += word(child.count_) + child.data
        elif isinstance(child, list):
            start = self.align(4)
            self.data += word(len(child)) + bytes(4 * len(child))
            for index, table in enumerate(child):
                self.link(start + 4 + 4 * index, table)
        else:
            start = self.add_table(child)
        self.data[slot : slot + 4] = word(start - slot)

    def add_table(self, table: Table) -> int:
        """Each field gets a word of its own, which keeps them all aligned."""
        places = {number: 4 + 4 * index for index, number in enumerate(table)}
        directory = [places.get(number, 0) for number in range(max(table, default=-1) + 1)]
        directory_start = self.align(2)
        self.data += vector("H", [4 + 2 * len(directory), 4 + 4 * len(table), *directory]).data
        start = self.align(4)
        self.data += word(start - directory_start)
        for value in table.values():
            self.data += (value if isinstance(value, bytes) else b"").ljust(4, b"\0")
        for number, value in table.items():
            if not isinstance(value, bytes):
                self.link(start + places[number], value)
        return start


def options_of(op: Operator) -> tuple[int, list[bytes]]:
    """The tag of its table of options, and the fields in order."""
    activation = byte(ACTIVATIONS.index(op.activation))
    movement = [byte(["SAME", "VALID"].index(op.padding)), *map(word, reversed(op.stride))]
    pool = (5, [*movement, *map(word, reversed(op.pool)), activation])
    return {
        "CONV_2D": (1, [*movement, activation, *map(word, reversed(op.dilation))]),
        "DEPTHWISE_CONV_2D": (2, [*movement, word(op.multiplier), activation, *map(word, reversed(op.dilation))]),
        "AVERAGE_POOL_2D": pool,
        "MAX_POOL_2D": pool,
        "FULLY_CONNECTED": (8, [activation]),
        "SOFTMAX": (9, [pack("float32", [op.beta])]),
        "ADD": (11, [activation]),
        "MEAN": (27, [byte(0)]),
        "SQUEEZE": (30, []),
    }.get(op.name, (0, []))


def operator_table(op: Operator, code_index: int) -> Table:
    table: Table = {0: word(code_index), 1: vector("i", op.inputs), 2: vector("i", [op.output])}
    tag, fields = options_of(op)
    if tag:
        table[3] = byte(tag)
        table[4] = {number: value for number, value in enumerate(fields)}
    return table


def code_table(name: str, custom_name: str) -> Table:
    table: Table = {0: byte(min(OPERATORS[name], 127)), 3: word(OPERATORS[name])}
    if custom_name:
        table[1] = string(custom_name)
    return table


def tensor_table(tensor: Tensor, buffer: int) -> Table:
    table: Table = {
        0: vector("i", tensor.shape),
        1: byte(TYPES[tensor.type][0]),
        2: word(buffer),
        3: string(tensor.name),
    }
    if tensor.scales:
        zeros = [tensor.zero] * len(tensor.scales)
        table[4] = {2: vector("f", tensor.scales), 3: vector("q", zeros), 6: word(tensor.axis)}
    return table


def encode(model: Model) -> bytes:
    codes = sorted({(op.name, op.custom_name) for op in model.operators})
    buffers: list[Table] = [{}]  # the first stands for no data
    tensors = []
    for tensor in model.tensors:
        tensors.append(tensor_table(tensor, len(buffers) if tensor.data else 0))
        if data := pack(tensor.type, tensor.data):
            buffers.append({0: Vector(len(data), data)})
    operators = [operator_table(op, codes.index((op.name, op.custom_name))) for op in model.operators]
    graph: Table = {0: tensors, 1: vector("i", model.inputs), 2: vector("i", model.outputs), 3: operators}
    code_tables = [code_table(*code) for code in codes]
    return bytes(FlatBuffer({0: word(3), 1: code_tables, 2: [graph], 3: string(model.description), 4: buffers}).data)
