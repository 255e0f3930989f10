twinbed: 1
title: A receiving socket above index 3
description: >
  In the benchmark design, the index of the receiving socket picks the generator, and there are only four.
  The network layer counts the packets of socket 4, and the stream switch then discards them.
platform: alveo-pair
steps:
  - vnx.connect: {far_socket: 4}
  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.number_packets: 10
      w0.traffic_generator_1_0.number_beats: 1
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 10 us
  - read: {register: w1.networklayer_1.app_in_packets, as: app_in}
  - read: {register: w1.traffic_generator_1_0.in_traffic_packets, as: generator0}
  - read: {register: w1.traffic_generator_1_1.in_traffic_packets, as: generator1}
  - read: {register: w1.traffic_generator_1_2.in_traffic_packets, as: generator2}
  - read: {register: w1.traffic_generator_1_3.in_traffic_packets, as: generator3}
expect:
  - app_in == 10
  - generator0 + generator1 + generator2 + generator3 == 0
  - findings.socket-index-too-high == 10
