twinbed: 1
title: What the DDR banks of an OpenCL board give a streaming kernel
description: One array is a read, two are a copy, and none is an empty kernel. Only their time is simulated.
platform: aocl-host
vars:
  board: 385a
  arrays: 2
  n: 268435456
  unroll: 16
  fmax: preset
  interleave: off
  bank: 0
  launches: 1
steps:
  - aocl.streams: {arrays: $arrays, n: $n, unroll: $unroll, bank: $bank, launches: $launches}
published:
  - source: zohourih/FPGAMemBench, results/STD.xlsx
    metric: kernel.bandwidth
    tolerance: 10%
    figures:
      - {when: {arrays: 1}, value: 16.34 GB/s, role: fitted}
      - {when: {arrays: 2}, value: 32.58 GB/s, role: predicted}
  - source: pc2/HPCC_FPGA, STREAM/results.txt
    metric: kernel.bandwidth
    tolerance: 10%
    role: predicted
    when: {n: 100000000}
    figures:
      - {when: {fmax: 342.93 MHz, bank: 1}, value: 15.55 GB/s}
      - {when: {fmax: 342.93 MHz}, value: 32.58 GB/s}
      - when: {fmax: 341.06 MHz, interleave: on}
        value: 26.77 GB/s
        known_miss: The sources disagree on interleaving. This copy gets 0.78 of the peak, and FPGAMemBench's add, which the preset follows, 0.61 to 0.66
  - source: A. MacGregor, Lab3 Report, with Intel's board test on a Stratix V board that it does not name
    metric: launch.time
    value: 23.97 us
    tolerance: 10%
    role: fitted
    when: {board: s5_ref, arrays: 0, launches: 10000}
