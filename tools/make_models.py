#!/usr/bin/env python3
"""Writes the two example models, to tb/firmware/models or to the folder that is named.

They have the shape of a small image classifier, but are not trained: their weights and biases are seeded random
numbers. So their cycle counts mean something, and their classes do not.
"""

import sys
from pathlib import Path

from tflite_network import Network
from tflite_writer import Model, encode

SHIPPED = Path(__file__).resolve().parents[1] / "tb/firmware/models"


def example(type_name: str) -> Model:
    net = Network([1, 32, 32, 3], type_name, seed=1)
    x = net.conv(net.input, 8, (3, 3), activation="RELU")
    x = net.conv(x, 16, (3, 3), stride=(2, 2), activation="RELU6")
    branch = net.depthwise(x, 1, (3, 3), activation="RELU")
    branch = net.conv(branch, 16, (1, 1))
    x = net.add(x, branch, activation="RELU")
    x = net.pool("MAX_POOL_2D", x, (2, 2), (2, 2))
    x = net.conv(x, 24, (3, 3), padding="VALID", activation="RELU")
    x = net.pool("AVERAGE_POOL_2D", x, (3, 3), (3, 3))
    x = net.reshape(x, [1, 96])
    net.softmax(net.dense(x, 10))
    net.model.description = "An example of twinbed's, with random weights. It is not trained."
    return net.model


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else SHIPPED
    (folder / "example-int8.tflite").write_bytes(encode(example("int8")))
    (folder / "example-float.tflite").write_bytes(encode(example("float32")))


if __name__ == "__main__":
    main()
