twinbed: 1
title: Intel Optane SSD DC P4800X, 375 GB
description: It writes in place, so it has no garbage to collect, and completes a write when that is in the medium.
model: nvme.ssd
set: {product: Intel Optane SSD DC P4800X 375 GB}
source: {mdts: 5, channels: 7, dies: 4}
datasheet: {capacity: 375083606016, pcie_gen: 3, pcie_lanes: 4}
fitted:
  read_rate: 2.4 GB/s
  write_rate: 2 GB/s
  read_time: 2.2 us
assumed:
  stripes: off
  channel_rate: 8 GB/s
  page_size: 4 KiB
  program_size: 4 KiB
  program_time: 2.2 us
  read_command_time: 0.5 us
  write_command_time: 0.5 us
  read_latency: 0 us
  write_latency: 0 us
  lookup_latency: 0 us
  write_buffer: 1 MiB
  early_completion: off
  write_amplification: 1
  read_ahead: 0
  volatile_cache: off
