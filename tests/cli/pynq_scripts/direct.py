"""Moves buffers between two cards of the basic design, in one process. Writes what it saw to the file named."""

import dataclasses
import json
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pynq
import twinbed
import vnx
from twinbed.xclbin import write_stand_in

SIZE = 1408 * 50

twin = twinbed.current()
seen = {"devices": [device.name for device in pynq.Device.devices]}
near, far = (pynq.Overlay(vnx.BASIC, device=device) for device in pynq.Device.devices)
seen["parameters"] = {name: list(getattr(near, name).signature.parameters) for name in ("krnl_mm2s_1", "krnl_s2mm_1")}
vnx.join(near, far)

sent = pynq.allocate((50, 1408), np.uint8)
received = pynq.allocate((50, 1408), np.uint8, target=far.HBM3)
seen["bank"] = received.device_address >> 28
sent[:] = np.random.default_rng(1).integers(1, 256, sent.shape)
sent.sync_to_device()

receiving = far.krnl_s2mm_1.start(received, SIZE)
near.krnl_mm2s_1.call(sent, SIZE, dest=0)
receiving.wait()
received[10:20].sync_from_device()
seen["rows"] = np.flatnonzero((received == sent).all(axis=1)).tolist()
received.sync_from_device()
seen["equal"] = bool(np.array_equal(sent, received))


def look():
    for _ in range(2):
        repr(far.krnl_s2mm_1.register_map)
        repr(far.krnl_s2mm_1.register_map.CTRL)
        time.sleep(twin.patience)


def send_late():
    end = time.monotonic() + 1.5 * twin.patience
    while time.monotonic() < end:
        near.networklayer_1.register_map.ip_mask = 0xFFFFFF00
        time.sleep(0.01)
    near.krnl_mm2s_1.start(sent, SIZE, 0)


receiving = far.krnl_s2mm_1.start(received, SIZE)
seen["look"] = vnx.failure(look)
threading.Thread(target=send_late).start()
seen["late"] = vnx.failure(receiving.wait)

receiving = far.krnl_s2mm_1.start(received, SIZE)
near.krnl_mm2s_1.start(sent, SIZE, 5)  # a socket that is not valid
seen["stall"] = vnx.failure(receiving.wait)
near.krnl_mm2s_1.start(sent, SIZE, 0)
seen["mended"] = vnx.failure(receiving.wait)

first = pynq.allocate(1 << 20, np.uint8)
address, view = first.device_address, first[100:]
del first
seen["reused under a view"] = pynq.allocate(1 << 20, np.uint8).device_address == address
del view
seen["reused"] = pynq.allocate(1 << 20, np.uint8).device_address == address

card = twin["w1"].description
moved = tuple(dataclasses.replace(kernel, base=0x7000000 - kernel.base) for kernel in card.kernels)
write_stand_in(dataclasses.replace(card, kernels=moved), "moved.xclbin")
seen["address after reload"] = int(
    pynq.Overlay("moved.xclbin", device=far.device).networklayer_1.register_map.ip_address
)

with twinbed.serve("alveo-pair", {"w1.design": "vnx-basic"}, revision=2021) as other:
    write_stand_in(other["w0"].description, "benchmark.xclbin")
    write_stand_in(other["w1"].description, "old.xclbin")
Path("text.xclbin").write_text("hello")
files = [vnx.BENCHMARK, "benchmark.xclbin", "old.xclbin", "text.xclbin", "missing.xclbin"]
seen["refused"] = [vnx.failure(lambda file=file: pynq.Overlay(file)) for file in files]

near.free()
Path(sys.argv[1]).write_text(json.dumps(seen))
