twinbed: 1
title: D3, one lost packet stalls a job for good
description: >
  The server only counts packets and has no timeout, so it waits for ever for the one that is missing. The repaired
  server cannot get it back either, but gives the job up and names the chunk.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120, withhold: 47, timeout: $timeout}  # A has 40 chunks, so this is chunk 7 of B
expect:
  - findings.d3-lost-packet >= $defect
  - findings.job-timeout == 1 - $defect
  - jobs.completed == 0
