twinbed: 1
extends: testbed/pipeline
title: Frames out of order cost next to nothing
description: Each chunk says where it belongs, so the server needs no order.
vars: {n: 256}
faults:
  - {at: 0 s, target: link, reorder: 20%, reorder_delay: 5 us}
expect:
  - result.correct == 1
  - findings.reordered > 0
  - pipeline.resent == 0
