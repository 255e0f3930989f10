twinbed: 1
title: Copies between SSDs and GPUs, directly and through the host
description: >-
  The pcopybw program of NTHU-LSALAB/ECS2. Each pair's thread reads a file into its GPU, first peer to peer and then by
  way of the host's memory, and then writes it both ways. Its report is in console.txt.
platform: storage-server
vars:
  gpu: v100-pcie
  ssd: p4500
  pairs: 1
  size: 128 KiB
  copy_size: 0
  offset: 0
  file_reads: 10000
  file_writes: 100
  check: on
  args: ""
  installed: {by: args, empty: $pairs, else: 8}  # so that -d finds its pairs
steps:
  - nvme.pcopybw:
      pairs: $pairs
      size: $size
      copy_size: $copy_size
      offset: $offset
      file_reads: $file_reads
      file_writes: $file_writes
      check: $check
      args: $args
sweep:
  title: Direct against bounce, by size and pairs
  description: >-
    Small reads wait for the flash, whichever way they go. Large direct reads stay below the PCIe switch, and scale
    with the pairs of SSD and GPU. Bounced ones all cross its uplink, which holds them under 7 GB/s however many pairs
    there are.
  set: {check: off, file_reads: 20, file_writes: 1}
  vary: {pairs: [1, 4, 8], size: 16 KiB..16 MiB:x4}
  plot: {x: size, y: [read.direct.bandwidth, read.bounce.bandwidth, read.gain]}
published:
  - source: NTHU-LSALAB/ECS2, read off the charts of its erasure coder. Its leg between SSD and GPU is taken to be 1.5 GiB
    when: {size: 1.5 GiB, file_reads: 1, file_writes: 1, check: off}
    role: predicted
    figures:
      - {metric: read.direct.time, value: 490 ms, tolerance: 5%}
      - {metric: read.bounce.time, value: 653 ms, tolerance: 7%}
      - metric: write.direct.time
        value: 781 ms
        tolerance: 5%
        figures:
          - {known_miss: "The testbed wrote twice as fast as the drive's data sheet, which the preset p4500 follows"}
          - {when: {ssd: p4500-ecs2}, role: fitted}
