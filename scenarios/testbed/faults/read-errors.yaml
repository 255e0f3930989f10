twinbed: 1
extends: testbed/pipeline
title: The SSD fails some reads
description: A job whose product cannot be read back is given up, and the later ones go on.
vars: {n: 128, jobs: 20}
faults:
  - {at: 0 s, target: ssd, read_errors: 20%}
expect:
  - jobs.completed + findings.job-lost == $jobs
