twinbed: 1
title: D8, the GPU laps a slow CPU
description: >
  The kernel writes the next semaphore without looking whether the CPU has read it. A CPU that falls a whole ring
  behind loses batches from its count, and the job stalls.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server, semaphores: 4, window: 10 us, record_time: 500 us}  # a short ring laps sooner
  - matmul.client: {n: 120, rate: 1 Gb/s, timeout: $timeout}
expect:
  - findings.d8-semaphore-overwritten >= $defect
  - frames.dropped == 0
  - result.correct == 1 - $defect
