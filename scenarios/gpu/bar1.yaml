twinbed: 1
title: The CPU reads and writes a GPU's memory through BAR1
description: GDRCopy's experiment. It shows why a flag that is polled belongs in the poller's own memory.
platform: gpu-host
vars:
  gpu: v100-sxm2
  size: 65536
  op: read
steps:
  - gpu.bar1: {size: $size, op: $op}
published:
  - source: NVIDIA/gdrcopy, README.md
    metric: access.time
    tolerance: 15%
    role: predicted
    when: {gpu: v100-sxm2}
    figures:
      - when: {op: write}
        figures:
          - {when: {size: 4}, value: 88 ns, role: fitted}
          - {when: {size: 1024}, value: 183 ns}
          - {when: {size: 4096}, value: 437 ns}
          - {when: {size: 65536}, value: 6.49 us}
          - {when: {size: 1048576}, value: 103.8 us}
      - when: {op: read}
        figures:
          - {when: {size: 4}, value: 1.72 us, role: fitted}
          - {when: {size: 1024}, value: 2.80 us, known_miss: The first cache lines are read together and not at the steady rate}
          - {when: {size: 4096}, value: 7.98 us}
          - {when: {size: 65536}, value: 114.1 us, role: fitted}
          - {when: {size: 1048576}, value: 1971 us}
