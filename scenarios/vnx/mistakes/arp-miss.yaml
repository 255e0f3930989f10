twinbed: 1
title: Sending before ARP has found the peer
description: >
  The sockets are set, but nobody ran ARP discovery. The network layer drops each packet and asks for the address.
  The whole burst is gone before the first reply lands.
platform: alveo-pair
steps:
  - vnx.connect: {arp: off}
  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.number_packets: 10
      w0.traffic_generator_1_0.number_beats: 1
      w0.traffic_generator_1_0.CTRL: 1
  - wait: 10 us
  - read: {register: w0.networklayer_1.udp_out_packets, as: udp_out}
  - read: {register: w0.networklayer_1.ethhi_out_packets, as: ethhi_out}
  - read: {register: w0.networklayer_1.arp_out_packets, as: arp_out}
expect:
  - udp_out == 10
  - ethhi_out == 0
  - arp_out == 10
  - findings.arp-miss == 10
