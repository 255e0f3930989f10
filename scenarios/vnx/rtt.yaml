twinbed: 1
title: Round-trip time between two Alveo cards
description: >
  VNx's latency benchmark. One card sends 18-byte payloads, the other reflects them, and a collector stores each
  round trip in kernel clock cycles.
platform: alveo-pair
vars:
  revision: 2021
  clock: {by: revision, 2021: 292 MHz, 2025: 300 MHz}
  packets: 1048576
  gap: 50
  cable: 2 m
  fec: off
steps:
  - vnx.rtt: {near: w0, far: w1, interface: $interface, packets: $packets, gap: $gap, fec: $fec}
expect:
  - packets.received == $packets
published:
  - when: {packets: 1048576, gap: 50, cable: 2 m, fec: off}
    figures:
      - source: Xilinx/xup_vitis_network_example, Notebooks/vnx-benchmark-rtt.ipynb at 2a02e43
        when: {revision: 2021, clock: 292 MHz}
        figures:
          - {metric: rtt.mean, value: 1.054 us, tolerance: 0.3%, role: fitted}
          - {metric: rtt.cycles.mean, value: 307.75, tolerance: 0.3%, role: fitted}
          - {metric: rtt.cycles.std, value: 1.073, tolerance: 20%, role: fitted}
          - {metric: rtt.cycles.min, value: 305, tolerance: 2, role: predicted}
          - {metric: rtt.cycles.max, value: 326, tolerance: 6, role: fitted}
          - {metric: rtt.cycles.mode, value: 308, tolerance: 1, role: fitted}
      - source: Xilinx/xup_vitis_network_example, Notebooks/vnx-benchmark-rtt.ipynb at 2071960
        when: {revision: 2025, clock: 300 MHz}
        figures:
          - {metric: rtt.mean, value: 1.071 us, tolerance: 0.3%, role: fitted}
          - {metric: rtt.cycles.mean, value: 321.3, tolerance: 0.3%, role: fitted}
          - {metric: rtt.cycles.std, value: 1.134, tolerance: 20%, role: predicted}
          - {metric: rtt.cycles.min, value: 318, tolerance: 2, role: predicted}
          - {metric: rtt.cycles.max, value: 342, tolerance: 6, role: fitted}
          - {metric: rtt.cycles.mode, value: 321, tolerance: 1, role: fitted}
