twinbed: 1
title: Intel SSD DC P4500, 2 TB
description: Its internals are not published. They are chosen to give the rows of its data sheet.
model: nvme.ssd
set: {product: Intel SSD DC P4500 2 TB}
source: {stripes: on}
datasheet: {capacity: 2000398934016, pcie_gen: 3, pcie_lanes: 4}
fitted:
  read_rate: 3.2 GB/s
  read_command_time: 2.04 us
  read_latency: 1.7 us
  write_latency: 4.4 us
  lookup_latency: 7 us
  read_time: 58 us
  program_time: 2830 us
  write_amplification: 6.7
assumed:
  mdts: 5
  channels: 12
  dies: 4
  channel_rate: 400 MB/s
  page_size: 16 KiB
  program_size: 64 KiB
  write_rate: 3.2 GB/s
  write_buffer: 4 MiB
  read_ahead: 64 KiB
  volatile_cache: off
