twinbed: 1
title: NVIDIA Tesla V100 PCIe, 32 GB
model: gpu
source: {sms: 80, lanes: 64, clock: 1380 MHz, memory: 32 GiB, copy_engines: 7, pcie_gen: 3}
datasheet: {memory_bandwidth: 898 GB/s}
fitted:
  mrrs: 128 B  # its copies reach the rate of completions of 128 B
  l2_latency: 212
  launch_latency: 7.88 us
  h2d_overhead: 2.75 us
  d2h_overhead: 1.6 us
assumed: {bar1: 32 GiB, sgemm_efficiency: 0.97, launch_interval: 2.56 us}
