twinbed: 1
title: Copies between a host and a GPU
description: CUDA's bandwidthTest. One copy is timed alone, and then a hundred that are queued back to back.
platform: gpu-host
vars:
  gpu: v100-pcie
  size: 16000000
  direction: h2d
  memory: pinned
steps:
  - gpu.memcpy: {size: $size, direction: $direction, memory: $memory}
expect:
  - data.match == 1
published:
  - source: microsoft/superbenchmark, tests/data/cuda_memory_h2d_bw.log and cuda_memory_d2h_bw.log
    metric: copy.bandwidth
    tolerance: 15%
    role: fitted
    when: {gpu: v100-pcie}
    figures:
      - when: {direction: h2d}
        figures:
          - {when: {size: 1000}, value: 0.4 GB/s, role: predicted}
          - {when: {size: 4000}, value: 1.4 GB/s, role: predicted}
          - {when: {size: 16000}, value: 4.0 GB/s}
          - {when: {size: 32000}, value: 5.9 GB/s}
          - {when: {size: 100000}, value: 9.2 GB/s}
          - {when: {size: 500000}, value: 11.6 GB/s}
          - {when: {size: 4000000}, value: 12.3 GB/s}
          - {when: {size: 16000000}, value: 12.4 GB/s}
      - when: {direction: d2h}
        figures:
          - role: predicted
            known_miss: Below 16,000 B the measured copies from the GPU cost about 1 to 2 us more, for an unknown reason
            figures:
              - {when: {size: 1000}, value: 0.4 GB/s}
              - {when: {size: 4000}, value: 1.1 GB/s}
          - {when: {size: 16000}, value: 5.6 GB/s}
          - {when: {size: 32000}, value: 7.9 GB/s}
          - {when: {size: 100000}, value: 11.1 GB/s}
          - {when: {size: 500000}, value: 12.6 GB/s}
          - {when: {size: 4000000}, value: 13.1 GB/s, role: predicted}
          - {when: {size: 16000000}, value: 13.2 GB/s, role: predicted}
  - source: NVIDIA/nvbandwidth, README.md. Its GPU is not named, and is taken to be on gen4 x16
    metric: copy.bandwidth
    value: 26.0 GB/s
    tolerance: 15%
    role: predicted
    when: {gpu: a100-pcie, direction: h2d, size: 64 MiB}
