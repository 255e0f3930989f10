twinbed: 1
extends: testbed/pipeline
title: A link that flaps spoils the tail, and hardly the mean
description: >
  It is down for a fiftieth of the time. Only jobs that are streaming then notice, and they lose a whole timeout. The switch
  forgets the NIC meanwhile, so their frames are not lost on that link, but flooded to the other card.
vars: {n: 256, jobs: 30, attempts: 20}
faults:
  - {every: 500 us, for: 10 us, until: 1 s, target: link, up: off}
expect:
  - result.correct == 1
  - pipeline.resent == findings.job-timeout
