twinbed: 1
title: Samsung 970 PRO, 512 GB
description: >-
  Its internals are those that the emulator NVMeVirt has fitted. Its data sheet is for a drive with free space, so its
  random writes are not amplified.
model: nvme.ssd
set: {product: Samsung SSD 970 PRO 512 GB}
source:
  mdts: 6
  channels: 8
  dies: 2
  channel_rate: 800 MB/s
  page_size: 32 KiB
  program_size: 32 KiB
  read_time: 36 us
  read_spread: 6 us
  program_time: 185 us
  write_buffer: 1 MiB
  read_latency: 18.8 us  # with the time of the command, 21.5 us
  write_latency: 2.5 us  # likewise 4.5 us
datasheet: {capacity: 512110190592, pcie_gen: 3, pcie_lanes: 4, read_rate: 3.5 GB/s}
fitted: {read_command_time: 2.7 us, write_command_time: 2 us}
assumed:
  stripes: off
  lookup_latency: 0 us
  write_rate: 3.5 GB/s
  write_amplification: 1
  read_ahead: 256 KiB
  volatile_cache: on
