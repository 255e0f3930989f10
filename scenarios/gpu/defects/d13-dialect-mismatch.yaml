twinbed: 1
title: D13, the public client speaks another dialect than the server
description: >
  The client's header is little-endian and has no pad, so the server reads a full chunk's total as 26,625 and its size
  from the data, and stalls. The repaired server ignores such requests, and says that they are of the other dialect.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server, dialect: v2}
  - matmul.client: {n: 120, dialect: v1, timeout: $timeout}
expect:
  - findings.d13-dialect-mismatch >= $defect
  - findings.malformed-request == 80 * (1 - $defect)
  - jobs.completed == 0
