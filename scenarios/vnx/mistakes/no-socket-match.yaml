twinbed: 1
title: A socket with the wrong port
description: >
  The receiver's socket must hold the sender's address and both ports. One port is wrong here,
  so the packets reach the UDP block and vanish without a word.
platform: alveo-pair
steps:
  - vnx.connect
  - write:
      w1.networklayer_1.udp_myPort_offset[0]: 5000  # the sender still sends to 60512
  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.number_packets: 10
      w0.traffic_generator_1_0.number_beats: 1
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 10 us
  - read: {register: w1.networklayer_1.udp_in_packets, as: udp_in}
  - read: {register: w1.networklayer_1.app_in_packets, as: app_in}
expect:
  - udp_in == 10
  - app_in == 0
  - findings.no-socket-match == 10
