twinbed: 1
extends: p3600
title: Intel SSD DC P3600, 2 TB
description: It was measured to read faster than its data sheet says, and follows the measurement.
set: {product: Intel SSD DC P3600 2 TB}
datasheet: {capacity: 2000398934016}
fitted: {read_rate: 3.15 GB/s}
assumed: {channels: 18, dies: 8, read_command_time: 2.17 us, write_buffer: 8 MiB, write_amplification: 3.7}
