twinbed: 1
title: A UDP echo server on a simulated Alveo card
description: >
  Real datagrams cross a cable, the CMAC and the network layer, and a generator in LOOPBACK sends them back. As on the
  card, one of less than 18 bytes comes back padded with zeros. It runs until it is interrupted.
platform:
  extends: alveo-host
  components:
    bridge: {ip: 192.168.0.10, to_ip: 192.168.0.5, to_port: 7, from_port: 50000, ports: 4, time: $time}
vars:
  listen: 127.0.0.1:7007
  time: paced
  reply_spacing: 0 s  # the client sets the pace
  design: vnx-benchmark
steps:
  - write: {w0.networklayer_0.ip_address: 192.168.0.5}
  # Socket k is for the bridge's port 50000 + k, and leads to generator k. Mode 2 is LOOPBACK.
  - write:
      w0.networklayer_0.udp_theirIP_offset[0]: 192.168.0.10
      w0.networklayer_0.udp_theirPort_offset[0]: 50000
      w0.networklayer_0.udp_myPort_offset[0]: 7
      w0.networklayer_0.udp_valid_offset[0]: 1
      w0.traffic_generator_0_0.mode: 2
      w0.traffic_generator_0_0.dest_id: 0
      w0.traffic_generator_0_0.CTRL: 1
  - write:
      w0.networklayer_0.udp_theirIP_offset[1]: 192.168.0.10
      w0.networklayer_0.udp_theirPort_offset[1]: 50001
      w0.networklayer_0.udp_myPort_offset[1]: 7
      w0.networklayer_0.udp_valid_offset[1]: 1
      w0.traffic_generator_0_1.mode: 2
      w0.traffic_generator_0_1.dest_id: 1
      w0.traffic_generator_0_1.CTRL: 1
  - write:
      w0.networklayer_0.udp_theirIP_offset[2]: 192.168.0.10
      w0.networklayer_0.udp_theirPort_offset[2]: 50002
      w0.networklayer_0.udp_myPort_offset[2]: 7
      w0.networklayer_0.udp_valid_offset[2]: 1
      w0.traffic_generator_0_2.mode: 2
      w0.traffic_generator_0_2.dest_id: 2
      w0.traffic_generator_0_2.CTRL: 1
  - write:
      w0.networklayer_0.udp_theirIP_offset[3]: 192.168.0.10
      w0.networklayer_0.udp_theirPort_offset[3]: 50003
      w0.networklayer_0.udp_myPort_offset[3]: 7
      w0.networklayer_0.udp_valid_offset[3]: 1
      w0.traffic_generator_0_3.mode: 2
      w0.traffic_generator_0_3.dest_id: 3
      w0.traffic_generator_0_3.CTRL: 1
  - listen
