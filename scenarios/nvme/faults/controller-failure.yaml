twinbed: 1
title: The controller fails for a moment
description: >-
  It drops its commands, and tells nobody. After 30 s the driver times out, resets it and sends them again, so no I/O
  fails. If the fault lasts beyond that, the drive is gone.
platform: ssd-host
vars: {outage: 1 ms}
steps:
  - nvme.fio: {options: name=reads filename=/dev/nvme0n1 direct=1 ioengine=libaio rw=randread iodepth=8 number_ios=1000}
faults:
  - {at: 2 ms, for: $outage, target: ssd, failed: on}
expect:
  - errors == 0
  - latency.max >= 30 s
