twinbed: 1
title: Throughput between two Alveo cards through a switch
description: The benchmark of vnx/throughput with a cut-through switch on the path. Both cables have the given length.
platform: alveo-switch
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
