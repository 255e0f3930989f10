twinbed: 1
title: One die of 48 turns slow
description: Sooner or later every slot of the queue waits for that die, so the whole drive slows down with it.
platform: ssd-host
vars: {slowdown: 20}
steps:
  - nvme.fio: {as: before, options: &job name=reads filename=/dev/nvme0n1 direct=1 ioengine=libaio rw=randread iodepth=32 runtime=100ms}
  - set: {ssd.slow_die: 7, ssd.slowdown: $slowdown}
  - nvme.fio: {as: after, options: *job}
expect:
  - after.iops <= before.iops * 1.02
