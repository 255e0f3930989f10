twinbed: 1
title: Matrices through the whole testbed
description: >
  An Alveo card streams two matrices into a GPU's memory. Their product goes straight to an SSD, is read back and checked,
  and the OpenCL board and the MCU each work on a part of it. The parts are calibrated; nobody has measured the whole.
platform: testbed
vars:
  n: 1024
  jobs: 1
  background: off
  traffic: 10 Gb/s  # in the background
  attempts: 3
  # The other card sends to the NIC's host, which also reads from the SSD. Both cross the uplink.
  load:
    by: background
    off: []
    on:
      - nic.receive: {as: background, port: 9}
      - vnx.stream: {card: w1, interface: $interface, port: 9, rate: $traffic}
      - behind:
          - nvme.fio:
              as: background
              options: name=reads filename=/dev/nvme0n1 direct=1 ioengine=libaio rw=randread bs=128k iodepth=64 time_based runtime=24h continue_on_error=all
steps:
  # With its header of 16 bytes, a chunk fills the 1,408 bytes after which mm2s ends a packet.
  - matmul.server: {send: none, dialect: v1, chunk: 348, window: 100 us, timeout: 2 ms}
  - $load
  - testbed.pipeline: {n: $n, jobs: $jobs, interface: $interface, attempts: $attempts}
expect:
  - jobs.completed == $jobs
  - result.correct == 1
