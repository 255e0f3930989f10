twinbed: 1
title: NVIDIA Tesla P100 PCIe, 16 GB
model: gpu
source: {sms: 56, lanes: 64, clock: 1329 MHz, memory: 16 GiB, copy_engines: 2}
datasheet: {memory_bandwidth: 732 GB/s}
fitted: {sgemm_efficiency: 0.92}
assumed:  # as on the V100, for want of its own measurements
  pcie_gen: 3
  bar1: 16 GiB
  mrrs: 128 B
  l2_latency: 212
  launch_latency: 7.88 us
  launch_interval: 2.56 us
  h2d_overhead: 2.75 us
  d2h_overhead: 1.6 us
