twinbed: 1
title: D12, the CPU logs every packet that is sent
description: >
  Every packet that the GPU sends asks for a completion, and a CPU thread logs a line for each. The product is right,
  but each of its 40 packets costs a PCIe write and a line of the log.
platform: gpu-server
vars:
  server: original
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 120}
expect:
  - findings.d12-log-per-packet == 40 * $defect
  - result.correct == 1
