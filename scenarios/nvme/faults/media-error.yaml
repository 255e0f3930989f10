twinbed: 1
title: A block goes bad
description: One read covers it and fails with EIO. The queue goes on working, and the reads beside it succeed.
platform: ssd-host
steps:
  - buffer: {name: data, card: host, size: 64 KiB, fill: random}
  - nvme.io: {op: write, name: log, buffer: data}
  - set: {ssd.bad_offset: 8 KiB, ssd.bad_size: 512}
  - nvme.io: {as: across, op: read, name: log, buffer: data}
  - nvme.io: {as: beside, op: read, name: log, buffer: data, offset: 16 KiB, size: 48 KiB}
expect:
  - across.io.errno == 5
  - beside.io.bytes == 48 KiB
  - findings.media-error == 1
