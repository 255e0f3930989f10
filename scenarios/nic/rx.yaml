twinbed: 1
title: What a NIC delivers of an offered load, and why it drops the rest
description: A tester generates UDP frames or plays a capture. Threads or GPU blocks read them from the NIC's queues.
platform: gpu-server
vars:
  packets: 100000
  size: 1504  # with the FCS: a full chunk of the matrix service
  rate: 100 Gb/s
  flows: 1
  pcap: ""
  timing: file
  queues: 1
  consumer: cpu
  cost: 25 ns
  copy_round: 0 s
  ring: {by: consumer, cpu: 1024, gpu: 65536}
  when_empty: drop
  gen: 4
  lanes: 16
  pause: off
set: {nic.promiscuous: on}  # a capture's frames are for other addresses
steps:
  - nic.receive: {queues: $queues, ring: $ring, when_empty: $when_empty, consumer: $consumer, cost: $cost, copy_round: $copy_round}
  - traffic.send: {packets: $packets, size: $size, rate: $rate, flows: $flows, file: $pcap, timing: $timing}
sweep:
  title: NIC queues against PCIe width
  description: >-
    40 Gb/s of 512-byte frames, for consumers that take 250 ns each. A frame is lost either in the port's buffer, when
    the slot is too narrow, or for want of a buffer, when its queue is read too slowly. More of the one never makes up
    for the other, and three queues on four lanes are the least that lose nothing.
  set: {packets: 50000, size: 512, rate: 40 Gb/s, flows: 256, cost: 250 ns, gen: 4}
  vary: {queues: 1..6, lanes: 1..16:x2}
  require: frames.dropped == 0
  minimize: [queues, lanes]
  plot: {x: queues, y: [delivered.rate, frames.dropped]}
