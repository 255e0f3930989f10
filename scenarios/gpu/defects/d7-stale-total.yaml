twinbed: 1
title: D7, total_chunks is never initialised
description: >
  A block takes total_chunks from a packet only while its own copy is zero, and nothing clears that copy. Here it
  holds 12 from earlier use, so the CPU waits for 24 packets of a job that has 80.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server, stale_total: 12}
  - matmul.client: {n: 120, timeout: $timeout}
expect:
  - findings.d7-stale-total >= $defect
  - result.correct == 1 - $defect
