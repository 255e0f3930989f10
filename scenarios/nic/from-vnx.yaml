twinbed: 1
title: An Alveo card streams UDP into a NIC's queue
description: >
  The card's network layer finds the NIC by ARP, and a traffic generator then sends at line rate.
  A thread of the NIC's host reads the queue.
platform:
  components:
    w0: {model: alveo, design: vnx-benchmark}
    host: {model: host}
    nic: {model: nic, ip: 192.168.0.10}
  links:
    slot: {between: [host.port0, nic.pcie]}
    link: {between: [w0.qsfp1, nic.port]}
vars: {packets: 10000, beats: 22}
steps:
  - nic.receive: {port: 2574}

  - poll: {register: w0.cmac_1.stat_rx_status.link, until: 1, timeout: 1 ms}
  - write:
      w0.networklayer_1.ip_address: 192.168.0.5
      w0.networklayer_1.gateway: 192.168.0.1
      w0.networklayer_1.mac_address: 00:0a:35:02:9d:05
      w0.networklayer_1.udp_theirIP_offset[0]: 192.168.0.10
      w0.networklayer_1.udp_theirPort_offset[0]: 2574
      w0.networklayer_1.udp_myPort_offset[0]: 62177
      w0.networklayer_1.udp_valid_offset[0]: 1

  # A rising edge starts the ARP scan. The NIC's entry, 10, is byte 2 of word 2 of the valid flags.
  - write: {w0.networklayer_1.arp_discovery: 0}
  - write: {w0.networklayer_1.arp_discovery: 1}
  - write: {w0.networklayer_1.arp_discovery: 0}
  - poll:
      register: w0.networklayer_1.arp_valid_offset[2]
      mask: 0x10000
      until: 0x10000
      timeout: 1 ms
  - wait: 20 us  # for the rest of the scan

  - write:
      w0.traffic_generator_1_0.mode: 0  # PRODUCER
      w0.traffic_generator_1_0.dest_id: 0
      w0.traffic_generator_1_0.number_packets: $packets
      w0.traffic_generator_1_0.number_beats: $beats
      w0.traffic_generator_1_0.time_between_packets: 0
      w0.traffic_generator_1_0.CTRL: 1
  - poll: {register: w0.traffic_generator_1_0.CTRL.AP_IDLE, until: 1}
expect:
  - nic.rx_answered == 1
  - delivered.packets == $packets
