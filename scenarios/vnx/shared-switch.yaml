twinbed: 1
title: Two cards overflow a switch on the way to a third
description: >
  Each sender fills its own cable, so the switch gets twice what the receiver's cable can carry.
  Its queue fills, and it drops the excess. The flows run in step, so the one that comes first takes nearly every
  place that becomes free. A gap of 60 cycles brings the two flows down to what fits.
vars: {packets: 10000, gap: 0, buffer: 256 KiB}
platform:
  components:
    w0: {model: alveo, design: vnx-benchmark}
    w1: {model: alveo, design: vnx-benchmark}
    w2: {model: alveo, design: vnx-benchmark}
    switch: {model: ethernet.switch, ports: 3, buffer: $buffer}
  links:
    link0: {between: [w0.qsfp1, switch.port0]}
    link1: {between: [w1.qsfp1, switch.port1]}
    link2: {between: [switch.port2, w2.qsfp1]}
steps:
  - parallel:
      - vnx.throughput:
          {as: first, near: w0, far: w2, far_socket: 0, packets: $packets, gap: $gap}
      - vnx.throughput:
          {as: second, near: w1, far: w2, far_socket: 1, packets: $packets, gap: $gap}
expect:
  - first.packets.received + second.packets.received + switch.drop_switch_overflow == 2 * $packets
