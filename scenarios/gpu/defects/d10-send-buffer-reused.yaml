twinbed: 1
title: D10, send buffers are rewritten in flight
description: >
  The send kernel builds each chunk in buffer chunk_id mod 1,024, and does not wait until the NIC has read what was
  there. From N = 608 some chunks go out twice and others never, so the client waits for the rest of C.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 660, timeout: $timeout}  # 1,210 chunks
expect:
  - findings.d10-send-buffer-reused >= $defect
  - result.correct == 1 - $defect
