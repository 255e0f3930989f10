twinbed: 1
title: NVIDIA H100 PCIe, 80 GB
description: No published timing of it was at hand, so its efficiency and latencies are the A100's.
model: gpu
source: {sms: 114, lanes: 128, clock: 1755 MHz, memory: 80 GiB, copy_engines: 3}
datasheet: {memory_bandwidth: 2039 GB/s}
assumed:
  pcie_gen: 5
  bar1: 128 GiB
  sgemm_efficiency: 0.97
  l2_latency: 205
  launch_latency: 5.76 us
  launch_interval: 2.56 us
  h2d_overhead: 2.75 us
  d2h_overhead: 1.6 us
