twinbed: 1
extends: p3700
title: Intel SSD DC P3600, 400 GB
description: The P3700's controller with fewer and slower dies. Its sequential rates are not compared with anything.
set: {product: Intel SSD DC P3600 400 GB}
datasheet: {capacity: 400088457216}
fitted: {read_command_time: 3.125 us, read_time: 70 us, write_amplification: 4.6}
assumed: {dies: 2, read_spread: 18 us, program_time: 2 ms, read_rate: 2.6 GB/s}
