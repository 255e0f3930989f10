twinbed: 1
title: D6, a second job on the same queue stalls
description: >
  After a job the relaunched kernel starts again at semaphore 0, while the CPU goes on from where it was. The first
  job is right, and the CPU never sees the second.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120, jobs: 2, timeout: $timeout}
expect:
  - findings.d6-semaphore-restart >= $defect
  - jobs.completed == 2 - $defect
  - result.correct == 1 - $defect
