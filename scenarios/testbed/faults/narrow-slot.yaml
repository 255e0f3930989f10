twinbed: 1
extends: testbed/pipeline
title: The SSD's link retrains to one lane
description: Nothing fails and no finding is raised. Only the critical path shows it, where ssd_slot now limits both of the SSD's stages.
faults:
  - {at: 1 ms, target: ssd_slot, lanes: 1}
expect:
  - result.correct == 1
  - job.time > 2 * 4 * $n * $n / 1e9
