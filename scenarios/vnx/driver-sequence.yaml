twinbed: 1
title: A driver's register sequence, step by step
description: >
  What VNx's Python driver does for a throughput run, as plain reads and writes.
  Copy it to replay a sequence of your own.
platform: alveo-pair
vars: {packets: 1000, beats: 22}
steps:
  # Wait for the link. The first read of the status can be stale.
  - poll: {register: w0.cmac_1.stat_rx_status.link, until: 1, timeout: 1 ms}
  - poll: {register: w1.cmac_1.stat_rx_status.link, until: 1, timeout: 1 ms}

  # Both cards leave reset with the same addresses, so give each its own.
  - write:
      w0.networklayer_1.ip_address: 192.168.0.5
      w0.networklayer_1.gateway: 192.168.0.1
      w0.networklayer_1.mac_address: 00:0a:35:02:9d:05
      w1.networklayer_1.ip_address: 192.168.0.10
      w1.networklayer_1.gateway: 192.168.0.1
      w1.networklayer_1.mac_address: 00:0a:35:02:9d:0a

  # The two sockets mirror each other. The receiver's index, 1, picks its generator.
  - write:
      w0.networklayer_1.udp_theirIP_offset[7]: 192.168.0.10
      w0.networklayer_1.udp_theirPort_offset[7]: 60512
      w0.networklayer_1.udp_myPort_offset[7]: 62177
      w0.networklayer_1.udp_valid_offset[7]: 1
  - write:
      w1.networklayer_1.udp_theirIP_offset[1]: 192.168.0.5
      w1.networklayer_1.udp_theirPort_offset[1]: 62177
      w1.networklayer_1.udp_myPort_offset[1]: 60512
      w1.networklayer_1.udp_valid_offset[1]: 1

  # A rising edge starts the ARP scan. Entry 10 is byte 2 of word 2 of the valid flags.
  - write: {w0.networklayer_1.arp_discovery: 0}
  - write: {w0.networklayer_1.arp_discovery: 1}
  - write: {w0.networklayer_1.arp_discovery: 0}
  - poll:
      register: w0.networklayer_1.arp_valid_offset[2]
      mask: 0x10000
      until: 0x10000
      timeout: 1 ms
  - wait: 20 us  # for the rest of the scan

  # Start the consumer first, and then the producer.
  - write:
      w1.traffic_generator_1_1.mode: 3  # CONSUMER
      w1.traffic_generator_1_1.CTRL: 1
  - write:
      w0.traffic_generator_1_3.mode: 0  # PRODUCER
      w0.traffic_generator_1_3.dest_id: 7
      w0.traffic_generator_1_3.number_packets: $packets
      w0.traffic_generator_1_3.number_beats: $beats
      w0.traffic_generator_1_3.time_between_packets: 0
      w0.traffic_generator_1_3.CTRL: 1
  - poll: {register: w1.traffic_generator_1_1.CTRL.AP_IDLE, until: 1}

  # The driver prints bytes x 8 x clock / cycles.
  - read: {register: w1.traffic_generator_1_1.in_traffic_packets, as: packets.received}
  - read: {register: w1.traffic_generator_1_1.in_traffic_bytes, as: bytes.received}
  - read: {register: w1.traffic_generator_1_1.in_traffic_cycles, as: cycles.received}
expect:
  - packets.received == $packets
  - bytes.received == $packets * $beats * 64
