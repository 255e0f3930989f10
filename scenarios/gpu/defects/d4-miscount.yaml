twinbed: 1
title: D4, duplicates step over the test for a whole job
description: >
  After each batch the CPU tests whether the count equals twice total_chunks. A few duplicates carry the count past
  that number, and the job never starts.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120, duplicate: 0.2, timeout: $timeout}
expect:
  - findings.d4-miscount >= $defect
  - result.correct == 1 - $defect
