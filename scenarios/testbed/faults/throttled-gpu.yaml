twinbed: 1
extends: testbed/pipeline
title: A hot GPU drops its clock
description: The multiply takes longer. So does the stream, by more, because a block of the GPU copies every frame.
faults:
  - {at: 1 ms, target: gpu, clock: 210 MHz}
expect:
  - result.correct == 1
  - server.time.sgemm > 1 ms
