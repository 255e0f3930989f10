twinbed: 1
title: NVIDIA A100 PCIe, 80 GB
model: gpu
source: {sms: 108, lanes: 64, clock: 1410 MHz, memory: 80 GiB, copy_engines: 3, pcie_gen: 4}
datasheet: {memory_bandwidth: 1935 GB/s}
fitted: {sgemm_efficiency: 0.97, l2_latency: 205, launch_latency: 5.76 us, launch_interval: 2.56 us}
assumed: {bar1: 128 GiB, h2d_overhead: 2.75 us, d2h_overhead: 1.6 us}
