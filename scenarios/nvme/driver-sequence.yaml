twinbed: 1
title: An NVMe controller is started by its registers, and given one command
description: >-
  No driver takes part. The admin queue is all zeros, which reads as a command to delete queue 0, so the controller
  refuses it with the status 0x101.
platform: ssd-host
steps:
  - buffer: {name: submissions, card: host, size: 4 KiB}
  - buffer: {name: completions, card: host, size: 4 KiB}
  - read: {register: ssd.bar0.VS, as: version}
  - write:
      ssd.bar0.AQA: 0x001F001F
      ssd.bar0.ASQ: submissions
      ssd.bar0.ACQ: completions
      ssd.bar0.CC: 0x460001
  - poll: {register: ssd.bar0.CSTS.RDY, until: 1, timeout: 500 ms}
  - write: {ssd.bar0.SQ_TAIL.0: 1}
  - poll: {register: ssd.bar0.MSIX_PENDING.0, until: 1, timeout: 1 ms}  # the vector is still masked
  - write: {ssd.bar0.CQ_HEAD.0: 1, ssd.bar0.CC.SHN: 1}
  - poll: {register: ssd.bar0.CSTS.SHST, until: 2, timeout: 500 ms}
  - save: completions
expect:
  - ssd.commands == 1
  - findings.bad-command == 1
