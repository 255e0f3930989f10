twinbed: 1
title: D11, the send ring overflows
description: >
  The send kernel posts descriptors without checking for room, and a fast GPU gets more than the ring's 4,096 ahead of
  the NIC. Packets are skipped, on top of those that D10 spoils, and the client waits for the rest of C.
platform: gpu-server
vars:
  server: original
  timeout: {by: server, original: 0 s, repaired: 200 ms}  # without one, a hang ends the run as stalled
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server, copy_round: 8 us}  # at the latency of L1
  - matmul.client: {n: 1500, timeout: $timeout}  # 6,250 chunks
expect:
  - findings.d11-send-ring-overflow >= $defect
  - result.correct == 1 - $defect
