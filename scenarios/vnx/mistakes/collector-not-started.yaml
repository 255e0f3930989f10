twinbed: 1
title: Measuring latency without starting the collector
description: >
  In LATENCY mode a generator takes a reply only when its collector can take the record.
  Nobody started the collector, so after about two replies the whole receive path stands still.
platform: alveo-pair
steps:
  - vnx.connect
  - write:
      w1.traffic_generator_1_0.mode: 2  # LOOPBACK
      w1.traffic_generator_1_0.CTRL: 1
      w0.traffic_generator_1_0.mode: 1  # LATENCY
      w0.traffic_generator_1_0.number_packets: 100
      w0.traffic_generator_1_0.time_between_packets: 50
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 50 us
  - read: {register: w1.traffic_generator_1_0.out_traffic_packets, as: reflected}
  - read: {register: w0.traffic_generator_1_0.in_traffic_packets, as: received}
  - read: {register: w0.traffic_generator_1_0.CTRL.AP_IDLE, as: idle}
expect:
  - reflected == 100
  - received <= 3
  - idle == 0
  - findings.collector-not-started >= 1
