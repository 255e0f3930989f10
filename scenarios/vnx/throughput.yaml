twinbed: 1
title: Throughput between two Alveo cards
description: >
  VNx's throughput benchmark. A producer sends packets back to back, and a consumer on the other card counts them.
platform: alveo-pair
vars:
  revision: 2025
  clock: {by: revision, 2021: 299.2866 MHz, 2025: 299.297 MHz}  # fitted: what the two "300 MHz" builds really ran at
  nominal_clock: {by: clock, 299.2866 MHz: 300 MHz, 299.297 MHz: 299.3 MHz, else: $clock}  # what each notebook divided by
  packets: 1000000
  payload: 1408
  gap: 0
  generators: 1
  cable: 2 m
  fec: off
set: {w0.nominal_clock: $nominal_clock, w1.nominal_clock: $nominal_clock}
steps:
  - vnx.throughput:
      near: w0
      far: w1
      interface: $interface
      packets: $packets
      payload: $payload
      gap: $gap
      generators: $generators
      fec: $fec
expect:
  - packets.received == $packets * $generators
sweep:
  title: Throughput against payload
  description: >-
    From 256 B the line is the limit, and each packet pays 66 B for headers, preamble and gap. Below that the network
    layer can be slower than the line, because it takes whole clock cycles for each packet. The 2025 revision has
    mended that at 64 B and 192 B, but not at 128 B.
  vary: {revision: [2021, 2025], payload: 64..1472:64}
  plot: {x: payload, y: throughput.reported}
published:
  - metric: throughput.reported
    tolerance: 0.3%
    role: predicted
    when: {packets: 1000000, gap: 0, generators: 1, cable: 2 m, fec: off}
    figures:
      - source: >-
          Xilinx/xup_vitis_network_example, Notebooks/vnx-benchmark-throughput.ipynb at e526d10.
          Its 10^9 packets are shortened to 10^6
        when: {revision: 2025, clock: 299.297 MHz, nominal_clock: 299.3 MHz}
        figures:
          - {when: {payload: 64}, value: 49.231 Gb/s}
          - {when: {payload: 128}, value: 61.297 Gb/s, role: fitted}
          - {when: {payload: 192}, value: 74.419 Gb/s}
          - {when: {payload: 256}, value: 79.504 Gb/s}
          - {when: {payload: 320}, value: 82.902 Gb/s}
          - {when: {payload: 384}, value: 85.334 Gb/s}
          - {when: {payload: 448}, value: 87.160 Gb/s}
          - {when: {payload: 512}, value: 88.582 Gb/s}
          - {when: {payload: 576}, value: 89.721 Gb/s}
          - {when: {payload: 640}, value: 90.652 Gb/s}
          - {when: {payload: 704}, value: 91.429 Gb/s}
          - {when: {payload: 768}, value: 92.087 Gb/s}
          - {when: {payload: 832}, value: 92.651 Gb/s}
          - {when: {payload: 896}, value: 93.140 Gb/s}
          - {when: {payload: 960}, value: 93.568 Gb/s}
          - {when: {payload: 1024}, value: 93.946 Gb/s}
          - {when: {payload: 1088}, value: 94.282 Gb/s}
          - {when: {payload: 1152}, value: 94.582 Gb/s}
          - {when: {payload: 1216}, value: 94.853 Gb/s}
          - {when: {payload: 1280}, value: 95.098 Gb/s}
          - {when: {payload: 1344}, value: 95.320 Gb/s}
          - {when: {payload: 1408}, value: 95.523 Gb/s}
          - {when: {payload: 1472}, value: 95.710 Gb/s}
      - source: >-
          Xilinx/xup_vitis_network_example, Notebooks/vnx-benchmark-throughput.ipynb at 8d49992.
          Its 10^9 packets are shortened to 10^6
        role: fitted  # the clock, which scales every row, was fitted to this table
        when: {revision: 2021, clock: 299.2866 MHz, nominal_clock: 300 MHz}
        figures:
          - {when: {payload: 64}, value: 48.000 Gb/s}
          - {when: {payload: 128}, value: 61.440 Gb/s}
          - {when: {payload: 192}, value: 65.829 Gb/s}
          - {when: {payload: 256}, value: 79.693 Gb/s}
          - {when: {payload: 320}, value: 83.099 Gb/s}
          - {when: {payload: 384}, value: 85.537 Gb/s}
          - {when: {payload: 448}, value: 87.367 Gb/s}
          - {when: {payload: 512}, value: 88.792 Gb/s}
          - {when: {payload: 576}, value: 89.934 Gb/s}
          - {when: {payload: 640}, value: 90.868 Gb/s}
          - {when: {payload: 704}, value: 91.647 Gb/s}
          - {when: {payload: 768}, value: 92.306 Gb/s}
          - {when: {payload: 832}, value: 92.871 Gb/s}
          - {when: {payload: 896}, value: 93.361 Gb/s}
          - {when: {payload: 960}, value: 93.790 Gb/s}
          - {when: {payload: 1024}, value: 94.169 Gb/s}
          - {when: {payload: 1088}, value: 94.506 Gb/s}
          - {when: {payload: 1152}, value: 94.807 Gb/s}
          - {when: {payload: 1216}, value: 95.078 Gb/s}
          - {when: {payload: 1280}, value: 95.323 Gb/s}
          - {when: {payload: 1344}, value: 95.546 Gb/s}
          - {when: {payload: 1408}, value: 95.750 Gb/s}
          - {when: {payload: 1472}, value: 95.937 Gb/s}
