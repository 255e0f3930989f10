"""An ordinary PyOpenCL program. Saves each kernel's results, and its nanoseconds at two sizes, in a file."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
program = cl.Program(context, Path(__file__).with_name("kernels.cl").read_text()).build(["-D", "UNROLL=4"])
saved = {}

for side in 128, 256:
    n = side * side
    data = np.random.default_rng(side).random(n, dtype=np.float32)
    count, width, one = np.int32(n), np.int32(side), ((1,), (1,))
    settings = np.array([(1.5, 2)], [("scale", "f4"), ("shift", "i4")])[0]
    for name, sizes, reads_input, *more in [
        ("saxpy", one, True, np.float32(3), count),
        ("sum", one, True, count),
        ("shifted_sum", one, True, count),
        ("stencil", one, True, width, width),
        ("scan", one, False, count),
        ("add_halves", one, False, count),
        ("paced", one, False, count),
        ("gather", one, True, np.int32(n // 16), np.int32(16)),
        ("maths", ((n // 4,), None), True, settings, np.arange(4, dtype=np.float32)),
        ("wide", ((n,), (64,)), False),
        ("group_sum", ((n,), (64,)), True, cl.LocalMemory(4 * 64)),
        ("transpose", ((side, side), (8, 8)), True),
        ("histogram", ((n,), (16,)), True),
    ]:
        out = cl.array.to_device(queue, np.zeros(8, np.int32) if name == "histogram" else data[::-1].copy())
        inputs = [cl.array.to_device(queue, data).data] if reads_input else []
        event = getattr(program, name)(queue, *sizes, out.data, *inputs, *more)
        saved[f"{name}.{side}"] = out.get()
        saved[f"{name}.{side}.ns"] = event.profile.end - event.profile.start
    saved[f"input.{side}"] = data

np.savez(sys.argv[1], **saved)
