twinbed: 1
title: TVM's vector add on an Intel OpenCL FPGA board
description: The commands of TVM's AOCL tutorial, which are three writes, a launch and three reads.
platform: aocl-host
vars:
  board: s5_ref
  n: 1024
  unroll: 1
  fmax: preset
  interleave: on
  compute: on
steps:
  - aocl.vadd: {n: $n, unroll: $unroll, compute: $compute}
sweep:
  title: Unroll against clock
  description: >-
    Unrolling and the clock are worth the same, 12 B per cycle and lane, until the board's memory is the limit at 21
    GB/s. More than 16 lanes add nothing, as a buffer moves 64 B in a cycle. The whole job gains much less, because it
    then waits for its copies over PCIe.
  set: {board: 385a, n: 16777216, compute: off}
  vary: {fmax: 100 MHz..400 MHz:100 MHz, unroll: 1..64:x2}
  plot: {x: unroll, y: [kernel.bandwidth, total.time]}
published:
  - source: zohourih/FPGAMemBench, results/STD.xlsx
    metric: kernel.bandwidth
    tolerance: 10%
    role: predicted
    when: {board: 385a, n: 268435456, fmax: 266.67 MHz}
    shortcut: {compute: off}
    figures:
      - {when: {interleave: off, unroll: 1}, value: 3.148 GB/s}
      - {when: {interleave: off, unroll: 4}, value: 12.587 GB/s}
      - {when: {interleave: off, unroll: 16}, value: 23.361 GB/s, role: fitted}
      - {when: {interleave: off, unroll: 32}, value: 23.563 GB/s, role: fitted}
      - {when: {interleave: on, unroll: 1}, value: 3.149 GB/s}
      - {when: {interleave: on, unroll: 4}, value: 12.048 GB/s}
      - {when: {interleave: on, unroll: 16}, value: 20.776 GB/s, role: fitted}
      - {when: {interleave: on, unroll: 32}, value: 22.396 GB/s, role: fitted}
      - {when: {interleave: off, unroll: 8, fmax: 100 MHz}, value: 9.594 GB/s}
      - {when: {interleave: on, unroll: 8, fmax: 100 MHz}, value: 9.594 GB/s}
  - source: pc2/HPCC_FPGA, STREAM/results.txt
    metric: kernel.bandwidth
    value: 28.84 GB/s
    tolerance: 10%
    role: predicted
    when: {board: 385a, n: 100000000, unroll: 16, fmax: 341.06 MHz}
    shortcut: {compute: off}
    known_miss: The sources disagree on interleaving. On the same type of board STREAM gets 0.85 of the peak, and FPGAMemBench, which the preset follows, 0.61 to 0.66
  - source: A transcript of Intel's vector_add example on the PAC, whose clock it does not give
    metric: kernel.time
    value: 3.756 ms
    tolerance: 10%
    role: fitted
    when: {board: pac_a10, n: 1000000}
    shortcut: {compute: off}
