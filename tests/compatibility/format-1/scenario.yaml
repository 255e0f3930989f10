twinbed: 1
title: Round trips beside a drive at work
description: It has every top-level key, and every step that is built in.
platform: platform.yaml
vars: {packets: 20}
set: {link.delay_per_metre: 5 ns}
steps:
  - buffer: {name: data, card: host, size: 4 KiB, fill: random}
  - behind: [{wait: 1 s}]
  - set: {link.loss: 0}
  - parallel:
      - vnx.rtt: {near: w0, far: w1, near_socket: 0, far_socket: 0, packets: $packets}
      - nvme.io: {op: write, buffer: data}
  - write: {w0.networklayer_1.gateway: 192.168.0.254}
  - poll: {register: w0.cmac_1.stat_rx_status.link, until: 1, timeout: 1 ms}
  - read: {register: w0.networklayer_1.gateway, as: gateway}
faults:
  - {at: 10 s, target: link, loss: 0.5}
expect:
  - packets.received == $packets
published:
  - {metric: rtt.mean, value: 1.071 us, tolerance: 50%, role: predicted, source: VNx's RTT notebook, when: {packets: 20}}
sweep:
  vary: {cable: [2 m, 100 m], packets: [10, 20]}
  minimize: rtt.mean
