twinbed: 1
title: Round-trip time between two Alveo cards through a switch
description: The latency benchmark of vnx/rtt with a cut-through switch on the path. Both cables have the given length.
platform: alveo-switch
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
  - metric: rtt.mean
    value: 2.754 us
    tolerance: 1%
    role: fitted
    source: The direct round trip of the VNx notebooks, plus about 0.85 us for each passage through their switch
    when: {revision: 2021, clock: 292 MHz, packets: 1048576, gap: 50, cable: 2 m, fec: off}
