twinbed: 1
title: DMA between a card and host memory
description: pcie-bench's experiment. A card times one transfer alone, and then many back to back.
platform: dma-bench
vars:
  gen: 3
  lanes: 8
  mps: 256
  size: 2048
  op: read
  transfers: 10000
steps:
  - pcie.dma: {op: $op, size: $size, transfers: $transfers}
published:
  - source: pcie-bench/data, bw_dma_sz_sweep. An NFP-6000 card in a gen3 x8 slot
    metric: dma.bandwidth
    tolerance: 15%
    role: predicted
    figures:
      - when: {server: haswell, op: write}
        figures:
          - {when: {size: 64}, value: 24.27 Gb/s, role: fitted}
          - {when: {size: 128}, value: 42.40 Gb/s}
          - {when: {size: 256}, value: 50.55 Gb/s}
          - when: {size: 257}
            value: 37.38 Gb/s
            known_miss: &small Below 512 B the card has costs of its own, which are not modelled
          - {when: {size: 512}, value: 54.44 Gb/s}
          - {when: {size: 1024}, value: 54.44 Gb/s}
          - {when: {size: 2048}, value: 54.44 Gb/s}
      - when: {server: haswell, op: read}
        figures:
          - {when: {size: 64}, value: 28.65 Gb/s}
          - {when: {size: 128}, value: 42.96 Gb/s, known_miss: *small}
          - {when: {size: 256}, value: 46.89 Gb/s}
          - {when: {size: 257}, value: 39.09 Gb/s, known_miss: *small}
          - {when: {size: 512}, value: 55.11 Gb/s}
          - {when: {size: 1024}, value: 49.10 Gb/s}
          - {when: {size: 2048}, value: 55.25 Gb/s}
      - when: {server: haswell, op: both}
        figures:
          - {when: {size: 64}, value: 22.95 Gb/s}
          - {when: {size: 128}, value: 33.82 Gb/s, known_miss: *small}
          - {when: {size: 256}, value: 42.08 Gb/s, known_miss: *small}
          - {when: {size: 257}, value: 36.22 Gb/s, known_miss: *small}
          - when: {size: 512}
            value: 42.67 Gb/s
            known_miss: &both With both directions busy, the card and host lose more than the read requests cost
          - {when: {size: 1024}, value: 43.84 Gb/s, known_miss: *both}
          - {when: {size: 2048}, value: 49.17 Gb/s}
      - when: {server: broadwell, op: read}
        figures:
          - {when: {size: 64}, value: 31.91 Gb/s}
          - {when: {size: 128}, value: 43.77 Gb/s}
          - {when: {size: 256}, value: 47.67 Gb/s}
          - {when: {size: 257}, value: 49.97 Gb/s}
          - {when: {size: 512}, value: 55.03 Gb/s}
          - {when: {size: 1024}, value: 55.41 Gb/s}
          - {when: {size: 2048}, value: 55.58 Gb/s}
      - when: {server: broadwell-remote, op: read}
        figures:
          - {when: {size: 64}, value: 24.38 Gb/s}
          - {when: {size: 128}, value: 40.30 Gb/s, known_miss: *small}
          - {when: {size: 256}, value: 45.03 Gb/s, known_miss: *small}
          - {when: {size: 257}, value: 49.19 Gb/s}
          - {when: {size: 512}, value: 54.83 Gb/s}
          - {when: {size: 1024}, value: 55.32 Gb/s}
          - {when: {size: 2048}, value: 55.52 Gb/s}
  - source: pcie-bench/data, lat_dma_sizes. Medians
    metric: dma.latency
    tolerance: 5%
    role: predicted
    when: {op: read}
    figures:
      - {when: {server: haswell, size: 64}, value: 600 ns, role: fitted}
      - {when: {server: haswell, size: 256}, value: 666 ns}
      - {when: {server: haswell, size: 512}, value: 746 ns}
      - {when: {server: haswell, size: 1024}, value: 906 ns}
      - {when: {server: haswell, size: 2048}, value: 1173 ns, role: fitted}
      - {when: {server: broadwell, size: 64}, value: 546 ns, role: fitted}
      - {when: {server: broadwell-remote, size: 64}, value: 653 ns, role: fitted}
