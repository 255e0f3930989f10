twinbed: 1
title: D9, a malformed request is trusted
description: >
  The kernel checks no header, so a stray packet's chunk_id sends its copy far outside the matrices. The twin reports
  that write instead of making it, and the extra packet then spoils the count.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120, stray: chunk_id, timeout: $timeout}
expect:
  - findings.d9-unchecked-header >= $defect
  - findings.malformed-request == 1 - $defect
  - result.correct == 1 - $defect
