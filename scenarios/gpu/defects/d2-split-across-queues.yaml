twinbed: 1
title: D2, a job is split across queues that are counted apart
description: >
  RSS sends a job's four flows to four queues, and the CPU waits for the whole count on each queue alone. The job
  never completes, although nothing was dropped.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server, queues: 4}
  - matmul.client: {n: 120, flows: 4, timeout: $timeout}
expect:
  - findings.d2-split-across-queues >= $defect
  - frames.dropped == 0
  - result.correct == 1 - $defect
