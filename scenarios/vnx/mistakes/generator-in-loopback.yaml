twinbed: 1
title: A generator left in LOOPBACK
description: >
  LOOPBACK never ends, so the generator ignores the next start and sends nothing.
  Write 1 and then 0 to reset_fsm before starting another mode.
platform: alveo-pair
steps:
  - vnx.connect
  - write:
      w0.traffic_generator_1_0.mode: 2  # LOOPBACK, from an earlier experiment
      w0.traffic_generator_1_0.CTRL: 1
  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.number_packets: 10
      w0.traffic_generator_1_0.number_beats: 1
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 10 us
  - read: {register: w0.traffic_generator_1_0.out_traffic_packets, as: sent}
  - read: {register: w0.traffic_generator_1_0.CTRL.AP_IDLE, as: idle}
expect:
  - sent == 0
  - idle == 0
  - findings.generator-in-loopback == 1
