twinbed: 1
title: A generator left in reset
description: >
  reset_fsm does not clear itself, and the 2025 driver's reset_fsm() writes only the 1.
  The generator ignores every start until software writes the 0.
platform: alveo-pair
steps:
  - vnx.connect
  - write: {w0.traffic_generator_1_0.reset_fsm: 1}
  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.number_packets: 10
      w0.traffic_generator_1_0.number_beats: 1
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 10 us
  - read: {register: w0.traffic_generator_1_0.out_traffic_packets, as: sent}
  - read: {register: w0.traffic_generator_1_0.reset_fsm, as: reset_fsm}
expect:
  - sent == 0
  - reset_fsm == 1
  - findings.generator-in-reset == 1
