twinbed: 1
title: Copies between a host and an OpenCL board
description: One block size of `aocl diagnose`.
platform: aocl-host
vars:
  board: pac_a10
  size: 32 MiB
steps:
  - aocl.transfer: {size: $size}
published:
  - source: A transcript of `aocl diagnose` on the PAC, with Acceleration Stack 1.2. Its MB is taken to be 2^20 bytes
    tolerance: 15%
    role: fitted
    figures:
      - metric: write.bandwidth
        figures:
          - {when: {size: 512 KiB}, value: 2059 MiB/s}
          - {when: {size: 2 MiB}, value: 4086 MiB/s}
          - {when: {size: 4 MiB}, value: 4746 MiB/s}
          - {when: {size: 8 MiB}, value: 5628 MiB/s}
          - {when: {size: 32 MiB}, value: 6523 MiB/s}
          - {when: {size: 128 MiB}, value: 6804 MiB/s}
          - {when: {size: 256 MiB}, value: 6823 MiB/s}
      - metric: read.bandwidth
        figures:
          - {when: {size: 512 KiB}, value: 2520 MiB/s}
          - {when: {size: 2 MiB}, value: 2789 MiB/s}
          - {when: {size: 4 MiB}, value: 2813 MiB/s}
          - {when: {size: 8 MiB}, value: 3873 MiB/s}
          - {when: {size: 32 MiB}, value: 4736 MiB/s}
          - {when: {size: 128 MiB}, value: 5869 MiB/s}
          - {when: {size: 256 MiB}, value: 5982 MiB/s}
  - source: pc2/HPCC_FPGA, STREAM/results.txt
    tolerance: 15%
    role: fitted
    when: {board: 385a, size: 400000000}
    figures:
      - {metric: write.bandwidth, value: 6.42 GB/s}
      - {metric: read.bandwidth, value: 6.36 GB/s}
