twinbed: 1
extends: p3700
title: Intel SSD DC P3600, 400 GB
description: Like the P3700, with fewer and slower dies. Its sequential rates are not compared with anything.
set: {product: Intel SSD DC P3600 400 GB}
datasheet: {capacity: 400088457216}
fitted:
  read_command_time: 3.125 us
  read_time: 67.5 us
  lookup_latency: 0 us
  channels: 15
  dies: 2
  channel_rate: 200 MB/s
  write_amplification: 3.7
assumed: {read_spread: 18 us, program_time: 2 ms, read_rate: 2.6 GB/s}
