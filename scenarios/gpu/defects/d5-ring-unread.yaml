twinbed: 1
title: D5, the next job arrives while the kernel is being stopped
description: >
  The kernel has begun another window when the CPU tells it to stop, and it stores what comes in that window. The
  second job overwrites A and B before they are multiplied, so the first job gets the second's product.
platform: gpu-server
vars:
  server: original
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120, jobs: 2, interval: 1.5 ms}
expect:
  - findings.d5-ring-unread >= $defect
  - findings.wrong-product == $defect
  - result.correct == 1 - $defect
