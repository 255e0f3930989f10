twinbed: 1
extends: testbed/pipeline
title: One lost frame costs a job a timeout
description: The protocol cannot ask for one chunk. So the server gives the whole job up, and the card sends it all again.
vars: {n: 256, jobs: 10, attempts: 20}
faults:
  - {at: 0 s, target: link, loss: 0.1%}
expect:
  - result.correct == 1
  - pipeline.resent == findings.job-timeout
  - link.drop_link_loss >= pipeline.resent
