twinbed: 1
title: D1, a short last chunk is stored in the wrong place
description: >
  The kernel stores each chunk at its id times its own size, which is wrong for a last chunk that is not full. At N =
  64 its 136 floats land at element 1,496 instead of 3,960, and the reply is a wrong product.
platform: gpu-server
vars:
  server: original
  defect: {by: server, original: 1, repaired: 0}
steps:
  - matmul.server: {version: $server}
  - matmul.client: {n: 64}  # right only up to 18, and at multiples of 60
expect:
  - findings.d1-chunk-misplaced >= $defect
  - jobs.completed == 1
  - result.correct == 1 - $defect
