twinbed: 1
title: Intel SSD DC P3700, 800 GB
description: Its internals are not published. They are chosen to give its data sheet, and one measurement of its latency.
model: nvme.ssd
set: {product: Intel SSD DC P3700 800 GB}
source: {stripes: on}
datasheet: {capacity: 800166076416, pcie_gen: 3, pcie_lanes: 4}
fitted:
  read_rate: 2.8 GB/s
  read_command_time: 2.17 us
  read_time: 50 us
  read_spread: 18 us
  program_time: 1160 us
  write_amplification: 5.15
assumed:
  mdts: 5
  channels: 18
  dies: 4
  channel_rate: 400 MB/s
  page_size: 16 KiB
  program_size: 32 KiB
  read_latency: 1.7 us
  write_latency: 4.4 us
  lookup_latency: 7 us
  write_rate: 2.8 GB/s
  write_buffer: 4 MiB
  read_ahead: 64 KiB
  volatile_cache: off
